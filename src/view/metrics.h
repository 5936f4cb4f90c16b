/* metrics.h - the service's status in the text format of Prometheus. */
#pragma once
#include <jansson.h>
#include <stdio.h>

void metrics_print(FILE *out, const json_t *status);
