libservice_a_SOURCES += \
	src/plan/listing.c src/plan/listing.h \
	src/plan/others.c src/plan/others.h \
	src/plan/plan.c src/plan/plan.h \
	src/plan/result.c src/plan/result.h \
	src/plan/speeds.c src/plan/speeds.h \
	src/plan/stage.c src/plan/stage.h \
	src/plan/summary.c src/plan/summary.h \
	src/plan/survey.c src/plan/survey.h \
	src/plan/trial.c src/plan/trial.h
