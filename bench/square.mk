EXTRA_PROGRAMS += bench/square_gmp bench/square_loop
bench_square_gmp_SOURCES = bench/square_gmp.c
bench_square_loop_SOURCES = bench/square_loop.c
EXTRA_DIST += bench/square.sh
