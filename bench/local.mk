include bench/primality.mk
include bench/square.mk
include bench/trial.mk
EXTRA_DIST += bench/chart.sh bench/lib.sh bench/peers.sh bench/service.sh
EXTRA_DIST += bench/divisors.sh bench/survey.sh bench/survey_jobs.sh bench/survey_meter.sh
