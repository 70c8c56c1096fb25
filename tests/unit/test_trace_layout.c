// Files whose header and records are shorter or longer than today's, as other releases write them.
#include "trace/header.h"
#include "trace/image.h"
#include "trace/version_1.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { MORE_BYTES = 16, TICK_BYTES = sizeof(struct wire_tick), V1_TICK_BYTES = 192 };

static struct wire_header header_of_today(void)
{
    struct wire_header header = {.version = WIRE_VERSION,
                                 .file_bytes = sizeof header,
                                 .header_bytes = sizeof header,
                                 .section_count = WIRE_SECTIONS};
    memcpy(header.magic, WIRE_MAGIC, sizeof header.magic);
    return header;
}

static struct trace_layout layout_with(uint32_t version, size_t tick_bytes, size_t survey_bytes)
{
    struct wire_header header = header_of_today();
    header.version = version;
    header.sections[WIRE_TICKS].record_bytes = tick_bytes;
    header.sections[WIRE_SURVEYS].record_bytes = survey_bytes;
    assert_true(trace_is_convertible(&header, WIRE_SURVEYS));
    return trace_layout_of(&header);
}

static void a_survey_keeps_its_fields_and_its_seal_in_any_layout(void **state)
{
    (void)state;
    const struct trace_layout layouts[] = {
        layout_with(1, V1_TICK_BYTES, 2680),
        layout_with(2, TICK_BYTES + MORE_BYTES, sizeof(struct wire_survey) + MORE_BYTES),
        layout_with(2, TICK_BYTES, sizeof(struct wire_survey) + MORE_BYTES),
    };
    const struct wire_survey survey = {.tick = {.time_ns = 1, .refaulted_bytes = 2},
                                       .flags = WIRE_SURVEY_HAS_CENSUS,
                                       .arenas[WIRE_MAX_ARENAS - 1].live_kib = 3};
    for (const struct trace_layout *layout = layouts; layout < layouts + 3; layout++) {
        size_t bytes = layout->record_bytes[WIRE_SURVEYS];
        g_autofree char *stored = g_malloc(2 * bytes);
        trace_store_record(layout, WIRE_SURVEYS, &survey, stored);
        assert_int_equal(stored[8 + layout->record_bytes[WIRE_TICKS]], WIRE_SURVEY_HAS_CENSUS);
        memcpy(stored + bytes, stored, bytes);
        stored[2 * bytes - 1] ^= 1;

        struct wire_survey read[2];
        memset(read, 0xff, sizeof read);
        trace_upgrade_records(layout, WIRE_SURVEYS, stored, 2, read);
        assert_true(wire_is_sealed(&read[0], sizeof survey));
        assert_memory_equal(&read[0].tick, &survey.tick, sizeof survey - sizeof survey.seal);
        assert_false(wire_is_sealed(&read[1], sizeof survey));
    }
}

static void version_1_gets_no_flag_that_it_lacks(void **state)
{
    (void)state;
    struct trace_layout layout = layout_with(1, V1_TICK_BYTES, 2680);
    struct wire_survey survey = {.tick.flags = UINT32_MAX, .flags = UINT32_MAX}, stored;
    trace_store_record(&layout, WIRE_SURVEYS, &survey, &stored);
    trace_upgrade_records(&layout, WIRE_SURVEYS, &stored, 1, &survey);
    assert_int_equal(survey.tick.flags, V1_TICK_FLAGS);
    assert_int_equal(survey.flags, V1_SURVEY_FLAGS);
}

static void what_follows_a_short_header_is_not_part_of_it(void **state)
{
    (void)state;
    struct wire_header stored = header_of_today(), header;
    stored.header_bytes = offsetof(struct wire_header, limits[1]);
    stored.limits[0].times = stored.limits[1].times = 1;
    assert_true(trace_read_header(&header, &stored, sizeof stored, "t", NULL));
    assert_int_equal(header.limits[0].times, 1);
    assert_int_equal(header.limits[1].times, 0);
}

static void fewer_or_more_sections_are_no_damage(void **state)
{
    (void)state;
    for (uint32_t count = 0; count <= WIRE_MAX_SECTIONS; count++) {
        struct wire_header stored = header_of_today(), header;
        stored.section_count = count;
        for (uint32_t id = MIN(count, WIRE_SECTIONS); id < WIRE_MAX_SECTIONS; id++)
            memset(&stored.sections[id], 0xff, sizeof *stored.sections);
        assert_true(trace_read_header(&header, &stored, sizeof stored, "t", NULL));
        for (uint32_t id = 0; id < WIRE_MAX_SECTIONS; id++)
            assert_int_equal(header.sections[id].count, 0);
    }
}

static void a_snapshot_with_longer_records_reads(void **state)
{
    (void)state;
    struct {
        struct wire_header header;
        struct {
            struct wire_mark mark;
            char more[MORE_BYTES];
        } marks[2];
    } file = {header_of_today(), {{.mark.time_ns = 5, .more = "x"}, {.mark.time_ns = 7}}};
    file.header.file_bytes = sizeof file;
    file.header.sections[WIRE_MARKS] =
        (struct wire_section){sizeof file.header, sizeof *file.marks, 2, 2, 0};
    file.marks[0].mark.seal = wire_checksum(file.marks, sizeof *file.marks);
    g_autoptr(GBytes) snapshot = g_bytes_new(&file, sizeof file);
    g_autoptr(TraceImage) image = trace_image_from_snapshot(snapshot, "t", NULL);
    const struct wire_mark *marks = trace_image_records(image, WIRE_MARKS);
    assert_true(wire_is_sealed(&marks[0], sizeof *marks));
    assert_false(wire_is_sealed(&marks[1], sizeof *marks));
    assert_int_equal(marks[1].time_ns, 7);
}

static void a_higher_capacity_matters_only_once_it_is_used(void **state)
{
    (void)state;
    struct wire_header stored = header_of_today(), header;
    stored.file_bytes = 1 << 20;
    stored.sections[WIRE_LIFETIMES] =
        (struct wire_section){sizeof stored, sizeof(struct wire_lifetimes), 2, 1, 0};
    assert_true(trace_read_header(&header, &stored, stored.file_bytes, "t", NULL));
    stored.sections[WIRE_LIFETIMES].count = 2;
    g_autoptr(GError) error = NULL;
    assert_false(trace_read_header(&header, &stored, stored.file_bytes, "t", &error));
    assert_true(g_error_matches(error, TRACE_ERROR, TRACE_ERROR_NEWER));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_survey_keeps_its_fields_and_its_seal_in_any_layout),
        cmocka_unit_test(version_1_gets_no_flag_that_it_lacks),
        cmocka_unit_test(what_follows_a_short_header_is_not_part_of_it),
        cmocka_unit_test(fewer_or_more_sections_are_no_damage),
        cmocka_unit_test(a_snapshot_with_longer_records_reads),
        cmocka_unit_test(a_higher_capacity_matters_only_once_it_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
