// sources: src/shim/count/size_table.c src/shim/base/system.c src/shim/pages/page_sizes.c
#include "shim/base/system.h"
#include "shim/count/size_table.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <string.h>
#include <unistd.h>

uint64_t census_scale;

static void start(bool always_rounds_up)
{
    page_bytes = sysconf(_SC_PAGESIZE);
    memset(&size_table, 0, sizeof size_table);
    size_table_start(always_rounds_up);
}

static size_t known(size_t requested_bytes)
{
    return size_table.by_request[size_table_index(requested_bytes)].usable_bytes;
}

static void a_program_of_exact_sizes_gets_the_fast_path(void **state)
{
    (void)state;
    start(true);
    size_table_learn_request(128, 128);
    assert_int_equal(known(128), 128);
    assert_int_equal(known(121), 128);
    assert_int_equal(known(120), 0);
    assert_int_equal(size_table_steps(121), 128 / WIRE_SMALL_STEP);
    assert_int_equal(size_table_steps(120), INT8_MIN);
    assert_int_equal(size_table_steps(129), INT8_MIN);
}

static void a_doubtful_backend_must_first_round_any_block_up(void **state)
{
    (void)state;
    start(false);
    size_table_learn_request(128, 128);
    assert_int_equal(known(128), 0);
    size_table_learn_request(72704, 81920);
    size_table_learn_request(128, 128);
    assert_int_equal(known(128), 128);
}

static void one_contradiction_empties_the_table_for_good(void **state)
{
    (void)state;
    start(true);
    size_table_learn_request(100, 112);
    size_table_learn_request(128, 128);
    size_table_learn_request(100, 4096);
    size_table_learn_request(128, 128);
    assert_int_equal(known(100), 0);
    assert_int_equal(known(128), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_of_exact_sizes_gets_the_fast_path),
        cmocka_unit_test(a_doubtful_backend_must_first_round_any_block_up),
        cmocka_unit_test(one_contradiction_empties_the_table_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
