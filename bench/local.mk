include bench/primality.mk
include bench/square.mk
include bench/trial.mk
EXTRA_DIST += bench/lib.sh bench/service.sh
EXTRA_DIST += bench/divisors.sh
