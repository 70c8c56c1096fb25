#include "doctor/recipe.h"

#include "collect/filter_trial.h"
#include "collect/launch.h"
#include "doctor/diagnosis.h"
#include "doctor/start/unit_words.h"
#include "proc/loader.h"
#include "words/arguments.h"

static char *shim_to_use(const struct start *start)
{
    char *shim = start->shim_path ? g_strdup(start->shim_path) : launch_find_shim(NULL);
    return shim ? shim : g_strdup("libmalltrace.so");
}

char *recipe_preload(const struct start *start)
{
    g_autofree char *shim = shim_to_use(start);
    g_auto(GStrv) present = loader_preloads(start->command.environment);
    GString *preload = g_string_new(shim);
    for (GStrv library = present; *library; library++)
        if (!loader_is_shim(*library))
            g_string_append_printf(preload, ":%s", *library);
    return g_string_free(preload, FALSE);
}

// Without MALLTRACE_ONLY, each wrapper, and each command before and after, would leave a trace.
static GPtrArray *variables_for(const struct start *start)
{
    GPtrArray *variables = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *preload = recipe_preload(start);
    bool has_company = start->unit || start->uses_safe_script || start->command.is_wrapped;
    g_ptr_array_add(variables, g_strconcat("LD_PRELOAD=", preload, NULL));
    if (!start->command.script && (has_company || start_variable(start, "MALLTRACE_ONLY")))
        g_ptr_array_add(variables, g_strconcat("MALLTRACE_ONLY=", start->name, NULL));
    // Only a command that is typed here will run under this process's filters.
    g_autofree char *safe_filters = start->typed ? filter_trial() : NULL;
    if (safe_filters)
        g_ptr_array_add(variables, g_strconcat(SAFE_FILTERS_VARIABLE "=", safe_filters, NULL));
    return variables;
}

void recipe_add_variable(struct recipe *recipe, const char *assignment)
{
    g_autofree char *word = unit_quote(assignment);
    g_ptr_array_add(recipe->lines, g_strconcat("Environment=", word, NULL));
}

// A runtime directory is on a tmpfs, belongs to the service's user, and is exempt from its sandbox.
static void add_own_directory(const struct unit *unit, struct recipe *recipe)
{
    g_autofree char *stem = unit_expand(unit, "malltrace-%N");
    g_autofree char *runtime = unit_expand(unit, "%t");
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.@", '_');
    g_free(recipe->directory);
    recipe->directory = g_build_filename(runtime, stem, NULL);
    g_autofree char *assignment = g_strconcat("MALLTRACE_DIR=", recipe->directory, NULL);
    recipe_add_variable(recipe, assignment);
    g_ptr_array_add(recipe->lines, g_strconcat("RuntimeDirectory=", stem, NULL));
    g_ptr_array_add(recipe->lines, g_strdup("RuntimeDirectoryPreserve=yes"));
}

void recipe_append_word(GString *line, const char *word)
{
    bool is_plain = g_regex_match_simple("^[\\w./:=,+@%-]+\\z", word, G_REGEX_RAW, 0);
    g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
}

// Drop-ins apply in the order of their names, and this one has to come after override.conf.
void recipe_begin_drop_in(const struct unit *unit, struct recipe *recipe)
{
    const char *systemctl = unit->of_user ? "systemctl --user" : "systemctl";
    g_autofree char *units =
        unit_expand(unit, unit->of_user ? "%E/systemd/user" : "%E/systemd/system");
    g_autoptr(GString) name = g_string_new(NULL);
    recipe_append_word(name, unit->name);
    recipe->kind = RECIPE_DROP_IN;
    recipe->file = g_strdup_printf("%s/%s.d/zz-malltrace.conf", units, unit->name);
    recipe->then =
        g_strdup_printf("%s daemon-reload && %s restart %s", systemctl, systemctl, name->str);
    g_ptr_array_add(recipe->lines, g_strdup("[Service]"));
}

static void write_drop_in(const struct diagnosis *diagnosis, struct recipe *recipe)
{
    const struct unit *unit = diagnosis->start->unit;
    recipe_begin_drop_in(unit, recipe);
    g_autoptr(GPtrArray) variables = variables_for(diagnosis->start);
    for (guint i = 0; i < variables->len; i++)
        recipe_add_variable(recipe, variables->pdata[i]);
    bool needs_directory = false;
    for (guint i = 0; i < diagnosis->remarks->len; i++) {
        const struct remark *remark = &g_array_index(diagnosis->remarks, struct remark, i);
        needs_directory |= remark->remedy == REMEDY_OWN_DIRECTORY;
        if (remark->drop_in_line)
            g_ptr_array_add(recipe->lines, g_strdup(remark->drop_in_line));
    }
    if (needs_directory)
        add_own_directory(unit, recipe);
}

static bool script_takes_shim(const struct start *start)
{
    g_autofree char *directory = start->shim_path ? g_path_get_dirname(start->shim_path) : NULL;
    return start->uses_safe_script && directory && !start_variable(start, "MALLTRACE_ONLY") &&
           (!start->safe_directories ||
            g_strv_contains((const char *const *)start->safe_directories, directory));
}

static void write_option_file(const struct start *start, struct recipe *recipe)
{
    recipe->kind = RECIPE_OPTION_FILE;
    recipe->file = g_strdup("my.cnf");
    g_ptr_array_add(recipe->lines, g_strdup("[mysqld_safe]"));
    g_ptr_array_add(recipe->lines, g_strconcat("malloc-lib=", start->shim_path, NULL));
}

guint recipe_words_before_preload(const struct start *start)
{
    const char *const *rest = (const char *const *)start->command.after_dropper;
    for (guint i = 0; rest && start->typed && start->typed[i]; i++)
        if (g_strv_equal((const char *const *)start->typed + i, rest))
            return i;
    return 0;
}

// A user's PATH often lacks the sbin directories, where servers are.
static void append_program(GString *line, const char *name, char **environment)
{
    g_autofree char *in_path = g_find_program_in_path(name);
    g_autofree char *path = in_path ? NULL : command_find(name, environment);
    recipe_append_word(line, path ? path : name);
}

// A running process's arguments are left out: they can hold passwords, and reports go into tickets.
static void write_command(const struct start *start, struct recipe *recipe)
{
    g_autoptr(GPtrArray) variables = variables_for(start);
    guint wrapper_words = recipe_words_before_preload(start);

    GString *line = g_string_new(NULL);
    g_auto(GStrv) before = start->typed ? arguments_shown(start->typed) : NULL;
    for (guint i = 0; before && i < wrapper_words && before[i]; i++)
        recipe_append_word(line, before[i]);
    recipe_append_word(line, "env");
    for (guint i = 0; i < variables->len; i++)
        recipe_append_word(line, variables->pdata[i]);
    if (start->typed) {
        g_auto(GStrv) shown = arguments_shown(start->typed + wrapper_words);
        append_program(line, shown[0], start->command.environment);
        for (GStrv word = shown + 1; *word; word++)
            recipe_append_word(line, *word);
    } else {
        recipe_append_word(line, start->uses_safe_script ? "mysqld_safe" : start->name);
        g_string_append(line, " ...");
    }
    recipe->kind = RECIPE_COMMAND;
    g_ptr_array_add(recipe->lines, g_string_free(line, FALSE));
}

void recipe_write(const struct diagnosis *diagnosis, struct recipe *recipe)
{
    const struct start *start = diagnosis->start;
    *recipe = (struct recipe){.lines = g_ptr_array_new_with_free_func(g_free),
                              .directory = g_strdup(diagnosis->directory),
                              .cures_all = true};
    bool is_hopeless = false;
    for (guint i = 0; i < diagnosis->remarks->len; i++) {
        const struct remark *remark = &g_array_index(diagnosis->remarks, struct remark, i);
        if (remark->severity != SEVERITY_PROBLEM)
            continue;
        is_hopeless |= remark->remedy == REMEDY_NONE;
        recipe->cures_all &= remark->remedy == REMEDY_RECIPE ||
                             (remark->remedy == REMEDY_OWN_DIRECTORY && start->unit);
    }
    if (is_hopeless || (diagnosis->trace_path && diagnosis->problems == 0))
        return;
    if (start->unit)
        write_drop_in(diagnosis, recipe);
    else if (script_takes_shim(start))
        write_option_file(start, recipe);
    else
        write_command(start, recipe);
}

void recipe_clear(struct recipe *recipe)
{
    g_free(recipe->file);
    g_ptr_array_unref(recipe->lines);
    g_free(recipe->then);
    g_free(recipe->directory);
}
