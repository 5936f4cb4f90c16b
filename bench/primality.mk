EXTRA_PROGRAMS += bench/pipeline_parts
bench_pipeline_parts_SOURCES = bench/pipeline_parts.c
EXTRA_DIST += bench/pipeline.sh
