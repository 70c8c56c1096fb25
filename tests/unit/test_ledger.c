// The ledger on made-up surveys: known answers, and its invariants on any numbers at all.
#include "analysis/ledger.h"
#include "analysis/owners.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include <cmocka.h>

#define MIB (UINT64_C(1) << 20)

static struct model_site no_site;
static struct model model = {
    .process.settings = (char *[]){NULL}, .backend.version = "", .sites = {&no_site, 1}};

static uint64_t seen(uint64_t mib)
{
    return mib * MIB / WIRE_CENSUS_WEIGHT;
}

// 100 MiB in use, 300 retained, 50 fragmented and 200 untouched, in 500 MiB of RSS.
static struct model_survey known_survey(void)
{
    return (struct model_survey){
        .tick = {.has_rss = true,
                 .rss_anon_bytes = 480 * MIB,
                 .rss_file_bytes = 15 * MIB,
                 .rss_shared_bytes = 5 * MIB,
                 .live_bytes = 300 * MIB},
        .has_census = true,
        .resident_bytes = {450 * MIB, 10 * MIB, 5 * MIB, 8 * MIB},
        .census = {.live_bytes = seen(100),
                   .untouched_bytes = seen(200),
                   .retained_bytes = seen(300),
                   .fragmented_bytes = seen(50)},
        .sampled_requested_bytes = 290 * MIB,
        .sampled_usable_bytes = 300 * MIB,
    };
}

static void splits_a_known_survey(void **state)
{
    (void)state;
    struct model_survey survey = known_survey();
    struct ledger ledger;
    assert_true(ledger_from_survey(&model, &survey, 0, &ledger));
    const long mib[LEDGER_ROWS] = {90, 10, 300, 50, 0, 15, 8, 5, 15, 7};
    for (enum ledger_row row = 0; row < LEDGER_ROWS; row++)
        assert_int_equal(lround(ledger.rows[row].value / MIB), mib[row]);
    assert_int_equal(lround(ledger.untouched_bytes.value / MIB), 200);
}

static void free_bytes_are_near_exact_when_nothing_is_untouched(void **state)
{
    (void)state;
    struct model_survey survey = known_survey();
    survey.tick.live_bytes = 100 * MIB;
    survey.census.untouched_bytes = 0;
    survey.census.retained_bytes = seen(260); // an unlucky count
    struct ledger ledger;
    ledger_from_survey(&model, &survey, 0, &ledger);
    assert_int_equal(lround(ledger.held_bytes.value / MIB), 350);
    assert_true(ledger.held_bytes.error < 3 * MIB);
}

static void without_a_census_free_bytes_stay_unexplained(void **state)
{
    (void)state;
    struct model_survey survey = known_survey();
    survey.has_census = false;
    struct ledger ledger;
    ledger_from_survey(&model, &survey, 0, &ledger);
    assert_false(figure_is_observed(ledger.rows[LEDGER_RETAINED]));
    assert_false(figure_is_observed(ledger.untouched_bytes));
    assert_int_equal(ledger.rows[LEDGER_UNEXPLAINED].value, 157 * MIB);
}

static void assert_holds(struct figure figure, uint64_t truth)
{
    assert_true(fabs(figure.value - (double)truth) <= figure.error + 1);
}

// Some ranges are skipped, or all of them, or the scan also finds pages that were only read.
static void each_owner_is_within_its_error(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 30000; round++) {
        struct model_survey survey = {.is_blind = round % 3 == 0};
        uint64_t truth[WIRE_OWNERS], anon_bytes = 0;
        for (unsigned owner = 0; owner < WIRE_OWNERS; owner++) {
            uint64_t found = survey.is_blind ? 0 : g_rand_int_range(random, 1, 1 << 30);
            uint64_t more = g_rand_int(random) >> g_rand_int_range(random, 0, 32);
            bool was_read = round % 3 == 1;
            survey.resident_bytes[owner] = found + (was_read ? more : 0);
            survey.skipped_bytes[owner] = was_read ? 0 : more + 1;
            truth[owner] =
                found + (was_read ? 0 : (uint64_t)((double)more * g_rand_double(random)));
            anon_bytes += truth[owner];
        }
        survey.tick.live_bytes = g_rand_int(random);
        struct figure owned[WIRE_OWNERS];
        owners_measure(&survey, (double)anon_bytes, owned);
        for (unsigned owner = 0; owner < WIRE_OWNERS; owner++)
            assert_holds(owned[owner], truth[owner]);
    }
}

static void rows_add_up_whatever_the_survey_holds(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int round = 0; round < 50000; round++) {
        uint64_t words[sizeof(struct model_survey) / 8];
        for (size_t i = 0; i < offsetof(struct model_survey, live_sites) / 8; i++) {
            uint64_t word = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
            words[i] = g_rand_int_range(random, 0, 8)
                           ? word >> g_rand_int_range(random, round % 2 * 32, 64)
                           : 0;
        }
        struct model_survey survey = {0};
        memcpy(&survey, words, offsetof(struct model_survey, live_sites));
        survey.tick.has_rss = true;
        survey.lacks_owners = survey.has_more_sites = false;
        bool *flags[] = {&survey.tick.from_outside, &survey.has_census,
                         &survey.has_thread_caches, &survey.has_smaps,
                         &survey.has_exact_tops,    &survey.is_blind};
        for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
            *flags[i] = g_rand_boolean(random);
        model.backend.block_overhead_bytes = 8 * g_rand_boolean(random);
        model.misses_blocks = round % 7 == 0;
        model.misses_frees = round % 11 == 0;
        model.kernel.by_advice[MADV_FREE].calls = g_rand_boolean(random);
        model.kernel.releases_by_origin[WIRE_BY_ALLOCATOR].advised_bytes = 1;

        struct ledger ledger;
        assert_true(ledger_from_survey(&model, &survey, g_rand_double(random), &ledger));
        uint64_t sum = 0;
        for (enum ledger_row row = 0; row < LEDGER_ROWS; row++) {
            double bytes = figure_or_zero(ledger.rows[row]);
            assert_true(bytes >= 0 && bytes == floor(bytes));
            sum += (uint64_t)bytes;
        }
        assert_int_equal(sum, ledger.rss_bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_a_known_survey),
        cmocka_unit_test(free_bytes_are_near_exact_when_nothing_is_untouched),
        cmocka_unit_test(without_a_census_free_bytes_stay_unexplained),
        cmocka_unit_test(each_owner_is_within_its_error),
        cmocka_unit_test(rows_add_up_whatever_the_survey_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
