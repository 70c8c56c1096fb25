// A packed look is untrusted: whatever its words are, every output is written and the ledger adds
// up.
#include "model/process/look.h"
#include "output/export/prometheus.h"
#include "output/html/report.h"
#include "output/json/diff.h"
#include "output/text/diff.h"
#include "output/text/report.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <unistd.h>

enum { ROUNDS = 300 };

static void damage(GRand *random, struct trace_look *look)
{
    // The long tables of arenas come late in the amounts, and would take nearly every edit.
    size_t words =
        g_rand_boolean(random) ? offsetof(struct trace_look, amounts.live) : sizeof *look;
    uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    ((uint64_t *)look)[g_rand_int(random) % (words / sizeof any)] = any >> g_rand_int(random) % 64;
}

static void assert_adds_up(const struct ledger *ledger)
{
    double sum = 0;
    for (enum ledger_row row = 0; row < LEDGER_ROWS; row++) {
        assert_false(ledger->rows[row].value < 0);
        sum += figure_or_zero(ledger->rows[row]);
    }
    assert_true(sum == (double)ledger->rss_bytes);
}

static void write_all(const struct report *report, const struct report *other)
{
    FILE *out = fopen("/dev/null", "we");
    struct diff *diff = diff_new(report, other);
    if (!out)
        g_error("cannot open the output");
    text_report(out, report);
    html_report_write(out, report);
    prometheus_write(out, report);
    text_diff(out, diff);
    json_write(out, json_diff(diff));
    diff_free(diff);
    (void)fclose(out);
}

static void test_a_damaged_look_gives_a_whole_report(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Model) real =
        model_of_process(getpid(), (struct model_request){.names_types = true}, NULL);
    struct report *other = report_new(real, NULL, NULL, NULL);
    unsigned problems = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        struct model_source *source = g_memdup2(real->layout->source, sizeof *source);
        for (unsigned edit = 0; edit < round % 60; edit++)
            damage(random, &source->look);
        source->look.sight = g_rand_boolean(random) ? LOOK_WALK : round % (LOOK_SIGHTS + 1);
        source->look.flags = g_rand_int(random);
        source->look.arena_count = round % 50 ? round % 5 : UINT32_MAX;
        source->look.type_count = source->look.mapping_count = round % 40;
        source->header.backend.allocator = g_rand_boolean(random) ? WIRE_GLIBC : round % 5;
        source->look.allocator[0] = round % 7 ? 'x' : '\0';
        g_autoptr(GBytes) stored =
            g_bytes_new(&source->look, sizeof source->look - round % 3 * 999);
        g_autofree struct trace_look *look = trace_look_read(stored);
        g_autoptr(Model) model = model_of_look(&source->header, look);
        struct report *report = report_new(model, NULL, NULL, NULL);
        assert_adds_up(report->ledger);
        assert_int_not_equal(report->health, HEALTH_HEALTHY);
        write_all(report, other);
        problems += report->health == HEALTH_PROBLEM;
        report_free(report);
        g_free(source);
    }
    assert_true(problems > ROUNDS / 50);
    report_free(other);
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_damaged_look_gives_a_whole_report)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
