#include "shim/base/settings.h"

#include "shim/base/identity.h"
#include "shim/base/lookup.h"
#include "shim/base/system.h"
#include "wire/quantity.h"
#include "wire/retention.h"
#include "wire/secrets.h"

#include <stdio.h>

static const char SEPARATORS[] = ",: \t\r\n";

struct settings settings;

// Steps to the next word of a list and returns its length, which is 0 at the end.
static size_t next_word(const char **list, size_t previous_length)
{
    *list += previous_length;
    *list += strspn(*list, SEPARATORS);
    return strcspn(*list, SEPARATORS);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncmp(text, word, length) == 0;
}

// A path in the list stands for its last part.
static bool lists_program(const char *list, const char *name)
{
    for (size_t length = 0; (length = next_word(&list, length));) {
        const char *slash = memrchr(list, '/', length);
        const char *word = slash ? slash + 1 : list;
        if (is_word(word, list + length - word, name))
            return true;
    }
    return false;
}

static void read_without(const char *list)
{
#define X(id, name) #name,
    static const char *const NAMES[] = {FACILITY_TABLE(X)};
#undef X
    for (size_t length = 0; (length = next_word(&list, length));) {
        size_t facility = 0;
        while (facility < FACILITIES && !is_word(list, length, NAMES[facility]))
            facility++;
#define X(id, name) " " #name
        if (facility == FACILITIES)
            system_say("MALLTRACE_WITHOUT: '%.*s' is not one of" FACILITY_TABLE(X), (int)length,
                       list);
        else
            settings.without[facility] = true;
#undef X
    }
}

static bool read_bytes(const struct launch *launch, const char *name, uint64_t *bytes)
{
    const char *value = launch_variable(launch, name);
    if (!value || wire_parse_bytes(value, bytes))
        return value != NULL;
    system_say("%s='%s' is not a size such as 512K or 1M; using the default", name, value);
    return false;
}

static void read_keep(const struct launch *launch)
{
    const char *value = launch_variable(launch, "MALLTRACE_KEEP");
    bool all = value && (!strcmp(value, "all") || !strcmp(value, "All") || !strcmp(value, "ALL"));
    settings.keep_bytes = all ? KEEP_ALL : DEFAULT_KEEP_BYTES;
    settings.keep_is_set = all || read_bytes(launch, "MALLTRACE_KEEP", &settings.keep_bytes);
}

static void read_share(const struct launch *launch)
{
    const char *value = launch_variable(launch, "MALLTRACE_SHARE");
    settings.share_percent = WIRE_DEFAULT_SHARE_PERCENT;
    if (value && !wire_parse_percent(value, &settings.share_percent))
        system_say("MALLTRACE_SHARE='%s' is not a percentage from 1 to 100; using the default",
                   value);
}

static void read_safe_filters(const struct launch *launch)
{
    const char *value = launch_variable(launch, "MALLTRACE_SAFE_FILTERS");
    if (value && !wire_parse_count(value, &settings.safe_filters))
        system_say("MALLTRACE_SAFE_FILTERS='%s' is not a number; ignoring it", value);
}

void settings_read(const struct launch *launch)
{
    const char *value = launch_variable(launch, "MALLTRACE_ONLY");
    settings.selected = !value || lists_program(value, identity.name) ||
                        lists_program(value, file_name_of(identity.executable));
    if (!settings.selected)
        return;

    settings.sample_bytes = 512 * KIB;
    settings.sample_is_fixed = read_bytes(launch, "MALLTRACE_SAMPLE", &settings.sample_bytes);
    read_keep(launch);
    read_share(launch);
    if (wire_keeps_arguments(launch_variable(launch, "MALLTRACE_ARGUMENTS")))
        identity_read_arguments(launch);
    if ((value = launch_variable(launch, "MALLTRACE_FULL")))
        settings.full = strcmp(value, "0") != 0;
    if ((value = launch_variable(launch, "MALLTRACE_WITHOUT")))
        read_without(value);
    read_safe_filters(launch);
    if ((value = launch_variable(launch, "LD_LIBRARY_PATH")) && strlen(value) < PATH_MAX)
        memcpy(settings.library_path, value, strlen(value));
    if ((value = launch_variable(launch, "MALLTRACE_BACKEND")))
        snprintf(settings.backend, sizeof settings.backend, "%s", value);
    if ((value = launch_variable(launch, "MALLTRACE_DIR")))
        launch_absolute_path(launch, value, settings.directory);
    value = launch_variable(launch, "TMPDIR");
    launch_absolute_path(launch, value ? value : "/tmp", settings.temporary_directory);
}

void settings_pin_paths(const struct launch *launch)
{
    static char preload[LAUNCH_ENTRY_BYTES], library[LAUNCH_ENTRY_BYTES],
        directory[LAUNCH_ENTRY_BYTES];
    char path[PATH_MAX];
    launch_absolute_path(launch, lookup_shim()->l_name, settings.shim_path);
    launch_pinned_library(launch, lookup_shim()->l_name, path);
    launch_replace_word(launch, "LD_PRELOAD", lookup_shim()->l_name, path, preload);
    launch_pinned_library(launch, settings.backend, path);
    launch_replace_word(launch, "MALLTRACE_BACKEND", settings.backend, path, library);
    memcpy(settings.backend, path, strlen(path) + 1);
    const char *given = launch_variable(launch, "MALLTRACE_DIR");
    if (given)
        launch_replace_word(launch, "MALLTRACE_DIR", given, settings.directory, directory);
}
