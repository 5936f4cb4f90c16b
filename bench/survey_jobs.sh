# shellcheck shell=bash disable=SC2034,SC2154
# The jobs of survey.sh, with the times of their peers and their ceilings. A usual one takes about 0.3 s on an H100, or
# on two cores.

KINDS=(factor sweep lines pieces prp ll prp-part pm1 verify search divisors residues order)
EXTRA_KINDS=(divisors-high order-wide)

# Of an H100 80GB HBM3 through OpenCL: a mix of FP64 and 32-bit operations, a pass that reads and writes memory in
# place (faster while it fits the cache), and a launch. Other cards show no ceiling.
CEILING_CARD="H100 80GB HBM3"
CARD_OPERATIONS=21.8e12 CARD_BYTES=1.36e12 CARD_CACHE_BYTES=2.2e12 CARD_CACHE=33554432 CARD_LAUNCH_SECONDS=4.3e-6

GHZ_DAYS_PER_K=4.051e-13 # above 2^64

# by_size TINY USUAL [LARGE]
by_size() {
	case $size in
	tiny) echo "$1" ;;
	usual) echo "$2" ;;
	large) echo "${3:-$(($2 * 10))}" ;;
	esac
}

# by_device GPU CPU
by_device() {
	if [ "$device" = gpu ]; then echo "$1"; else echo "$2"; fi
}

# A sieve to 10^6 leaves 4.05% of the k. Each takes a squaring of 27 operations for every bit of p but the top 7.
trial_ceiling() {
	calculate %g "$2 * 0.0405 * 27 * (int(log($1) / log(2)) - 6) / $CARD_OPERATIONS"
}

# squaring_ceiling P SQUARINGS: each is two launches, and two passes over doubles that hold 18 bits.
squaring_ceiling() {
	local bytes=$(($1 * 8 / 18)) pass
	pass=$(calculate %g "$bytes / ($bytes <= $CARD_CACHE ? $CARD_CACHE_BYTES : $CARD_BYTES)")
	calculate %g "$2 * 2 * ($pass < $CARD_LAUNCH_SECONDS ? $CARD_LAUNCH_SECONDS : $pass)"
}

# trial_peer P LO HI COUNT: the seconds for so many exponents like P.
trial_peer() {
	local k_count="(2^$3 - 2^$2) / 2 / $1"
	if [ "$device" = cpu ]; then
		[ -z "${TRIAL_GMP:-}" ] ||
			calculate %g "$4 * $k_count / $("$TRIAL_GMP" "$1" "$(calculate %.0f "2^($3 - 2) / $1")" 0.2)"
	elif [ "$4" -eq 1 ]; then
		[ -z "${MFAKTC:-}" ] || calculate %g "$k_count * $GHZ_DAYS_PER_K * 86400 / $(mfaktc_rate "$1" "$2" "$3" 0.5)"
	else
		[ -z "${MFAKTC_420:-}" ] || calculate %g "$4 * $(mfaktc_seconds_each "$1" "$2" "$3" 10)"
	fi
}

# squaring_peer P SQUARINGS: PRPLL where it has a card and a transform, else GMP on one core.
squaring_peer() {
	if [ "$device" = gpu ] && [ "$1" -gt 1000000 ]; then
		[ -z "${PRPLL:-}" ] || calculate %g "$2 * $(prpll_microseconds "$1") / 1e6"
	else
		[ -z "${SQUARE_GMP:-}" ] || calculate %g "$2 * $("$SQUARE_GMP" "$1" 0.1) / 1e6"
	fi
}

divisors_peer() {
	[ -z "${GP:-}" ] || pari_divisors_seconds "$1" "$2" 300000
}

# order_peer FIRST WIDTH
order_peer() {
	local sample=$(($2 < 1000000 ? $2 : 1000000))
	[ -z "${GP:-}" ] || calculate %g "$(pari_orders_seconds "$1" "$1+$sample") * $2 / $sample"
}

# Each job_KIND prints the lines of its job. It sets least, the result lines that must come; and may set peer and
# ceiling, commands that print seconds; and line, the format of a work line for each of exponents.

# One bit level of one exponent. The large one is a tenth of the usual one.
job_factor() {
	local from high
	from=$(draw factor 900000000 1000000000) high=$(by_device 70 61)
	[ "$size" != tiny ] || high=40
	exponents=$(first_primes "$(by_size $((from / 2)) "$from" $((from / 10)))" 1)
	echo "factor $exponents bits=$((high - 1))..$high"
	line="Factor=N/A,%d,$((high - 1)),$high"
	peer=(trial_peer "$exponents" $((high - 1)) "$high" 1)
	ceiling=(trial_ceiling "$exponents" "2^($high - 2) / $exponents")
}

# The low levels of a range of exponents.
job_sweep() {
	local first width high
	first=$(draw_prime "sweep $size" 130000000 150000000) width=$(by_size 200 "$(by_device 240000 100000)")
	high=$(by_size 32 "$(by_device 52 42)" "$(by_device 52 42)")
	echo "factor $first..$((first + width)) bits=1..$high"
	least=$((width / 20 - width / 200 - 8))
	peer=(trial_peer "$first" 1 "$high" "$((width * 4 / 75))")
	ceiling=(trial_ceiling "$first" "$width * 4 / 75 * 2^($high - 1) / $first")
}

# Many jobs of little work, which shows what a hand-over costs.
job_lines() {
	local high
	least=$(by_size 2 50) high=$(by_size 32 "$(by_device 52 42)" "$(by_device 52 42)")
	exponents=$(first_primes "$(draw "lines $size" 160000000 180000000)" "$least")
	# shellcheck disable=SC2086
	printf "factor %d bits=1..$high\n" $exponents
	line="Factor=N/A,%d,1,$high"
	peer=(trial_peer "${exponents%%$'\n'*}" 1 "$high" "$least")
}

# Jobs on one exponent whose ranges of k do not touch.
job_pieces() {
	local p k
	p=$(draw_prime "pieces $size" 190000000 200000000) least=$(by_size 2 50)
	for ((k = 10000000; k < 10000000 + 2000 * least; k += 2000)); do
		echo "factor $p k=$k..$((k + 999))"
	done
}

# The least exponents for which a card builds kernels. Whole tests of them are bound by launches.
test_exponent() {
	draw_prime test "$(by_device 58000 19000)" "$(by_device 60000 20000)"
}

# whole_tests VERB LINE: one exponent, or ten.
whole_tests() {
	local p
	p=$(test_exponent) least=$(by_size 1 1) line=$2
	exponents=$(first_primes "$(by_size $((p / 30)) "$p" $((p + 1)))" "$least")
	echo "$1 ${exponents//$'\n'/ }"
	peer=(squaring_peer "$p" $((least * p)))
	ceiling=(squaring_ceiling $((least * p)) "$p")
}

job_prp() {
	whole_tests prp PRP=N/A,1,2,%d,-1
}

job_ll() {
	whole_tests ll Test=N/A,%d
}

# LONG_EXPONENT replaces it. It has no factor below 2^44, which would end P-1 after its first stage.
long_exponent() {
	local from
	from=$(draw long "$(by_device 6500000 1200000)" "$(by_device 7000000 1300000)")
	"$perfectd" --state-dir "$work/long" --backend gmp run factor "$from..$((from + 200))" bits=44 2>/dev/null |
		sed -n 's/^M\([0-9]*\) has no .*/\1/p' | sed -n 1p
}

# The beginning of a long test.
job_prp-part() {
	local p iterations
	long=${long:-${LONG_EXPONENT:-$(long_exponent)}}
	p=$(by_size 10007 "$long" "$long") iterations=$(by_size 100 "$(by_device 16000 400)")
	echo "prp $p iterations=$iterations again"
	peer=(squaring_peer "$p" "$iterations")
	ceiling=(squaring_ceiling "$p" "$iterations")
}

# On the transform of prp-part. The second stage takes about as long as the first, which is 1.44 * B1 squarings. In a
# service the large job goes on from the usual one, which saves it a tenth.
job_pm1() {
	local b1
	long=${long:-${LONG_EXPONENT:-$(long_exponent)}}
	exponents=$(by_size "$(draw_prime pm1 10000 20000)" "$long" "$long") b1=$(by_size 100 "$(by_device 4000 120)")
	echo "pm1 $exponents b1=$b1 b2=$((10 * b1))"
	line="Pminus1=N/A,1,2,%d,-1,$b1,$((10 * b1))"
}

# The job makes the proof, and is not timed. Power 1 is 8 times the work of power 4.
job_verify() {
	local p power
	p=$(test_exponent) power=$(by_size 4 4 1) scale=8
	[ "$size" != tiny ] || p=$(first_primes $((p / 30)) 1)
	echo "prp $p proof=$power"
	peer=(squaring_peer "$p" $((p >> power)))
	ceiling=(squaring_ceiling "$p" $((p >> power)))
}

# Which stages run depends on the speeds that were measured, so only the exponents are compared.
job_search() {
	local p
	p=$(($(test_exponent) + 400)) least=$(by_size 5 4) compared=exponent
	echo "search $(first_primes "$(by_size $((p / 20)) "$p" $((p + 200)))" "$least" | tr '\n' ' ')"
}

# divisors_from POWER OFFSET WIDTH: from 2^POWER + OFFSET on.
divisors_from() {
	format=() least=0
	echo "divisors 2..10G q=2^$1+$2..2^$1+$(($2 + $3))"
	peer=(divisors_peer "2^$1+$2" "$3")
}

# Some dozens of factors are due in the usual one.
job_divisors() {
	local power
	power=$(by_size 10 "$(by_device 50 42)" "$(by_device 50 42)")
	divisors_from "$power" "$(draw divisors 0 $((1 << power - 2)))" "$(by_size 10000 "$(by_device 10000000000 30000000)")"
	least=$(by_size 1 1)
}

job_divisors-high() {
	divisors_from 63 "$(draw divisors-high 0 $((1 << 59)))" "$(by_size 10000 "$(by_device 10000000000 1000000)")"
}

job_residues() {
	local first width
	first=$(draw residues 100000000 200000000) width=$(by_size 1000 15000000)
	format=() least=$((width / 30)) on_host=1
	echo "residues $first..$((first + width)) q=2^64-$((2 * $(draw modulus 1 1000000) + 1))"
}

# orders_from POWER WIDTH: from a little above 2^POWER on.
orders_from() {
	local offset
	offset=$(draw order 0 $((1 << 38)))
	format=() least=$(($2 / $1 / 2))
	echo "order 2^$1+$offset..2^$1+$((offset + $2))"
	peer=(order_peer "2^$1+$offset" "$2")
}

job_order() {
	orders_from 40 "$(by_size 1000 "$(by_device 10000000 4000000)")"
}

job_order-wide() {
	on_host=1
	orders_from 127 "$(by_size 1000 10000)"
}

# Writes the job of kind and size to $work/job.
describe_job() {
	least=1 scale=10 format=(--json) compared='exponent|status|factors|res64' peer=() ceiling=() line='' on_host=''
	"job_$kind" >"$work/job"
	[[ $device_name == *"$CEILING_CARD"* && $size != tiny ]] || ceiling=()
	[ "$size" != tiny ] || peer=()
}

write_work_lines() {
	# shellcheck disable=SC2059,SC2086
	[ -z "$line" ] || printf "$line\n" $exponents
}
