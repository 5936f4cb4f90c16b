EXTRA_PROGRAMS += bench/square_gmp
bench_square_gmp_SOURCES = bench/square_gmp.c
EXTRA_DIST += bench/square.sh
