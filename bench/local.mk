include bench/primality.mk
include bench/square.mk
include bench/trial.mk
