libservice_a_SOURCES += \
	src/schedule/assignment.c src/schedule/assignment.h \
	src/schedule/blame.c src/schedule/blame.h \
	src/schedule/facts_cache.c src/schedule/facts_cache.h \
	src/schedule/feed.c src/schedule/feed.h \
	src/schedule/ledger.c src/schedule/ledger.h \
	src/schedule/listing_files.c src/schedule/listing_files.h \
	src/schedule/listing_reader.c src/schedule/listing_reader.h \
	src/schedule/party.c src/schedule/party.h \
	src/schedule/queue.c src/schedule/queue.h \
	src/schedule/residue_files.c src/schedule/residue_files.h \
	src/schedule/roster.c src/schedule/roster.h \
	src/schedule/scheduler.c src/schedule/scheduler.h \
	src/schedule/slot.c src/schedule/slot.h \
	src/schedule/status.c src/schedule/status.h \
	src/schedule/worker_link.c src/schedule/worker_link.h
