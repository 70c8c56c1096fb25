#include "doctor/trace_directory.h"

#include "doctor/start/sandbox.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

char *trace_directory_objection(const struct start *start, const char *directory)
{
    const struct account *account = &start->command.account;
    g_autofree char *path = g_strconcat(start->root, directory, NULL);
    g_autofree char *barrier = account_barred_by(account, start->root, directory, W_OK | X_OK);
    struct statvfs mount;
    if (sandbox_view(start->unit, directory).created_by)
        return NULL;
    if (barrier)
        return g_strdup_printf("the mode of %s shuts out the user %s", barrier, account->name);
    if (statvfs(path, &mount) != 0)
        return errno == EACCES ? NULL : g_strdup("it does not exist, and the shim creates none");
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return g_strdup("it is not a directory");
    return mount.f_flag & ST_RDONLY ? g_strdup("its file system is read-only") : NULL;
}

static bool is_usable(const struct start *start, const char *directory)
{
    struct sandbox_view view = sandbox_view(start->unit, directory);
    g_autofree char *objection = trace_directory_objection(start, directory);
    return !objection && !view.hidden_by && (view.private_by || !view.read_only_by);
}

char *trace_directory(const struct start *start)
{
    const char *chosen = start_variable(start, "MALLTRACE_DIR");
    const char *defaults[] = {"/dev/shm", start_variable(start, "TMPDIR"), "/tmp"};
    for (size_t i = 0; !chosen && i < G_N_ELEMENTS(defaults); i++)
        if (defaults[i] && is_usable(start, defaults[i]))
            chosen = defaults[i];
    if (!chosen)
        return g_strdup(defaults[0]);
    const char *home = start_variable(start, "HOME");
    if (home && chosen[0] == '~' && strchr("/", chosen[1]))
        return g_strconcat(home, chosen + 1, NULL);
    if (start->typed || g_path_is_absolute(chosen))
        return g_canonicalize_filename(chosen, NULL);
    const struct unit_setting *working = unit_last(start->unit, "WorkingDirectory");
    g_autofree char *link = start->unit ? NULL : proc_path(start->process->pid, "cwd");
    g_autofree char *present = link ? g_file_read_link(link, NULL) : NULL;
    return g_build_filename("/", working ? working->value : present ? present : "", chosen, NULL);
}
