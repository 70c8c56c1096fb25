// sources: src/shim/sample/poisson.c
#include "shim/sample/poisson.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <math.h>

static void weights_equal_libms(void **state)
{
    (void)state;
    for (uint64_t interval = 2; interval < (uint64_t)1 << 40; interval *= 7)
        for (uint64_t bytes = 1; bytes < (uint64_t)1 << 40; bytes += bytes / 2 + 1) {
            double expected = -1 / expm1(-(double)bytes / (double)interval);
            assert_true(fabs(poisson_weight(bytes, interval) / expected - 1) < 1e-7);
        }
}

static void an_interval_of_one_picks_every_block(void **state)
{
    (void)state;
    uint64_t random = 1;
    assert_int_equal(poisson_gap(&random, 1), 0);
    assert_true(poisson_weight(8, 1) == 1);
}

// Blocks of four sizes in a fixed order, which a periodic sampler would get wrong.
static void weighted_samples_add_up_to_each_sizes_count(void **state)
{
    (void)state;
    enum { TURNS = 2000000, INTERVAL = 4096 };
    static const int64_t SIZES[] = {16, 1008, 3072, 20480};
    double sums[4] = {0}, variances[4] = {0};
    uint64_t random = 42;
    int64_t gap = poisson_gap(&random, INTERVAL);
    for (int turn = 0; turn < 4 * TURNS; turn++) {
        gap -= SIZES[turn % 4];
        if (gap >= 0)
            continue;
        double weight = poisson_weight(SIZES[turn % 4], INTERVAL);
        sums[turn % 4] += weight;
        variances[turn % 4] += weight * (weight - 1);
        gap = poisson_gap(&random, INTERVAL);
    }
    for (int i = 0; i < 4; i++)
        assert_true(fabs(sums[i] - TURNS) < 4 * sqrt(variances[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_equal_libms),
        cmocka_unit_test(an_interval_of_one_picks_every_block),
        cmocka_unit_test(weighted_samples_add_up_to_each_sizes_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
