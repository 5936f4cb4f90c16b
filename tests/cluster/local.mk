TESTS += tests/cluster/shards.sh
EXTRA_DIST += tests/cluster/shards.sh tests/cluster/slurm.sh

check-slurm:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS=tests/cluster/slurm.sh

.PHONY: check-slurm
