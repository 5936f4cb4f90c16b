/* proof_check.h - checks anyone's proof file.
 *
 * The verifier's equations find errors, but a forgery can meet them in two ways, and each is looked for here. A factor
 * of the number can make them say 0 = 0 modulo the rest, and so pass a composite as a probable prime. A root of unity
 * of order d, with about d tries at a challenge, can turn the residue of a prime into another. */
#pragma once
#include "search/task.h"

/* If the proof holds, *ret is set to a new object with the exponent, the verdict that it proves and its "proof" power;
 * else the failure is -EBADMSG. */
int proof_check_file(const struct task_context *context, const char *path, json_t **ret);
