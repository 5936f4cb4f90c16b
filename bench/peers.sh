# shellcheck shell=bash
# Runs the peers, as black boxes. The environment names them: MFAKTC and MFAKTC_420 (each with its mfaktc.ini beside it),
# PRPLL, GP, and our GMP loops TRIAL_GMP and SQUARE_GMP.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

# What PRPLL's tuner chose for 136279841 on an H100.
PRPLL_OPTIONS=(-block 200 -use "INPLACE=1,LOADS=43542,STORES=21,MODM31=1,ZEROHACK_H=0")

# wait_for PID COMMAND...: until the command succeeds; fails if the process ends first.
wait_for() {
	local pid=$1
	shift
	until "$@"; do
		kill -0 "$pid" 2>/dev/null || return 1
		sleep 0.1
	done
}

has_lines() {
	[ "$(grep -cE "$2" "$1")" -ge "$3" ]
}

# Leaves the output in $work/out.
seconds_of() {
	local began=$EPOCHREALTIME
	"$@" >"$work/out" 2>"$work/err" || { cat "$work/err" >&2 && exit 1; }
	calculate %.4f "$EPOCHREALTIME - $began"
}

# mfaktc_prepare BINARY LO HI P...
mfaktc_prepare() {
	local binary=$1 low=$2 high=$3 p
	shift 3
	rm -rf "$work/peer"
	mkdir "$work/peer"
	ln -s "$(realpath "$binary")" "$work/peer/mfaktc"
	sed 's/^GPUSieveSize=.*/GPUSieveSize=2047/' "$(dirname "$binary")/mfaktc.ini" >"$work/peer/mfaktc.ini"
	for p; do
		echo "Factor=N/A,$p,$low,$high"
	done >"$work/peer/worktodo.txt"
}

# mfaktc_rate P LO HI SECONDS: the best GHz-days/day that it shows for a class.
mfaktc_rate() {
	local log=$work/peer/log pid
	mfaktc_prepare "${MFAKTC:?}" "$2" "$3" "$1"
	: >"$log"
	env -C "$work/peer" stdbuf -o0 ./mfaktc >>"$log" &
	pid=$!
	sleep "$4"
	wait_for $pid has_lines "$log" 'n\.a\.%' 1 || { cat "$log" >&2 && exit 1; }
	kill -KILL $pid 2>/dev/null || true # A short job has ended.
	wait $pid 2>/dev/null || true
	tr '\r' '\n' <"$log" | awk '/n\.a\.%/ && $(NF - 2) > best { best = $(NF - 2) } END { print best }'
}

# mfaktc_seconds_each FIRST LO HI SAMPLE: for one exponent, from its time for the first primes less that for one more.
mfaktc_seconds_each() {
	local first=$1 low=$2 high=$3 sample=$4 primes one all
	mapfile -t primes < <(primes_between "$first" $((first + 100 * (sample + 5))))
	mfaktc_prepare "${MFAKTC_420:?}" "$low" "$high" "${primes[0]}"
	one=$(seconds_of env -C "$work/peer" ./mfaktc) || exit
	mfaktc_prepare "$MFAKTC_420" "$low" "$high" "${primes[@]:0:sample+1}"
	all=$(seconds_of env -C "$work/peer" ./mfaktc) || exit
	calculate %g "($all - $one) / $sample"
}

PRPLL_RATE_LINE=' [0-9]+0000 [0-9a-f]{16} +([0-9.]+)' # microseconds an iteration, over the last 10,000

# prpll_rates LOG
prpll_rates() {
	sed -nE "s/.*$PRPLL_RATE_LINE.*/\\1/p" "$1"
}

# PRPLL takes the first transform in tune.txt that fits an exponent. Without that file it takes the shortest, which can
# be twice as slow, and tuning every size takes hours. So each race tries the shortest of two families: FP64, and the
# wide words of the tuner's hybrid (type 51) or else the NTT (type 1).
PRPLL_FAMILIES=(fp64 wide)

# prpll_prepare FAMILY
prpll_prepare() {
	local shape width height first last middle
	rm -rf "$work/peer"
	mkdir "$work/peer"
	for shape in 256:256:2:8 512:256:5:9 512:512:5:16 1024:512:9:16 1024:1024:9:16; do
		IFS=: read -r width height first last <<<"$shape"
		for ((middle = first; middle <= last; middle++)); do
			if [ "$1" = fp64 ]; then
				echo "$width:$middle:$height:202"
			elif ((!(middle & (middle - 1)))); then
				printf '%s\n' {51,1}":$width:$middle:$height:202"
			fi
		done
	done | nl >"$work/peer/tune.txt"
}

# prpll_best_rate P FAMILY OPTION...: over PRPLL_ITERATIONS, a multiple of 10,000.
prpll_best_rate() {
	prpll_prepare "$2"
	env -C "$work/peer" "$(realpath "${PRPLL:?}")" -prp "$1" -iters "${PRPLL_ITERATIONS:-20000}" -log 10000 \
		"${PRPLL_OPTIONS[@]}" "${@:3}" >"$work/peer.log" 2>&1 || true
	prpll_rates "$work/peer.log" | sort -n | head -n 1 | grep . || { cat "$work/peer.log" >&2 && exit 1; }
}

prpll_microseconds() {
	local family
	for family in "${PRPLL_FAMILIES[@]}"; do
		prpll_best_rate "$1" "$family"
	done | sort -n | sed -n 1p
}

# prpll_shared_microseconds P WORKERS FAMILY: the card's time for an iteration, when the workers test primes from P on.
prpll_shared_microseconds() {
	local binary pid p log logs=() seen
	binary=$(realpath "${PRPLL:?}")
	prpll_prepare "$3"
	for p in $(first_primes "$1" "$2"); do
		echo "PRP=N/A,1,2,$p,-1,70,0" >"$work/peer/worktodo-${#logs[@]}.txt"
		logs+=("$work/peer/gpuowl-${#logs[@]}.log")
	done
	touch "${logs[@]}"
	env -C "$work/peer" "$binary" -workers "$2" -log 10000 "${PRPLL_OPTIONS[@]}" >"$work/peer.log" 2>&1 &
	pid=$!
	for log in "${logs[@]}"; do
		wait_for $pid has_lines "$log" ' OK ' 1 || { cat "$work/peer.log" >&2 && exit 1; }
	done
	# Now all are running, and each one's second rate from here on is of that time alone.
	seen=$(for log in "${logs[@]}"; do prpll_rates "$log" | wc -l; done | sort -n | tail -n 1)
	for log in "${logs[@]}"; do
		wait_for $pid has_lines "$log" "$PRPLL_RATE_LINE" $((seen + 2)) || { cat "$work/peer.log" >&2 && exit 1; }
	done
	kill -KILL $pid
	wait $pid 2>/dev/null || true
	for log in "${logs[@]}"; do
		prpll_rates "$log" | tail -n 1
	done | awk '{ rate += 1 / $1 } END { printf "%.2f", 1 / rate }'
}

# gmp_test_seconds FIRST LAST: to test every exponent of a range on one core. GMP is timed at the middles of ten parts,
# and charged that rate for every exponent of the part.
gmp_test_seconds() {
	local width=$((($2 - $1) / 10 + 1)) low squarings seconds=0
	for ((low = $1; low <= $2; low += width)); do
		squarings=$(primes_between $low $((low + width > $2 ? $2 : low + width - 1)) | awk '{ sum += $1 } END { print sum + 0 }')
		seconds=$(calculate %g "$seconds + $squarings * $("${SQUARE_GMP:?}" $((low + width / 2)) 0.1) / 1e6")
	done
	echo "$seconds"
}

pari() {
	"${GP:-gp}" -qf -s 200M <<<"$*"
}

# pari_seconds LOOP: its CPU time on one core.
pari_seconds() {
	local TIMEFORMAT='%U + %S' seconds
	seconds=$({ time pari "$1" >"$work/out" 2>"$work/err"; } 2>&1) || { cat "$work/err" >&2 && exit 1; }
	calculate %.3f "$seconds"
}

# pari_divisors_seconds FIRST WIDTH SAMPLE: for "divisors 2..10G". It too skips the primes modulo which 2 is no square.
pari_divisors_seconds() {
	local seconds
	seconds=$(pari_seconds "forprime(q = $1, $1 + $3, if (q % 8 == 1 || q % 8 == 7, p = znorder(Mod(2, q)); \
		if (p <= 10^10 && isprime(p), print(p, \" \", q))))") || exit
	calculate %.3f "$seconds * $2 / $3"
}

# pari_orders_seconds FIRST LAST, or FILE
pari_orders_seconds() {
	local loop="foreach(readvec(\"$1\"), q"
	[ $# -eq 1 ] || loop="forprime(q = $1, $2"
	pari_seconds "$loop, print(q, \" \", znorder(Mod(2, q))))"
}
