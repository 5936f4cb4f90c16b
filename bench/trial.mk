EXTRA_PROGRAMS += bench/trial_gmp
bench_trial_gmp_SOURCES = bench/trial_gmp.c
EXTRA_DIST += bench/trial.sh
