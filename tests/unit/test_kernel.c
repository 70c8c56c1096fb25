// The kernel analysis on made-up traces: windows, blind spots, costs and climbs.
#include "analysis/kernel.h"
#include "analysis/kernel_climb.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include <cmocka.h>

static const uint64_t MS = 1000000, MIB = 1 << 20, BASE = 0x7f0000000000;

// Each tick follows 100 ms in which 10 calls advised 100 MiB, 99 of them again.
static struct model storm_with(struct model_tick *ticks, size_t count)
{
    struct model model = {.ticks = {ticks, count}, .duration_ns = count * 100 * MS};
    for (uint64_t n = 1; n <= count; n++)
        ticks[n - 1] = (struct model_tick){
            .time_ns = n * 100 * MS,
            .user_ns = n * 20 * MS,
            .system_ns = n * 80 * MS,
            .kernel_calls = n * 10,
            .kernel_ns = n * 50 * MS,
            .madvise_calls = n * 10,
            .madvise_bytes = n * 100 * MIB,
            .readvised_bytes = n * 99 * MIB,
        };
    struct model_kernel *totals = &model.kernel;
    struct model_calls advised = {count * 10, count * 100 * MIB, count * 50 * MS};
    totals->by_place[WIRE_MADVISE][WIRE_BY_ALLOCATOR][WIRE_INSIDE_FREE] = advised;
    totals->by_call[WIRE_MADVISE] = totals->by_advice[MADV_DONTNEED] = advised;
    totals->releases = totals->releases_by_origin[WIRE_BY_ALLOCATOR] = (struct model_releases){
        .advised_bytes = advised.bytes,
        .first_bytes = count * MIB,
        .readvised_bytes = count * 99 * MIB,
        .readvising_ns = count * 40 * MS,
    };
    model.process.page_bytes = 4096;
    return model;
}

static void a_window_widens_to_ticks_and_takes_its_part(void **state)
{
    (void)state;
    struct model_tick ticks[8];
    struct model model = storm_with(ticks, 8);
    struct kernel_analysis kernel;
    kernel_analyse(&kernel, &model, &(struct kernel_window){250 * MS, 350 * MS});
    assert_int_equal(kernel.from_ns, 200 * MS);
    assert_int_equal(kernel.to_ns, 400 * MS);
    assert_int_equal(kernel.madvise.calls, 20);
    assert_int_equal(kernel.readvised_bytes, 198 * MIB);
    assert_int_equal(kernel.fresh_bytes, 2 * MIB);
    assert_int_equal(kernel.readvising_ns, 80 * MS);
    assert_int_equal(kernel.cpu_ns, 200 * MS);
    assert_true(kernel_is_storm(&kernel));
    assert_false(kernel.has_detail);
    assert_int_equal(kernel.releaser.inside, WIRE_INSIDE_FREE);
}

static void totals_include_the_calls_after_the_last_tick(void **state)
{
    (void)state;
    struct model_tick ticks[4];
    struct model model = storm_with(ticks, 4);
    model.ticks.count = 1;
    struct kernel_analysis kernel;
    kernel_analyse(&kernel, &model, NULL);
    assert_int_equal(kernel.madvise.calls, 40);
    assert_int_equal(kernel.ns, 200 * MS);
    assert_int_equal(kernel.calls_cpu_ns, 90 * MS); // the system time, and a timer tick
    assert_int_equal(kernel.readvising_ns, 90 * MS);
}

static void calls_that_waited_leave_faults_their_cost(void **state)
{
    (void)state;
    struct model_tick ticks[1];
    struct model model = storm_with(ticks, 1);
    ticks[0].minor_faults = 50000;
    model.kernel.by_call[WIRE_MADVISE].ns = 900 * MS;
    struct model_releases *releases = &model.kernel.releases;
    releases->refaulted_bytes = 40000 * UINT64_C(4096);
    releases->refaulting_calls = 1000;
    releases->refaulting_ns = 900 * MS;
    struct kernel_analysis kernel;
    kernel_analyse(&kernel, &model, NULL);
    assert_int_equal(kernel.refault_fault_ns, 20 * MS);
    assert_int_equal(kernel.refaulting_ns + kernel.refault_fault_ns, kernel.calls_cpu_ns);
}

static void an_unpatched_libc_hides_only_its_own_allocator(void **state)
{
    (void)state;
    struct model model = {0};
    struct kernel_analysis kernel;
    model.misses_libc_calls = true;
    model.backend.allocator = WIRE_GLIBC;
    kernel_analyse(&kernel, &model, NULL);
    assert_non_null(kernel.not_observed);
    model.backend.allocator = WIRE_JEMALLOC;
    kernel_analyse(&kernel, &model, NULL);
    assert_null(kernel.not_observed);
    assert_non_null(kernel.caveat);
}

static void pages_that_nobody_could_judge_are_not_zero(void **state)
{
    (void)state;
    struct model model = {0};
    struct kernel_analysis kernel;
    kernel_analyse(&kernel, &model, NULL);
    assert_true(kernel.readvised_known);
    model.kernel.releases.unjudged_bytes = MIB;
    kernel_analyse(&kernel, &model, NULL);
    assert_false(kernel.readvised_known);
}

enum { POINTS = 40 };

// Every other call advises a small, fresh piece somewhere else.
static struct kernel_climb climb_of(int64_t address_step, uint64_t bytes_step, bool readvised)
{
    struct model_release points[POINTS];
    for (uint64_t n = 0; n < POINTS; n++) {
        uint64_t bytes = MIB + n * bytes_step;
        points[n] = (struct model_release){.number = n, .address = n * MIB, .bytes = 8192};
        if (n % 2 == 0)
            points[n] = (struct model_release){.number = n,
                                               .address = BASE + n * address_step,
                                               .bytes = bytes,
                                               .readvised_bytes = readvised ? bytes - 1 : 0};
    }
    return kernel_find_climb(points, POINTS);
}

static void a_climb_has_one_fixed_end_and_grows(void **state)
{
    (void)state;
    struct kernel_climb up = climb_of(0, 65536, true), down = climb_of(-65536, 65536, true);
    assert_true(up.found && !up.grows_down);
    assert_int_equal(up.fixed_address, BASE);
    assert_int_equal(up.last_number, POINTS - 2);
    assert_int_equal(up.last_bytes, MIB + (POINTS - 2) * UINT64_C(65536));
    assert_true(down.found && down.grows_down);
    assert_int_equal(down.fixed_address, BASE + MIB);

    assert_false(climb_of(0, 0, true).found);
    assert_false(climb_of(0, 8192, true).found);
    assert_false(climb_of(4096, 65536, true).found);
    assert_false(climb_of(0, 65536, false).found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_widens_to_ticks_and_takes_its_part),
        cmocka_unit_test(totals_include_the_calls_after_the_last_tick),
        cmocka_unit_test(calls_that_waited_leave_faults_their_cost),
        cmocka_unit_test(an_unpatched_libc_hides_only_its_own_allocator),
        cmocka_unit_test(pages_that_nobody_could_judge_are_not_zero),
        cmocka_unit_test(a_climb_has_one_fixed_end_and_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
