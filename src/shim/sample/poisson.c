#include "shim/sample/poisson.h"

static const double LN_2 = 0.6931471805599453;

// A counter through a multiply-and-shift mix.
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
}

// -ln(bits / 2^64). With the mantissa m in [1, 2), ln m = 2 atanh(z) for z = (m - 1) / (m + 1),
// which is below 1/3, so six terms leave an error of 1e-7.
static double negative_log(uint64_t bits)
{
    int zeros = __builtin_clzll(bits | 1);
    double mantissa = (double)(int64_t)((bits | 1) << zeros >> 11) * 0x1p-52;
    double z = (mantissa - 1) / (mantissa + 1), zz = z * z;
    double series = 1 + zz * (1. / 3 + zz * (1. / 5 + zz * (1. / 7 + zz * (1. / 9 + zz / 11))));
    return (zeros + 1) * LN_2 - 2 * z * series;
}

int64_t poisson_gap(uint64_t *random, uint64_t interval)
{
    return interval == 1 ? 0 : (int64_t)(negative_log(next_random(random)) * (double)interval);
}

// 1 - exp(-x) by its series for a small x, then doubled up with p(2x) = p(x) (2 - p(x)).
double poisson_weight(uint64_t bytes, uint64_t interval)
{
    double x = (double)(bytes ? bytes : 1) / (double)interval;
    if (interval == 1 || x > 32)
        return 1;
    int halvings = 0;
    for (; x > 1. / 16; halvings++)
        x /= 2;
    double chance = x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4 * (1 - x / 5))));
    for (; halvings > 0; halvings--)
        chance *= 2 - chance;
    return 1 / chance;
}
