libcommon_a_SOURCES += \
	src/view/listing_text.c src/view/listing_text.h \
	src/view/metrics.c src/view/metrics.h \
	src/view/page.c src/view/page.h src/view/page_charts.c src/view/page_parts.h \
	src/view/result_text.c src/view/result_text.h \
	src/view/status_text.c src/view/status_text.h
