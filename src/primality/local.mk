libcompute_a_SOURCES += \
	src/primality/background.c src/primality/background.h \
	src/primality/batch.c src/primality/batch.h \
	src/primality/chain.c src/primality/chain.h \
	src/primality/checkpoint.c src/primality/checkpoint.h \
	src/primality/jacobi.c src/primality/jacobi.h \
	src/primality/ll.c src/primality/ll.h \
	src/primality/power.c src/primality/power.h \
	src/primality/prp.c src/primality/prp.h \
	src/primality/residue.c src/primality/residue.h

libservice_a_SOURCES += \
	src/plan/primality.c src/plan/primality.h \
	src/plan/search.c src/plan/search.h \
	src/plan/verdict.c src/plan/verdict.h
