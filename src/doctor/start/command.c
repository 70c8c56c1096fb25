#include "doctor/start/command.h"

enum { MOST_STEPS = 12 };

static const char *const WRAPPERS[] = {"env",     "sudo",    "nohup",   "nice",   "ionice", "chrt",
                                       "taskset", "numactl", "timeout", "setsid", "stdbuf", NULL};
static const char *const SHELLS[] = {"sh", "dash", "bash", NULL};

char *command_find(const char *name, char **environment)
{
    if (strchr(name, '/'))
        return g_file_test(name, G_FILE_TEST_EXISTS) ? g_strdup(name) : NULL;
    const char *path = g_environ_getenv(environment, "PATH");
    g_autofree char *all =
        g_strconcat(path ? path : "/usr/bin:/bin", ":/usr/local/sbin:/usr/sbin:/sbin", NULL);
    g_auto(GStrv) directories = g_strsplit(all, ":", -1);
    for (GStrv directory = directories; *directory; directory++) {
        g_autofree char *file = g_build_filename(**directory ? *directory : ".", name, NULL);
        if (g_file_test(file, G_FILE_TEST_IS_REGULAR) &&
            g_file_test(file, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&file);
    }
    return NULL;
}

static void name_dropper(struct command *command, const char *dropper)
{
    g_free(command->preload_dropper);
    command->preload_dropper = g_strdup(dropper);
    g_clear_pointer(&command->after_dropper, g_strfreev);
}

static void assign(struct command *command, const char *assignment)
{
    g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
    command->environment = g_environ_setenv(command->environment, parts[0], parts[1], TRUE);
    if (g_str_equal(parts[0], "LD_PRELOAD"))
        name_dropper(command, strstr(parts[1], "libmalltrace.so") ? NULL : assignment);
}

static bool is_assignment(const char *word)
{
    return g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*=", word, G_REGEX_RAW, 0);
}

static void drop_preload(struct command *command, const char *wrapper)
{
    command->environment = g_environ_unsetenv(command->environment, "LD_PRELOAD");
    name_dropper(command, wrapper);
}

// A wrapper's own arguments end at the first word that names a program.
static GStrv unwrap(struct command *command, const char *wrapper)
{
    bool is_sudo = g_str_equal(wrapper, "sudo");
    if (is_sudo) {
        drop_preload(command, wrapper);
        command->account = account_of(0);
    }
    for (GStrv word = command->words + 1; *word; word++) {
        g_autofree char *program = command_find(*word, command->environment);
        if (is_assignment(*word)) {
            assign(command, *word);
        } else if (g_str_equal(wrapper, "env") && g_str_equal(*word, "-i")) {
            drop_preload(command, "env -i");
        } else if (g_str_equal(*word, "-u") && word[1]) {
            if (is_sudo)
                command->account = account_named(word[1]);
            else if (g_str_equal(word[1], "LD_PRELOAD"))
                drop_preload(command, "env -u");
            word++;
        } else if (**word != '-' && program) {
            if (command->preload_dropper && !command->after_dropper)
                command->after_dropper = g_strdupv(word);
            return g_strdupv(word);
        }
    }
    return NULL;
}

// What `sh -c` ends by running: the last exec, or the whole text if that is one simple command.
static GStrv last_command_of(const char *text)
{
    g_auto(GStrv) parts = g_regex_split_simple("(?:^|[;&|\\s])exec\\s", text, G_REGEX_RAW, 0);
    guint count = g_strv_length(parts);
    if (count == 0 || (count == 1 && strpbrk(text, ";&|`(\n")))
        return NULL;
    g_autofree char *wrapped = g_strconcat("env ", parts[count - 1], NULL);
    GStrv words = NULL;
    return g_shell_parse_argv(wrapped, NULL, &words, NULL) ? words : NULL;
}

static GStrv interpreter_of(struct command *command)
{
    const struct binary *script = command->program;
    g_autofree char *line = g_strjoin(" ", script->interpreter, script->interpreter_argument, NULL);
    if (!command->script)
        command->script = g_strdup(script->path);
    return g_strsplit(line, " ", -1);
}

// The command that the present one goes on to run, or NULL.
static GStrv next_words(struct command *command)
{
    g_autofree char *name = g_path_get_basename(command->words[0]);
    if (command->program->kind == BINARY_SCRIPT)
        return *command->program->interpreter ? interpreter_of(command) : NULL;
    if (g_strv_contains(WRAPPERS, name))
        return unwrap(command, name);
    for (GStrv word = command->words + 1; g_strv_contains(SHELLS, name) && *word && **word == '-';
         word++)
        if (g_str_has_suffix(*word, "c") && word[1])
            return last_command_of(word[1]);
    return NULL;
}

// A word that is $NAME or ${NAME} stands for that variable's words, to systemd and to a shell.
static GStrv expand_variables(GStrv words, char **environment)
{
    GPtrArray *expanded = g_ptr_array_new();
    for (; *words; words++) {
        g_autofree char *name = g_strstrip(g_strdelimit(g_strdup(*words), "${}", ' '));
        const char *value = g_environ_getenv(environment, name);
        g_auto(GStrv) parts = NULL;
        if (**words != '$' || (!value && expanded->len == 0))
            g_ptr_array_add(expanded, g_strdup(*words));
        else if (value && g_shell_parse_argv(value, NULL, &parts, NULL))
            for (GStrv part = parts; *part; part++)
                g_ptr_array_add(expanded, g_strdup(*part));
    }
    g_ptr_array_add(expanded, NULL);
    return (GStrv)g_ptr_array_free(expanded, FALSE);
}

static bool step_to(struct command *command, GStrv words, GError **error)
{
    g_strfreev(command->words);
    command->words = expand_variables(words, command->environment);
    const char *name = command->words[0] ? command->words[0] : "";
    g_autofree char *path = command_find(name, command->environment);
    if (!path && command->script)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%s names the interpreter '%s', which does not exist", command->script, name);
    else if (!path)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "there is no program '%s'", name);
    binary_free(command->program);
    command->program = path ? binary_inspect(path, error) : NULL;
    return command->program != NULL;
}

bool command_follow(struct command *command, char **words, char **environment,
                    struct account account, GError **error)
{
    *command = (struct command){.environment = g_strdupv(environment), .account = account};
    g_auto(GStrv) next = g_strdupv(words);
    g_auto(GStrv) script_words = NULL;
    for (int step = 0; next && step < MOST_STEPS; step++) {
        if (!step_to(command, next, error))
            return false;
        if (command->program->kind == BINARY_SCRIPT && !script_words)
            script_words = g_strdupv(command->words);
        command->is_wrapped = step > 0;
        g_strfreev(next);
        next = next_words(command);
    }
    if (script_words) {
        g_strfreev(command->words);
        command->words = g_steal_pointer(&script_words);
    }
    return true;
}

void command_clear(struct command *command)
{
    g_strfreev(command->words);
    g_strfreev(command->environment);
    binary_free(command->program);
    g_free(command->script);
    name_dropper(command, NULL);
    *command = (struct command){0};
}
