#include "shim/base/launch.h"

#include "shim/base/system.h"

#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>

// The last definition counts, as it does for the loader.
static char **entry_of(const struct launch *launch, const char *name)
{
    char **found = NULL;
    size_t length = strlen(name);
    for (char **entry = launch->envp; *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            found = entry;
    return found;
}

const char *launch_variable(const struct launch *launch, const char *name)
{
    char **entry = getauxval(AT_SECURE) ? NULL : entry_of(launch, name);
    const char *value = entry ? *entry + strlen(name) + 1 : "";
    return value[strspn(value, " \t\r\n")] ? value : NULL;
}

void launch_absolute_path(const struct launch *launch, const char *given, char path[PATH_MAX])
{
    const char *home = launch_variable(launch, "HOME");
    if (given[0] == '~' && (given[1] == '/' || !given[1]) && home) {
        snprintf(path, PATH_MAX, "%s%s", home, given + 1);
        return;
    }
    size_t length = given[0] != '/' && system_call(getcwd, path, PATH_MAX) > 0 ? strlen(path) : 0;
    snprintf(path + length, PATH_MAX - length, "%s%s", length ? "/" : "", given);
}

void launch_pinned_library(const struct launch *launch, const char *given, char path[PATH_MAX])
{
    launch_absolute_path(launch, given, path);
    if (!strchr(given, '/') || strpbrk(path, " :"))
        snprintf(path, PATH_MAX, "%s", given);
}

void launch_replace_word(const struct launch *launch, const char *name, const char *word,
                         const char *path, char entry[LAUNCH_ENTRY_BYTES])
{
    const char *value = launch_variable(launch, name), *at = value ? strstr(value, word) : NULL;
    if (!at || !strcmp(word, path) || (at > value && !strchr(" :", at[-1])))
        return;
    if (snprintf(entry, LAUNCH_ENTRY_BYTES, "%s=%.*s%s%s", name, (int)(at - value), value, path,
                 at + strlen(word)) < LAUNCH_ENTRY_BYTES)
        *entry_of(launch, name) = entry;
}
