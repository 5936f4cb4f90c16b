#!/bin/bash
# Builds the targets with clang in a directory of its own, and runs each for FUZZ_SECONDS (60). A finding is left there
# as crash-*, leak-* or timeout-*.
set -euo pipefail

source_dir=$(realpath "$(dirname "$0")/../..")
mkdir -p fuzz-build
cd fuzz-build
[ -f Makefile ] || "$source_dir/configure" --quiet CC=clang \
	CFLAGS="-g -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"

seed() {
	mkdir -p "corpus-$1"
	for text in "${@:2}"; do
		printf '%b\n' "$text" >"corpus-$1/$(cksum <<<"$text" | tr -d ' ')"
	done
}

jobs=('factor M127,521 1,000..2^11 bits = 3..20 all again priority=2' 'pm1 1.5K..2e3 b1=1M b2=10^7' 'll 2^127-1 shift=3'
	'Factor=N/A,10007,20,30' 'B1=50;PFactor=0123456789ABCDEF0123456789ABCDEF,1,2,10007,-1,77,1.3,"240169"')
seed job "${jobs[@]}" 'id;Exponent\r\n1;"1,279"' '\xff\xfe7\0'
seed config "$(cat "$source_dir/etc/perfectd.conf")" \
	'limits = { streams = 2; kernel_ms = 1.5e1; }; /* a */ devices = [ 1, "cpu", ]; queue = ( 127L, "ll 31" );'
seed gimps "${jobs[3]}\r\n[Worker #1]\n${jobs[4]}" 'OWL PRP 13 N=1*2^29-1 k=4 block=2 res64=a err=0 time=1\n1234567' \
	'OWL LL 1 E=29 k=4 CRC=7\n123' '{"worktype":"TF","factors":["233"],"bitlo":1,"bithi":9,"rangecomplete":true}' \
	'{"worktype":"PRP-3","status":"C","known-factors":["233"],"residue-type":5,"res64":"00000000000000ab"}'
seed proof 'PRP PROOF\nVERSION=2\nHASHSIZE=64\nPOWER=1\nNUMBER=M13\n\x09\0\x05' \
	'PRP PROOF\nVERSION=2\nHASHSIZE=32\nPOWER=1\nBASE=3\nNUMBER=M11/23\n\x09\0\x05'
for command in status list survey pause resume reload retry remove show results add import gaps; do
	seed socket '{"version":1,"command":"'$command'","id":1,"exponent":"7","exponents":"2..9","wait":true,"jobs":["ll 7"]}'
done

# libconfig 1.5 leaks a string at a syntax error.
echo "leak:libconfig" >suppressions
export LSAN_OPTIONS=suppressions=suppressions:print_suppressions=0 XDG_CACHE_HOME=$PWD/cache
for target in ${FUZZ_TARGETS:-job config gimps proof socket}; do
	make --silent -j"$(nproc)" "tests/fuzz/$target"
	rm -rf state
	"tests/fuzz/$target" -max_total_time="${FUZZ_SECONDS:-60}" -timeout=20 -max_len=4096 -close_fd_mask=2 \
		-verbosity=0 -print_final_stats=1 "corpus-$target"
done
