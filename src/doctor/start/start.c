#include "doctor/start/start.h"

#include "collect/launch.h"
#include "doctor/start/unit_words.h"
#include "proc/loader.h"
#include "proc/malloc_library.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const SERVERS[] = {"mariadbd", "mysqld", "mysqld-debug", NULL};
static const char *const SAFE_SCRIPTS[] = {"mariadbd-safe", "mysqld_safe", NULL};

const char *start_variable(const struct start *start, const char *name)
{
    const char *value = g_environ_getenv(start->command.environment, name);
    return value && *value ? value : NULL;
}

static void find_shim(struct start *start)
{
    g_auto(GStrv) preloads = loader_preloads(start->command.environment);
    for (GStrv library = preloads; *library && !start->shim_entry; library++)
        if (loader_is_shim(*library))
            start->shim_entry = g_strdup(*library);
    start->is_preloaded = start->shim_entry != NULL;
    if (!start->shim_entry)
        start->shim_entry = launch_find_shim(NULL);
    if (start->shim_entry)
        start->shim_path = loader_find(start->shim_entry, start->command.environment, start->root);
    g_autofree char *path =
        start->shim_path ? g_strconcat(start->root, start->shim_path, NULL) : NULL;
    start->shim = path ? binary_inspect(path, NULL) : NULL;
}

// The script looks for its server in the prefix that it is installed in.
static char *server_of(const char *script)
{
    static const char *const directories[] = {"../bin", "../libexec", "../sbin"};
    g_autofree char *real = realpath(script, NULL);
    g_autofree char *home = g_path_get_dirname(real ? real : script);
    for (const char *const *server = SERVERS; *server; server++)
        for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
            g_autofree char *path = g_build_filename(home, directories[i], *server, NULL);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return g_canonicalize_filename(path, NULL);
        }
    return NULL;
}

static GStrv read_safe_directories(const char *script)
{
    static const char assignment[] = "malloc_dirs=\"";
    g_autofree char *text = NULL;
    const char *found =
        g_file_get_contents(script, &text, NULL, NULL) ? strstr(text, assignment) : NULL;
    if (!found)
        return NULL;
    found += strlen(assignment);
    g_autofree char *list = g_strndup(found, strcspn(found, "\""));
    return g_strsplit(list, " ", -1);
}

static void follow_safe_script(struct start *start)
{
    g_autofree char *server = server_of(start->command.script);
    struct binary *program = server ? binary_inspect(server, NULL) : NULL;
    start->uses_safe_script = start->command.is_wrapped = true;
    start->safe_directories = read_safe_directories(start->command.script);
    if (!program)
        return;
    binary_free(start->command.program);
    start->command.program = program;
    g_clear_pointer(&start->command.script, g_free);
    g_free(start->name);
    start->name = g_path_get_basename(server);
}

static void take_command(struct start *start)
{
    start->name = g_path_get_basename(start->command.words[0]);
    if (start->command.script && g_strv_contains(SAFE_SCRIPTS, start->name))
        follow_safe_script(start);
    start->program = start->command.program;
}

static struct start *complete(struct start *start)
{
    const struct command *command = &start->command;
    if (!start->process)
        take_command(start);
    if ((start->uses_safe_script || g_strv_contains(SERVERS, start->name)) && !*start->root)
        start->options = option_files_read(command->words, command->environment);
    find_shim(start);
    return start;
}

static struct start *new_start(void)
{
    struct start *start = g_new0(struct start, 1);
    start->root = "";
    return start;
}

struct start *start_of_command(char **words, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    struct start *start = new_start();
    start->typed = g_strdupv(words);
    if (command_follow(&start->command, words, environment, account_of(geteuid()), error))
        return complete(start);
    start_free(start);
    return NULL;
}

static bool follow_unit(struct start *start, GError **error)
{
    const struct unit *unit = start->unit;
    const struct unit_setting *line = unit_last(unit, "ExecStart");
    g_auto(GStrv) words = line ? unit_words(unit, line->value) : NULL;
    if (!words || !words[0]) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%s has no ExecStart= under [Service] that systemd could run", unit->name);
        return false;
    }
    size_t marks = strspn(words[0], "@-:+!");
    bool is_privileged = strcspn(words[0], "+!") < marks;
    memmove(words[0], words[0] + marks, strlen(words[0] + marks) + 1);

    const struct unit_setting *user = is_privileged ? NULL : unit_last(unit, "User");
    g_autofree char *user_name = user ? unit_expand(unit, user->value) : NULL;
    struct account account = user_name ? account_named(user_name)
                             : unit_enabled(unit, "DynamicUser")
                                 ? account_named("(dynamic)")
                                 : account_of(unit->of_user ? geteuid() : 0);
    g_auto(GStrv) environment = g_strdupv(start->unit_environment.variables);
    const struct passwd *entry = user || unit->of_user ? getpwuid(account.uid) : NULL;
    if (entry)
        environment = g_environ_setenv(environment, "HOME", entry->pw_dir, FALSE);
    return command_follow(&start->command, words, environment, account, error);
}

static struct start *read_unit(const char *name, bool of_user, GError **error)
{
    struct start *start = new_start();
    start->unit = unit_load(name, of_user, error);
    if (start->unit)
        unit_environment_read(start->unit, &start->unit_environment);
    if (start->unit && follow_unit(start, error))
        return start;
    start_free(start);
    return NULL;
}

struct start *start_of_unit(const char *name, bool of_user, GError **error)
{
    struct start *start = read_unit(name, of_user, error);
    return start ? complete(start) : NULL;
}

// A job of cron or a command of an ssh session is in a service's cgroup too.
static bool is_started_by(const struct process *process, const struct command *command)
{
    g_autofree char *program = realpath(command->program->path, NULL);
    return command->script || process->status.parent_pid == 1 ||
           g_strcmp0(program, process->program->path) == 0;
}

static void follow_parent(struct start *start, pid_t parent_pid)
{
    struct proc_status status;
    if (!proc_read_status(parent_pid, &status, NULL) || !g_strv_contains(SAFE_SCRIPTS, status.name))
        return;
    struct process *parent = process_inspect(parent_pid, PROC_MAPS, NULL);
    start->uses_safe_script = true;
    if (parent && g_strv_length(parent->arguments) > 1)
        start->safe_directories = read_safe_directories(parent->arguments[1]);
    process_free(parent);
}

// The kernel keeps the first 15 bytes of the name that a program was started by.
static char *name_of(const struct process *process)
{
    for (GStrv word = process->arguments; *word; word++) {
        g_autofree char *name = g_path_get_basename(*word);
        if (strlen(process->status.name) == 15 && g_str_has_prefix(name, process->status.name))
            return g_strndup(name, strcspn(name, " "));
    }
    return g_strdup(process->status.name);
}

static void take_present_run(struct start *start, const struct process *process)
{
    struct command *command = &start->command;
    start->process = process;
    start->name = name_of(process);
    command->is_wrapped |= command->script != NULL;
    binary_free(command->program);
    command->program = NULL;
    g_clear_pointer(&command->script, g_free);
    g_strfreev(command->words);
    command->words = g_strdupv(process->arguments);
    start->program = process->program;
    follow_parent(start, process->status.parent_pid);
}

// Where a program's title has overwritten its variables, its mappings still show a preloaded
// allocator, which the next start must not lose.
static GStrv present_environment(const struct process *process)
{
    GStrv environment = g_strdupv(process->environment);
    const struct process_module *preloaded = malloc_library_of_lost_preload(process);
    return preloaded ? g_environ_setenv(environment, "LD_PRELOAD", preloaded->path, FALSE)
                     : environment;
}

struct start *start_of_process(const struct process *process)
{
    struct start *start =
        process->unit_name ? read_unit(process->unit_name, process->unit_is_of_user, NULL) : NULL;
    if (!start || !is_started_by(process, &start->command)) {
        start_free(start);
        start = new_start();
        start->root = process->root;
        start->command.environment = present_environment(process);
        start->command.account = account_of(process->status.uid);
    }
    take_present_run(start, process);
    return complete(start);
}

void start_free(struct start *start)
{
    if (!start)
        return;
    command_clear(&start->command);
    g_free(start->name);
    g_strfreev(start->typed);
    unit_free(start->unit);
    unit_environment_clear(&start->unit_environment);
    option_files_free(start->options);
    g_strfreev(start->safe_directories);
    g_free(start->shim_entry);
    g_free(start->shim_path);
    binary_free(start->shim);
    g_free(start);
}
