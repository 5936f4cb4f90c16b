include bench/primality.mk
include bench/square.mk
include bench/trial.mk
EXTRA_DIST += bench/service.sh
EXTRA_DIST += bench/divisors.sh
