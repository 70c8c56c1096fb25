// Checks of a systemd unit's settings.
#include "doctor/checks.h"

#include "doctor/start/call_filter.h"
#include "doctor/start/sandbox.h"
#include "doctor/start/unit_words.h"
#include "proc/loader.h"
#include "wire/allocators.h"
#include "wire/quantity.h"
#include "words/arguments.h"
#include "words/units.h"

#include <sys/resource.h>

bool check_shim_sandboxed(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    if (!start->shim_path)
        return false;
    struct sandbox_view view = sandbox_view(start->unit, start->shim_path);
    const struct unit_setting *setting = view.hidden_by ? view.hidden_by : view.private_by;
    return setting &&
           remark_say(remark, SETTING_FORMAT " hides %s from the service.", SETTING(setting),
                      start->shim_path) &&
           remark_cure(remark, INSTALL_CURE);
}

bool check_shim_not_executable(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    const struct unit_setting *setting =
        start->shim_path ? sandbox_view(start->unit, start->shim_path).not_executable_by : NULL;
    if (!setting)
        return false;
    g_autofree char *path = unit_quote(start->shim_path);
    remark->drop_in_line = g_strconcat("ExecPaths=", path, NULL);
    return remark_say(remark, SETTING_FORMAT " keeps the service from loading %s.",
                      SETTING(setting), start->shim_path);
}

bool check_preload_unset(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct unit_setting *setting = diagnosis->start->unit_environment.preload_unset_by;
    return setting && remark_say(remark, SETTING_FORMAT " removes LD_PRELOAD.", SETTING(setting)) &&
           remark_cure(remark, "Take LD_PRELOAD out of that line.");
}

bool check_environment_file(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    const char *file =
        unit_environment_file(&start->unit_environment, (char *[]){"LD_PRELOAD=", NULL});
    if (!file || start->is_preloaded || !start->shim_path)
        return false;
    g_autofree char *preload = recipe_preload(start);
    return remark_say(remark, "%s sets LD_PRELOAD, and that overrides Environment= in any drop-in.",
                      file) &&
           remark_cure(remark, "In that file, set LD_PRELOAD=%s", preload);
}

bool check_line_ignored(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct start *start = diagnosis->start;
    for (guint i = 0; start->unit && i < start->unit->ignored->len; i++) {
        const struct unit_setting *line = start->unit->ignored->pdata[i];
        g_autofree char *shown = arguments_mask_text(line->value);
        if (g_regex_match_simple("LD_PRELOAD|MALLTRACE_|lib(malltrace|[a-z]{2}malloc)", line->value,
                                 G_REGEX_RAW, 0))
            return remark_say(remark, "systemd ignores '%s' (%s): %s.", shown, line->place,
                              line->key);
    }
    return start->unit_environment.unread &&
           remark_say(remark, "An environment file was not checked: %s.",
                      start->unit_environment.unread);
}

bool check_call_filter(const struct diagnosis *diagnosis, struct remark *remark)
{
    // Under a filter, the shim does without mincore and process_vm_writev.
    static const char *const calls[] = {
        "brk",         "clock_gettime", "close",          "execve",
        "fchmod",      "fcntl",         "fstat",          "fstatfs",
        "ftruncate",   "futex",         "getcwd",         "getdents64",
        "geteuid",     "getpid",        "getppid",        "getrlimit",
        "getrusage",   "gettid",        "madvise",        "mmap",
        "mprotect",    "munmap",        "mremap",         "statfs",
        "nanosleep",   "newfstatat",    "openat",         "prctl",
        "pread64",     "readlinkat",    "rt_sigprocmask", "rt_sigtimedwait",
        "sched_yield", "tgkill",        "unlinkat",       "write"};
    g_autoptr(GError) error = NULL;
    struct call_filter *filter = call_filter_read(diagnosis->start->unit, &error);
    if (error)
        return remark_say(remark, "SystemCallFilter= could not be checked: %s.", error->message);
    g_autoptr(GString) denied = g_string_new(NULL);
    for (size_t i = 0; filter && i < G_N_ELEMENTS(calls); i++)
        if (!call_filter_allows(filter, calls[i]))
            g_string_append_printf(denied, "%s%s", denied->len ? " " : "", calls[i]);
    call_filter_free(filter);
    if (denied->len == 0)
        return false;
    remark->drop_in_line = g_strconcat("SystemCallFilter=", denied->str, NULL);
    return remark_say(remark,
                      "SystemCallFilter= (%s) denies calls that the shim makes: %s. systemd ends a "
                      "service for such a call, unless SystemCallErrorNumber= is set.",
                      unit_last(diagnosis->start->unit, "SystemCallFilter")->place, denied->str);
}

static uint64_t file_size_limit(const struct start *start)
{
    const struct unit_setting *setting = unit_last(start->unit, "LimitFSIZE");
    g_autofree char *soft =
        setting ? g_strndup(setting->value, strcspn(setting->value, ":")) : NULL;
    struct rlimit limit;
    uint64_t bytes;
    if (start->unit)
        return soft && wire_parse_bytes(soft, &bytes) ? bytes : UINT64_MAX;
    return prlimit(start->process ? start->process->pid : 0, RLIMIT_FSIZE, NULL, &limit) == 0
               ? limit.rlim_cur
               : UINT64_MAX;
}

bool check_file_size_limit(const struct diagnosis *diagnosis, struct remark *remark)
{
    enum { TRACE_BYTES = 128 << 20 };
    uint64_t limit = file_size_limit(diagnosis->start);
    if (limit >= TRACE_BYTES || diagnosis->trace_path)
        return false;
    if (diagnosis->start->unit) {
        remark->drop_in_line = g_strdup_printf("LimitFSIZE=%dM", TRACE_BYTES >> 20);
    } else {
        remark->remedy = REMEDY_BY_HAND;
        remark_cure(remark, "Raise 'ulimit -f'.");
    }
    return remark_say(remark, "Files may be %s at most. A trace is a sparse file of up to %s.",
                      BYTES(limit), BYTES(TRACE_BYTES));
}

static bool runs_on_glibc(const struct start *start)
{
    const char *backend = start_variable(start, "MALLTRACE_BACKEND");
    g_auto(GStrv) preloads = loader_preloads(start->command.environment);
    for (GStrv library = preloads; *library; library++)
        if (allocator_in_library(*library) != &unknown_allocator)
            return false;
    return !binary_linked_allocator(start->program) &&
           (!backend || allocator_by_id(wire_allocator_by_name(backend))->is_libc);
}

bool check_code_locked(const struct diagnosis *diagnosis, struct remark *remark)
{
    const struct unit_setting *setting =
        unit_enabled(diagnosis->start->unit, "MemoryDenyWriteExecute");
    return setting && runs_on_glibc(diagnosis->start) &&
           remark_say(remark,
                      SETTING_FORMAT " keeps the shim from redirecting libc, so the kernel calls "
                                     "that glibc's allocator makes are not observed.",
                      SETTING(setting)) &&
           remark_cure(remark, "To see them, add MemoryDenyWriteExecute=no while you trace.");
}
