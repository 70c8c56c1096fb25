#include "wire/retention.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)

enum { TRACES = 300, ROUNDS = 200 };

static struct wire_space tmpfs(uint64_t total_bytes, uint64_t used_bytes)
{
    return (struct wire_space){total_bytes, total_bytes - used_bytes,
                               .share_percent = WIRE_DEFAULT_SHARE_PERCENT, .is_in_memory = true};
}

// Each directory takes all that it may, and cannot see the others.
static void the_host_keeps_most_however_many_directories(void **state)
{
    (void)state;
    for (uint64_t total_bytes = 16 * MIB; total_bytes < MIB * MIB; total_bytes *= 4) {
        uint64_t used_bytes = 0;
        for (int directory = 0; directory < 50; directory++) {
            struct wire_space space = tmpfs(total_bytes, used_bytes);
            uint64_t room_bytes = wire_room_bytes(&space, WIRE_CLAIM_FULL, 0);
            assert_true(room_bytes > 0);
            used_bytes += room_bytes;
        }
        assert_in_range(used_bytes, total_bytes / 4, total_bytes / 2);
    }
}

// The shim skips its look at the directory on the strength of this.
static void taking_all_for_traces_never_gives_more_room(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 100 * ROUNDS; round++) {
        uint64_t traces = rand_r(&seed) % (8 * MIB), host = rand_r(&seed) % (8 * MIB);
        uint64_t used_bytes = traces + host + rand_r(&seed) % (8 * MIB);
        struct wire_space known = tmpfs(64 * MIB, used_bytes);
        known.is_in_memory = round % 2;
        struct wire_space worst = known;
        known.trace_bytes = traces;
        known.host_bytes = host;
        worst.trace_bytes = used_bytes;
        assert_true(wire_room_bytes(&worst, WIRE_CLAIM_FULL, 0) <=
                    wire_room_bytes(&known, WIRE_CLAIM_FULL, 0));
    }
}

static void a_file_system_without_a_size_has_no_share(void **state)
{
    (void)state;
    struct wire_space space = tmpfs(0, 0);
    assert_true(wire_room_bytes(&space, WIRE_CLAIM_CHILD, MIB) > MIB * MIB);
}

static struct wire_stored_trace any_trace(unsigned *seed)
{
    return (struct wire_stored_trace){
        .standing = rand_r(seed) % 20 ? WIRE_FINISHED + rand_r(seed) % 2 : WIRE_PINNED,
        .is_notable = rand_r(seed) % 4 == 0,
        .is_collected = rand_r(seed) % 50 == 0,
        .stored_bytes = 80 * KIB + rand_r(seed) % (200 * KIB),
        .memory_bytes = rand_r(seed),
        .last_seen_ns = rand_r(seed),
    };
}

static void check_choice(const struct wire_stored_trace *traces, const struct wire_retention *rules)
{
    const struct wire_stored_trace *newest = NULL, *largest = NULL;
    uint64_t dead_bytes = 0, finished_bytes = 0, killed = 0;
    for (const struct wire_stored_trace *t = traces; t < traces + TRACES; t++) {
        assert_true(t->stays || t->standing != WIRE_PINNED);
        dead_bytes += t->stays && t->standing != WIRE_PINNED ? t->stored_bytes : 0;
        finished_bytes +=
            t->stays && t->standing == WIRE_FINISHED && !t->is_collected ? t->stored_bytes : 0;
        if (t->standing != WIRE_KILLED)
            continue;
        killed += t->stays && !t->is_collected;
        newest = !newest || t->last_seen_ns > newest->last_seen_ns ? t : newest;
        largest = !largest || t->memory_bytes > largest->memory_bytes ? t : largest;
    }
    assert_true(newest && newest->stays && largest && largest->stays);
    assert_in_range(killed, 1, 36);
    assert_in_range(finished_bytes, 0, rules->finished_bytes);
    assert_in_range(dead_bytes, 0, wire_allowance_bytes(&rules->space) / 2);
}

static void any_directory_keeps_its_post_mortem_within_bounds(void **state)
{
    (void)state;
    unsigned seed = 2;
    for (int round = 0; round < ROUNDS; round++) {
        struct wire_stored_trace traces[TRACES];
        for (size_t i = 0; i < TRACES; i++)
            traces[i] = any_trace(&seed);
        struct wire_retention rules = {tmpfs(16 * MIB << round % 8, 0), rand_r(&seed) % (32 * MIB),
                                       .weight = 1};
        wire_choose_traces(traces, TRACES, &rules);
        check_choice(traces, &rules);
    }
}

// Larger kills of long ago, and a flood of broken pipes since.
static void a_recent_server_outlasts_both(void **state)
{
    (void)state;
    struct wire_stored_trace traces[TRACES];
    enum { SERVER = 100 };
    for (uint64_t i = 0; i < TRACES; i++)
        traces[i] = (struct wire_stored_trace){
            WIRE_KILLED, .is_notable = i <= SERVER, .stored_bytes = 100 * KIB,
            .memory_bytes = (TRACES - i) * MIB, .last_seen_ns = i};
    wire_choose_traces(traces, TRACES, &(struct wire_retention){tmpfs(64 * MIB, 0), .weight = 1});
    assert_true(traces[0].stays && traces[SERVER].stays && traces[TRACES - 1].stays);
    assert_false(traces[SERVER / 2].stays || traces[SERVER + 1].stays);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_host_keeps_most_however_many_directories),
        cmocka_unit_test(taking_all_for_traces_never_gives_more_room),
        cmocka_unit_test(a_file_system_without_a_size_has_no_share),
        cmocka_unit_test(any_directory_keeps_its_post_mortem_within_bounds),
        cmocka_unit_test(a_recent_server_outlasts_both),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
