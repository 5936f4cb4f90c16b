/* prepare.h - makes text safe for libconfig, which wraps integers to 32 bits, drops the rest of a file after an
 * unclosed comment or string, and can exit on an @include, all without a word. */
#pragma once

/* Gives text with every integer marked as 64 bits wide, no comma before a closing bracket, and the same line numbers.
 * The caller frees *ret. A failure sets *ret_line. */
int config_prepare(const char *text, char **ret, unsigned *ret_line);
