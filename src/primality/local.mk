libcompute_a_SOURCES += \
	src/primality/background.c src/primality/background.h \
	src/primality/batch.c src/primality/batch.h \
	src/primality/cert.c src/primality/cert.h \
	src/primality/chain.c src/primality/chain.h \
	src/primality/checkpoint.c src/primality/checkpoint.h \
	src/primality/fermat.c src/primality/fermat.h \
	src/primality/jacobi.c src/primality/jacobi.h \
	src/primality/ll.c src/primality/ll.h \
	src/primality/pairing.c src/primality/pairing.h \
	src/primality/pm1.c src/primality/pm1.h \
	src/primality/points.c src/primality/points.h \
	src/primality/power.c src/primality/power.h \
	src/primality/proof.c src/primality/proof.h \
	src/primality/proof_check.c src/primality/proof_check.h \
	src/primality/proof_file.c src/primality/proof_file.h \
	src/primality/prover.c src/primality/prover.h \
	src/primality/prp.c src/primality/prp.h \
	src/primality/prpll_file.c src/primality/prpll_file.h \
	src/primality/residue.c src/primality/residue.h \
	src/primality/smooth.c src/primality/smooth.h \
	src/primality/stage2.c src/primality/stage2.h \
	src/primality/takeover.c src/primality/takeover.h \
	src/primality/verifier.c src/primality/verifier.h

libservice_a_SOURCES += \
	src/plan/cert.c src/plan/cert.h \
	src/plan/explain.c src/plan/explain.h \
	src/plan/odds.c src/plan/odds.h \
	src/plan/pm1.c src/plan/pm1.h \
	src/plan/primality.c src/plan/primality.h \
	src/plan/search.c src/plan/search.h \
	src/plan/squaring.c src/plan/squaring.h \
	src/plan/verdict.c src/plan/verdict.h
