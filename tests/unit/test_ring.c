// sanitize: thread
#include "wire/ring.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <pthread.h>
#include <string.h>

static struct wire_ring ring, copy;

// Every field follows from the address, so a mix of two events shows.
static void write_event(uint64_t value)
{
    wire_ring_write(&ring, &(struct wire_event){.number = wire_ring_take_number(&ring),
                                                .address = value,
                                                .time_ns = ~value,
                                                .block = {3 * value, 5 * value, 0, 0}});
}

static void take_copy(void)
{
    for (size_t i = 0; i < sizeof ring / sizeof(wire_word); i++)
        ((wire_word *)&copy)[i] = load_relaxed((wire_word *)&ring + i);
}

static size_t count_whole_events(void)
{
    size_t count = 0;
    for (uint64_t number = copy.head > WIRE_RING_EVENTS ? copy.head - WIRE_RING_EVENTS : 0;
         number < copy.head; number++) {
        const struct wire_event *event = wire_ring_event(&copy, number);
        if (!event)
            continue;
        assert_int_equal(event->time_ns, ~event->address);
        assert_int_equal(event->block.requested_bytes, 3 * event->address);
        assert_int_equal(event->block.lifetime_ns, 5 * event->address);
        count++;
    }
    return count;
}

static int clear(void **state)
{
    (void)state;
    memset(&ring, 0, sizeof ring);
    return 0;
}

static void keeps_the_latest_and_counts_all(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < 1000; i++)
        write_event(i);
    take_copy();
    assert_int_equal(copy.head, 1000);
    assert_int_equal(count_whole_events(), WIRE_RING_EVENTS);
    assert_null(wire_ring_event(&copy, 1000 - WIRE_RING_EVENTS - 1));
    assert_int_equal(wire_ring_event(&copy, 999)->address, 999);
    assert_null(wire_ring_event(&copy, 1000));
}

static void an_empty_place_is_no_event(void **state)
{
    (void)state;
    assert_null(wire_ring_event(&ring, 0));
}

static void any_flipped_bit_breaks_the_seal(void **state)
{
    (void)state;
    write_event(7);
    for (size_t bit = 0; bit < 8 * sizeof(struct wire_event); bit++) {
        take_copy();
        ((unsigned char *)copy.events)[bit / 8] ^= 1 << bit % 8;
        assert_null(wire_ring_event(&copy, 0));
    }
}

enum { WRITES = 100000 };

static void *write_many(void *first)
{
    for (uint64_t i = 0; i < WRITES; i++)
        write_event((uintptr_t)first + i);
    return NULL;
}

// Two writers, as on the shared slot.
static void a_reader_beside_writers_sees_whole_events(void **state)
{
    (void)state;
    pthread_t writers[2];
    for (uintptr_t i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&writers[i], NULL, write_many, (void *)(i << 32)), 0);
    do {
        take_copy();
        count_whole_events();
    } while (copy.head < 2 * WRITES);
    for (int i = 0; i < 2; i++)
        pthread_join(writers[i], NULL);
    take_copy();
    assert_int_equal(copy.head, 2 * WRITES);
    // A writer that was preempted for a whole lap spoils the one place it was writing.
    assert_in_range(count_whole_events(), WIRE_RING_EVENTS - 1, WIRE_RING_EVENTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(keeps_the_latest_and_counts_all, clear),
        cmocka_unit_test_setup(an_empty_place_is_no_event, clear),
        cmocka_unit_test_setup(any_flipped_bit_breaks_the_seal, clear),
        cmocka_unit_test_setup(a_reader_beside_writers_sees_whole_events, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
