libservice_a_SOURCES += \
	src/cluster/foreign.c src/cluster/foreign.h \
	src/cluster/gaps.c src/cluster/gaps.h \
	src/cluster/merge.c src/cluster/merge.h \
	src/cluster/shard.c src/cluster/shard.h \
	src/cluster/transfer.c src/cluster/transfer.h
