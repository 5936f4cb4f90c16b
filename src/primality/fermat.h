/* fermat.h - from x_p = 3^(2^p) mod Mp to the residue and the verdict of the Fermat test. */
#pragma once
#include <gmp.h>
#include <jansson.h>

#include "common/util.h"

/* The fields of a result line from "worktype" to "res2048". known_factors, if not NULL, make it a test of the cofactor,
 * which costs a squaring for each of their bits. Safe on any thread, since the fields share nothing with them. */
json_t *fermat_verdict(const mpz_t last, uint64_t p, const json_t *known_factors);
