// Checks of LD_PRELOAD, of the library that it names, and of the shim's own variables.
#include "doctor/checks.h"

#include "wire/allocators.h"
#include "wire/quantity.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

bool check_preload_dropped(const struct diagnosis *diagnosis, struct remark *remark)
{
    const char *wrapper = diagnosis->start->command.preload_dropper;
    if (recipe_words_before_preload(diagnosis->start) == 0)
        remark->remedy = REMEDY_BY_HAND;
    return wrapper &&
           remark_say(remark, "'%s' undoes an LD_PRELOAD that is set before it.", wrapper) &&
           remark_cure(remark, "Set it afterwards, with env.");
}

bool check_shim_missing(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    if (!start->shim_entry)
        return remark_say(remark, "libmalltrace.so is not installed beside this malltrace.") &&
               remark_cure(remark, "Build or install malltrace again.");
    if (strpbrk(start->shim_entry, " :"))
        return remark_say(remark,
                          "%s has a space or a colon in its path, which LD_PRELOAD cannot carry.",
                          start->shim_entry) &&
               remark_cure(remark, INSTALL_CURE);
    if (start->shim_path || (*start->root && !start->is_preloaded))
        return false;
    return remark_say(remark, "LD_PRELOAD names %s, which the loader does not find.",
                      start->shim_entry) &&
           remark_cure(remark, strchr(start->shim_entry, '/')
                                   ? "Correct the path."
                                   : "Give its whole path, or install malltrace and run ldconfig.");
}

bool check_shim_unreadable(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    if (!start->shim_path)
        return false;
    const struct account *account = &start->command.account;
    g_autofree char *barrier = account_barred_by(account, start->root, start->shim_path, R_OK);
    if (barrier)
        remark_say(remark, "The user %s cannot read %s, because of the mode of %s.", account->name,
                   start->shim_path, barrier);
    else if (!start->shim || start->shim->kind != BINARY_ELF)
        remark_say(remark, "%s is not a shared library.", start->shim_path);
    else if (start->shim->on_noexec_mount)
        remark_say(remark, "%s is on a file system that is mounted noexec.", start->shim_path);
    return remark->text && remark_cure(remark, INSTALL_CURE);
}

// As in the shim, a path in the list stands for its last part.
static bool lists_program(const char *list, const char *name)
{
    g_auto(GStrv) words = g_strsplit_set(list, ",: \t\r\n", -1);
    for (GStrv word = words; *word; word++)
        if (g_str_equal(strrchr(*word, '/') ? strrchr(*word, '/') + 1 : *word, name))
            return true;
    return false;
}

bool check_excluded(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    const char *only = start_variable(start, "MALLTRACE_ONLY");
    if (!only || start->command.script || diagnosis->trace_path)
        return false;
    g_autofree char *file = realpath(start->program->path, NULL);
    return !lists_program(only, start->name) &&
           !(file && lists_program(only, strrchr(file, '/') + 1)) &&
           remark_say(remark, "MALLTRACE_ONLY=%s leaves out %s.", only, start->name);
}

static const char *linked_conflict(const struct binary *program, const char *library)
{
    const char *linked = binary_linked_allocator(program);
    return linked && (!*library || allocator_in_library(linked) != allocator_in_library(library))
               ? linked
               : NULL;
}

bool check_backend_refused(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    const char *backend = start_variable(start, "MALLTRACE_BACKEND");
    char result[PATH_MAX];
    if (!backend || *start->root)
        return false;
    if (!wire_locate_backend(backend, start_variable(start, "LD_LIBRARY_PATH"), result,
                             sizeof result))
        return remark_say(remark, "MALLTRACE_BACKEND has no effect: %s.", result);
    const char *linked = linked_conflict(start->program, result);
    return linked &&
           remark_say(
               remark,
               "MALLTRACE_BACKEND=%s has no effect: %s links %s, and two heaps must not mix.",
               backend, start->program->path, linked) &&
           remark_cure(remark, "Unset it, or use a build for that allocator.");
}

static bool is_size(const char *text)
{
    uint64_t bytes;
    return wire_parse_bytes(text, &bytes);
}

static bool is_percentage(const char *text)
{
    unsigned percent;
    return wire_parse_percent(text, &percent);
}

static bool is_count(const char *text)
{
    uint64_t count;
    return wire_parse_count(text, &count);
}

static bool is_budget(const char *text)
{
    return g_ascii_strcasecmp(text, "all") == 0 || is_size(text);
}

static const char *objection_to(const char *name, const char *value)
{
    static const struct {
        const char *name;
        bool (*accepts)(const char *value);
    } variables[] = {
        {"MALLTRACE_BACKEND", NULL},
        {"MALLTRACE_DIR", NULL},
        {"MALLTRACE_ONLY", NULL},
        {"MALLTRACE_FULL", NULL},
        {"MALLTRACE_WITHOUT", NULL},
        {"MALLTRACE_DEBUG_DIRS", NULL},
        {"MALLTRACE_ARGUMENTS", NULL},
        {"MALLTRACE_SAMPLE", is_size},
        {"MALLTRACE_KEEP", is_budget},
        {"MALLTRACE_SHARE", is_percentage},
        {"MALLTRACE_SAFE_FILTERS", is_count},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_str_equal(name, variables[i].name))
            return !variables[i].accepts || !*value || variables[i].accepts(value) ? NULL
                   : variables[i].accepts == is_percentage ? "is not a percentage from 1 to 100"
                   : variables[i].accepts == is_count      ? "is not a number"
                                                           : "is not a size such as 512K";
    return "is not one of malltrace's variables";
}

bool check_bad_variable(const struct diagnosis *diagnosis, struct remark *remark)
{
    for (GStrv variable = diagnosis->start->command.environment; *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        const char *objection = g_str_has_prefix(*variable, "MALLTRACE_") && parts[1]
                                    ? objection_to(parts[0], parts[1])
                                    : NULL;
        if (objection)
            return remark_say(remark, "%s %s.", *variable, objection) &&
                   remark_cure(remark, "See 'man 7 libmalltrace'.");
    }
    return false;
}
