// How many copies a replay makes of a sample.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "replay/sampled/lives.h"

enum { INTERVAL_BYTES = 8 << 20 };

static uint64_t replayed_bytes(uint64_t block_bytes, uint64_t lifetime_ns)
{
    struct wire_life life = {.born_ns = 1,
                             .ended_ns = 1 + lifetime_ns,
                             .requested_bytes = block_bytes,
                             .weight = (float)INTERVAL_BYTES / (float)block_bytes,
                             .born_by = WIRE_STREAM_MALLOC,
                             .ended_by = WIRE_STREAM_FREE,
                             .resident = WIRE_WHOLLY_RESIDENT};
    g_autofree struct trace *trace = g_memdup2(&(struct trace){0}, sizeof *trace);
    trace->duration_ns = life.ended_ns;
    trace->history.items = &life;
    trace->history.count = 1;
    struct lives *lives = lives_gather(trace);
    double weight = lives->items[0].weight;
    lives_free(lives);
    return (uint64_t)weight * block_bytes;
}

static void a_block_of_a_few_microseconds_is_no_burst(void **state)
{
    (void)state;
    for (uint64_t bytes = 16; bytes <= 65536; bytes *= 4)
        assert_in_range(replayed_bytes(bytes, 4000), bytes, 300000);
}

static void a_lasting_block_keeps_its_weight(void **state)
{
    (void)state;
    for (uint64_t bytes = 16; bytes <= 65536; bytes *= 4)
        assert_int_equal(replayed_bytes(bytes, WIRE_BRIEF_LIFE_NS), INTERVAL_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_of_a_few_microseconds_is_no_burst),
        cmocka_unit_test(a_lasting_block_keeps_its_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
