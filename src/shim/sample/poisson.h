// The mathematics of byte sampling, without libm. Pure functions.
//
// Every allocated byte is picked with the same small chance, so the gaps between picks are
// exponential with the mean `interval`, and a block is sampled if any of its bytes is picked.
// An interval of 1 picks every byte.
#pragma once

#include <stdint.h>

// The bytes to skip before the next pick. Advances the generator in *random.
int64_t poisson_gap(uint64_t *random, uint64_t interval);

// How many blocks of this size one sample stands for: 1 / (1 - exp(-bytes / interval)).
double poisson_weight(uint64_t bytes, uint64_t interval);
