TESTS += tests/cluster/shards.sh
EXTRA_DIST += tests/cluster/shards.sh
