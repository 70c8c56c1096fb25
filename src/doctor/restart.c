#include "doctor/restart.h"

#include "proc/loader.h"

static const char PRELOAD[] = "LD_PRELOAD", BACKEND[] = "MALLTRACE_BACKEND";

// The shim, then `library` in place of any allocator that is preloaded, then the rest.
static GStrv switch_allocator(GStrv changes, const struct restart *restart, const char *library)
{
    g_auto(GStrv) present = loader_preloads(restart->settings);
    g_autoptr(GString) shim = g_string_new(NULL), rest = g_string_new(library);
    bool is_contested = g_environ_getenv(restart->settings, BACKEND) != NULL;
    for (GStrv each = present; *each; each++) {
        if (loader_is_shim(*each))
            g_string_printf(shim, "%s:", *each);
        else if (allocator_in_library(*each) != &unknown_allocator ||
                 g_str_equal(*each, restart->library))
            is_contested = true;
        else
            g_string_append_printf(rest, ":%s", *each);
    }
    // mysqld_safe may put its malloc-lib in front again, and only this variable overrides that.
    if (is_contested)
        changes = g_environ_setenv(
            changes, BACKEND, wire_allocator_info(allocator_in_library(library)->id)->name, TRUE);
    return g_environ_setenv(changes, PRELOAD, g_string_append(shim, rest->str)->str, TRUE);
}

static GStrv changes_of(const struct restart *restart)
{
    GStrv changes = g_regex_split_simple(" (?=[A-Z_]+=)", restart->change, G_REGEX_RAW, 0);
    g_autofree char *library = g_strdup(g_environ_getenv(changes, PRELOAD));
    return library ? switch_allocator(changes, restart, library) : changes;
}

// What `malltrace run` gives one run alone is left out.
static bool is_kept(const char *name, const char *value)
{
    if (g_str_equal(name, "MALLTRACE_DIR"))
        return g_file_test(value, G_FILE_TEST_IS_DIR);
    return !g_str_equal(name, "MALLTRACE_FULL");
}

// A command has no file to find the other variables in, so it repeats them.
static void write_command(const struct restart *restart, bool uses_safe_script, GStrv changes,
                          struct recipe *recipe)
{
    g_auto(GStrv) variables = g_strdupv(changes);
    for (GStrv entry = restart->settings; *entry; entry++) {
        g_auto(GStrv) halves = g_strsplit(*entry, "=", 2);
        if (halves[0] && halves[1] && is_kept(halves[0], halves[1]))
            variables = g_environ_setenv(variables, halves[0], halves[1], FALSE);
    }
    if (uses_safe_script)
        variables = g_environ_setenv(variables, "MALLTRACE_ONLY", restart->program, FALSE);
    GString *line = g_string_new("env");
    for (GStrv variable = variables; *variable; variable++)
        recipe_append_word(line, *variable);
    recipe_append_word(line, uses_safe_script ? "mysqld_safe" : restart->program);
    recipe->kind = RECIPE_COMMAND;
    g_ptr_array_add(recipe->lines, g_string_free(g_string_append(line, " ..."), FALSE));
}

// An environment file overrides Environment= in any drop-in, so the lines then go in that `file`.
static void write_for_unit(const struct unit *unit, const char *file, GStrv changes,
                           struct recipe *recipe)
{
    recipe_begin_drop_in(unit, recipe);
    if (file) {
        recipe->kind = RECIPE_ENVIRONMENT_FILE;
        g_free(recipe->file);
        recipe->file = g_strdup(file);
        g_ptr_array_set_size(recipe->lines, 0);
    }
    for (GStrv change = changes; *change; change++) {
        g_auto(GStrv) halves = g_strsplit(*change, "=", 2);
        g_autoptr(GString) value = g_string_new(NULL);
        recipe_append_word(value, halves[1]);
        if (file)
            g_ptr_array_add(recipe->lines, g_strconcat(halves[0], "=", value->str, NULL));
        else
            recipe_add_variable(recipe, *change);
    }
}

static struct recipe *add_recipe(GArray *recipes)
{
    struct recipe recipe = {.lines = g_ptr_array_new_with_free_func(g_free), .cures_all = true};
    g_array_append_val(recipes, recipe);
    return &g_array_index(recipes, struct recipe, recipes->len - 1);
}

GArray *restart_recipes(const struct restart *restart)
{
    GArray *recipes = g_array_new(FALSE, FALSE, sizeof(struct recipe));
    g_array_set_clear_func(recipes, (GDestroyNotify)recipe_clear);
    g_auto(GStrv) changes = changes_of(restart);
    struct process *process = restart->pid ? process_inspect(restart->pid, PROC_MAPS, NULL) : NULL;
    struct start *start = process ? start_of_process(process) : NULL;
    if (start && start->unit)
        write_for_unit(start->unit, unit_environment_file(&start->unit_environment, changes),
                       changes, add_recipe(recipes));
    else
        write_command(restart, start && start->uses_safe_script, changes, add_recipe(recipes));
    if (!start)
        write_for_unit(&(struct unit){.name = "UNIT.service"}, NULL, changes, add_recipe(recipes));
    start_free(start);
    process_free(process);
    return recipes;
}
