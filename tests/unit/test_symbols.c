// The parts of naming that need no files.
#include "symbols/address_map.h"
#include "symbols/function_name.h"
#include "symbols/saved_symbols.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void short_names_keep_what_identifies_a_function(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"_ZNSt6vectorIiSaIiEE7reserveEm", "std::vector::reserve"},
        {"_Z3maxIiET_S0_S0_", "max"},
        {"_ZN12_GLOBAL__N_14Pool4growEm.cold", "(anonymous namespace)::Pool::grow"},
        {"_ZN1AltERKS_", "A::operator<"},
        {"_ZN1AlsIiEERS_T_", "A::operator<<"},
        {"_ZN1AIiEptEv", "A::operator->"},
        {"_ZNK1AclEi", "A::operator()"},
        {"_ZN1A4nameB5cxx11Ev", "A::name"},
        {"_ZZNK1A3runEiENKUlmE_clEm", "A::run::{lambda#1}::operator()"},
        {"_ZNSt8functionIFviEEC1ERKS1_", "std::function::function"},
        {"_Znam", "operator new[]"},
        {"make<std::pair<int, int> >", "make"},
        {"grow.constprop.0.isra.0", "grow"},
        {"fopen@@GLIBC_2.2.5", "fopen"},
        {"main.(*Server).run", "main.(*Server).run"},
        {"_Zbroken", "_Zbroken"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = function_name_short(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
    }
}

static void the_map_agrees_with_a_search_of_every_range(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GArray) map = address_map_new();
    for (unsigned i = 0; i < 200; i++) {
        uint64_t start = g_rand_int_range(random, 2, 4000);
        uint64_t length = g_rand_int_range(random, 1, i % 50 ? 10 : 300);
        address_map_add(map,
                        (struct address_range){.start = start, .end = start + length, .rank = i});
    }
    address_map_sort(map);
    for (uint64_t address = 0; address < 4400; address++) {
        const struct address_range *best = NULL;
        for (size_t i = 0; i < map->len; i++) {
            const struct address_range *range = &g_array_index(map, struct address_range, i);
            if (range->start <= address && address < range->end &&
                (!best || range->start * 256 + range->rank > best->start * 256 + best->rank))
                best = range;
        }
        assert_ptr_equal(address_map_find(map, address), best);
    }
}

static GBytes *some_saved_symbols(void)
{
    const struct symbol items[] = {
        {"a(int)", "a", "a.h", 3, true, NULL, 0x10},
        {"b()", "b", "b.cc", 40, false, NULL, 0x10},
        {NULL, "x+0x20", NULL, 0, false, NULL, 0x20},
    };
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof *items);
    g_autoptr(GArray) states = g_array_new(false, false, 1);
    g_array_append_vals(symbols, items, G_N_ELEMENTS(items));
    g_array_append_vals(states, &(uint8_t){MODULE_CHANGED}, 1);
    return saved_symbols_encode((struct saved_symbols){symbols, states});
}

static struct symbols *symbols_from(GBytes *saved)
{
    struct wire_module module = {.path = "/nonexistent/x"};
    struct wire_site site = {.frame_count = 2};
    wire_frame frames[] = {0x10, 0x20};
    struct trace trace = {
        .modules = {&module, 1}, .sites = {&site, 1}, .frames = {frames, 2}, .symbols = saved};
    return symbols_new(&trace);
}

static void saved_names_come_back(G_GNUC_UNUSED void **state)
{
    g_autoptr(GBytes) saved = some_saved_symbols();
    struct symbols *symbols = symbols_from(saved);
    struct symbol_list stack = symbols_of_site(symbols, 0);
    assert_int_equal(stack.count, 3);
    assert_string_equal(stack.items[0].function, "a(int)");
    assert_true(stack.items[0].inlined && !stack.items[1].inlined);
    assert_string_equal(stack.items[1].file, "b.cc");
    assert_int_equal(stack.items[1].line, 40);
    assert_null(stack.items[2].function);
    assert_string_equal(stack.items[2].module, "/nonexistent/x");
    assert_int_equal(symbols_module_state(symbols, 0), MODULE_CHANGED);
    g_autoptr(GBytes) again = symbols_save(symbols, NULL);
    assert_true(g_bytes_equal(again, saved));
    symbols_free(symbols);
}

static void assert_usable(const void *bytes, size_t length)
{
    g_autoptr(GBytes) damaged = g_bytes_new(bytes, length);
    struct symbols *symbols = symbols_from(damaged);
    struct symbol_list stack = symbols_of_site(symbols, 0);
    assert_in_range(stack.count, 2, 4);
    for (size_t i = 0; i < stack.count; i++)
        assert_in_range(strlen(stack.items[i].label), 0, MAX(length, 8));
    assert_in_range(symbols_module_state(symbols, 0), 0, MODULE_STATES - 1);
    symbols_free(symbols);
}

static void damaged_names_still_give_a_stack(G_GNUC_UNUSED void **state)
{
    size_t length;
    g_autofree uint8_t *bytes = g_bytes_unref_to_data(some_saved_symbols(), &length);
    for (size_t at = 0; at < length; at++) {
        assert_usable(bytes, at);
        for (int bit = 0; bit < 8; bit++) {
            bytes[at] ^= 1 << bit;
            assert_usable(bytes, length);
            bytes[at] ^= 1 << bit;
        }
    }
}

static void following_another_trace_forgets_its_names(G_GNUC_UNUSED void **state)
{
    g_autoptr(GBytes) saved = some_saved_symbols();
    struct symbols *symbols = symbols_from(saved);
    struct wire_module module = {.path = "/nonexistent/y"};
    symbols_follow(symbols, &(struct trace){.modules = {&module, 1}});
    assert_string_equal(symbols_of_frame(symbols, 0x10).items[0].label, "y+0x10");
    assert_string_equal(
        symbols_of_frame(symbols, wire_frame_make(WIRE_NO_MODULE, 0xabc)).items[0].label, "0xabc");
    assert_int_equal(symbols_module_state(symbols, 0), MODULE_MISSING);
    symbols_free(symbols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_names_keep_what_identifies_a_function),
        cmocka_unit_test(the_map_agrees_with_a_search_of_every_range),
        cmocka_unit_test(saved_names_come_back),
        cmocka_unit_test(damaged_names_still_give_a_stack),
        cmocka_unit_test(following_another_trace_forgets_its_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
