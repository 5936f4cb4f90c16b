#!/bin/bash
# divisors, residues and order, from the command line to the output, against PARI/GP.
# shellcheck source=../service/lib.sh
. "$(dirname "$0")/../service/lib.sh"

pari() { gp -qf <<<"setrand($seed + 1); $*"; }
run() { perfectd run --json "$@" 2>>messages; }

assert_same() {
	[ -s "$1" ] || fail "nothing was expected"
	diff "$1" "$2" | head -n 5 >&2 || fail "$2 differs from $1"
}

orders() { jq -r '"\(.modulus) \(.order)"'; }
residues() { sed -E 's/.*"exponent":([0-9]+).*"residue":"([0-9]+)".*/\1 \2/'; }
# "q p" by ascending q. jq would round the larger exponents.
factors() { sed -E 's/.*"exponent":([0-9]+).*"factors":\["([0-9]+)"\].*/\2 \1/' | sort -n; }

pari_orders() { pari "forprime(q = $1, $2, print(q, \" \", znorder(Mod(2, q))))"; }

# pari_factors P_FIRST P_LAST Q_FIRST Q_LAST
pari_factors() {
	pari "forprime(q = max($3, 3), $4, p = znorder(Mod(2, q));" \
		"if (p >= $1 && p <= $2 && isprime(p) && hammingweight(q + 1) > 1, print(q, \" \", p)))"
}

orders_of_edges_and_random_numbers() {
	local carmichael="561, 1105, 41041, 3215031751, 3825123056546413051, 318665857834031151167461"
	local edges="1, 3, 1093^2, 3511^2, 1093^3, 1093^2 * 3511^2, 3^40, 3^80, 1031^6, 4099^10, 4294967291^2"
	pari "v = [$carmichael, $edges, precprime(2^64)^2, precprime(2^64) * precprime(2^63), 4294967291^3];" \
		"foreach([32, 64, 128], b, v = concat(v, [2^b + d | d <- [-41..41], d % 2 && 2^b + d < 2^128]));" \
		"for (b = 2, 128, for (i = 1, if (b > 64, 2, 40), v = concat(v, [2 * random(2^(b - 1)) + 1, randomprime([3, 2^b])])));" \
		'foreach(Set(v), n, print(n, " ", znorder(Mod(2, n))))' >expected
	cut -d' ' -f1 expected | shuf --random-source <(pari 'for (i = 1, 10^5, printf("%c", 1 + random(127)))') >numbers
	for device in "--backend gmp" "--backend integer"; do
		# shellcheck disable=SC2086
		run $device order @numbers again | orders >got
		assert_same expected got
	done
}

a_range_means_its_odd_primes() {
	local low high
	for range in 3..70000 2^32-3000..2^32+3000 2^54-300..2^54+300 2^64-2000..2^64+2000 2^128-1000..2^128-1; do
		low=${range%..*} high=${range#*..}
		pari_orders "$low" "$high" >expected
		run order "$range" | orders >got
		assert_same expected got
	done
	assert_eq "1 3 5 7 9 11 13 15 17 21" "$(run order 21 9 0..12 9 5 7..18 15 1 24..28 | jq -r .modulus | xargs)"
}

text_tells_of_a_prime_order() {
	assert_eq "the order of 2 modulo 2047 is 11, a prime, so 2047 divides M11" "$(perfectd run --found order 9 2047 2049)"
	assert_eq "the order of 2 modulo 9 is 6" "$(perfectd run order 9)"
	assert_eq "2^29 mod 233 = 1" "$(perfectd run --found residues 2..1000 q=233)"
}

residues_for_any_modulus() {
	local exponents="2..20000 30011 1000003 2^40..2^40+2000 2^63-1000..2^63"
	for q in 1 2 233 2^20 10^19 2^64-1 2^64 2^64+1 2^127 2^128-1 "$(pari 'print(random(2^128 - 1) + 1)')"; do
		pari "foreach([[2, 20000], [30011, 30011], [1000003, 1000003], [2^40, 2^40 + 2000], [2^63 - 1000, 2^63]], r," \
			"forprime(p = r[1], r[2], print(p, \" \", lift(Mod(2, $q)^p))))" >expected
		run residues "$exponents" "q=$q" | residues >got
		assert_same expected got
	done
}

divisors_in_all_ways() {
	local region p_first p_last q_first q_last
	for region in "2 2^62 1 2300000" "1000 10^9 2^32-200000 2^32+200000" "2 2^63 2^64-30000 2^64" "11 300 24 300000"; do
		read -r p_first p_last q_first q_last <<<"$region"
		pari_factors "$p_first" "$p_last" "$q_first" "$q_last" >expected
		for backend in gmp integer; do
			run --backend $backend divisors "$p_first..$p_last" "q=$q_first..$q_last" again | factors >got
			assert_same expected got
		done
	done
}

divisors_and_factor_agree() {
	run --backend integer divisors 100..200K 1M..1.1M q=2^27..2^28 | factors >got
	run --backend gmp --found factor 100..200K 1M..1.1M bits=27..28 all |
		jq -r '"\(.factors[]) \(.exponent)"' | sort -n >expected
	assert_same expected got
}

bad_jobs_are_refused() {
	assert_exit 2 "12 is even" perfectd run order 12
	assert_exit 2 "below 2^128" perfectd run order 2^128+1
	assert_exit 2 "no odd number" perfectd run order 0..2
	assert_exit 2 "q must be from 1" perfectd run residues 31 q=0
	assert_exit 2 "one modulus" perfectd run residues 31
	assert_exit 2 "one modulus" perfectd run residues 31 q=3..9
	assert_exit 2 "up to 2^64" perfectd run divisors 31 q=3..2^64+1
	assert_exit 2 "not an option of order" perfectd run order 9 q=3
}

factors_take_exponents_out_of_a_search() {
	start_daemon
	assert_in "M8111 has the factor 16223" "$(perfectctl add --wait divisors 2..10G q=16000..17000)"
	assert_eq "M8111 has the factor 16223" "$(perfectctl add --wait search 8111)"
	stop_daemon
}

output_can_be_read_later_and_is_mended() {
	pari_orders 3 1000000 >expected
	start_daemon
	perfectctl add order 2..1M
	eventually jobs_are '.[0].state == "done"'
	stop_daemon
	start_daemon
	perfectctl --json output 1 | orders >got
	assert_same expected got
	echo '{"version":1,"command":"output","id":1}' | socat -t 60 - "UNIX-CONNECT:$PERFECTD_SOCKET" |
		jq -c '.item // empty' | orders >got
	assert_same expected got
	assert_eq 0 "$(grep -c 'done again' daemon.log)"
	files=(state/listings/*/*)
	printf 'rot' | dd of="${files[-1]}" bs=1 seek=200 conv=notrunc status=none
	perfectctl --json add --wait order 2..1M priority=6 | orders >got
	assert_same expected got
	eventually grep 'is damaged; that work is done again' daemon.log
	stop_daemon
}

a_kill_neither_loses_nor_repeats() {
	perfectd run --backend gmp order 2^40..2^40+12000000 >expected
	start_daemon
	perfectctl add order 2^40..2^40+12000000
	for count in 1 3; do
		eventually has_blocks $count
		kill_daemon
		start_daemon
	done
	perfectctl output 1 >got
	assert_same expected got
	stop_daemon
}

listings() { find state/listings -mindepth 1 -maxdepth 1 | wc -l; }
has_listings() { [ "$(listings)" -eq "$1" ]; }

only_listings_without_a_job_are_pruned() {
	start_daemon
	perfectctl add --wait order 2047 >expected
	stop_daemon
	kept=$(echo state/listings/*)
	truncate -s 2G "$kept/padding"
	seq -f 'order %g' 3 2 241 | perfectd run --state-dir state --file - >/dev/null
	assert_eq 101 "$(listings)"
	assert_eq "the order of 2 modulo 3 is 2, a prime, so 3 divides M2" "$(perfectd run --state-dir state order 3)"
	[ -f "$kept/1" ] || fail "a job of the daemon lost its lines"
	start_daemon
	perfectctl remove 1
	eventually has_listings 100
	[ ! -d "$kept" ] || fail "a listing of 2 GB outlived its job"
	perfectctl add --wait order 2047 | cmp - expected
	assert_eq 0 "$(grep -c 'done again' daemon.log)"
	stop_daemon
}

has_blocks() { [ "$(find state/listings -type f | wc -l)" -ge "$1" ]; }

run_cases orders_of_edges_and_random_numbers a_range_means_its_odd_primes text_tells_of_a_prime_order \
	residues_for_any_modulus divisors_in_all_ways divisors_and_factor_agree bad_jobs_are_refused \
	factors_take_exponents_out_of_a_search output_can_be_read_later_and_is_mended a_kill_neither_loses_nor_repeats \
	only_listings_without_a_job_are_pruned
