include bench/square.mk
include bench/trial.mk
