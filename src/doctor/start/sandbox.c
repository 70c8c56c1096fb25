#include "doctor/start/sandbox.h"

#include "doctor/start/unit_words.h"

#include <stdlib.h>

// Effects come in opposing pairs. In each pair, the rule with the longest path wins.
enum effect {
    HIDE,
    KEEP_HIDDEN, // nothing undoes HIDE
    MAKE_PRIVATE,
    SHARE,
    PROTECT,
    ALLOW_WRITES,
    FORBID_EXECUTION,
    ALLOW_EXECUTION,
    CREATE,
    EFFECT_PAIRS = CREATE / 2 + 1,
};

#define HOMES "/home /root /run/user"

// Settings that stand for fixed paths. No value means any that is enabled.
static const struct {
    const char *key, *value;
    enum effect effect;
    const char *paths;
} SWITCHES[] = {
    {"DynamicUser", NULL, PROTECT, "/"},
    {"DynamicUser", NULL, ALLOW_WRITES, "/dev /proc /sys"},
    {"DynamicUser", NULL, MAKE_PRIVATE, "/tmp /var/tmp"},
    {"ProtectSystem", NULL, PROTECT, "/usr /boot /efi"},
    {"ProtectSystem", "full", PROTECT, "/etc"},
    {"ProtectSystem", "strict", PROTECT, "/"},
    {"ProtectSystem", "strict", ALLOW_WRITES, "/dev /proc /sys " HOMES},
    {"ProtectHome", "read-only", PROTECT, HOMES},
    {"ProtectHome", "tmpfs", MAKE_PRIVATE, HOMES},
    {"PrivateTmp", NULL, MAKE_PRIVATE, "/tmp /var/tmp"},
};

// Settings that list paths, with the specifier of the directory that those are relative to.
static const struct {
    const char *key;
    enum effect effect;
    const char *base;
} LISTS[] = {
    {"InaccessiblePaths", HIDE, ""},
    {"TemporaryFileSystem", MAKE_PRIVATE, ""},
    {"ReadOnlyPaths", PROTECT, ""},
    {"ReadWritePaths", ALLOW_WRITES, ""},
    {"NoExecPaths", FORBID_EXECUTION, ""},
    {"ExecPaths", ALLOW_EXECUTION, ""},
    {"BindPaths", SHARE, ""},
    {"BindPaths", ALLOW_WRITES, ""},
    {"BindReadOnlyPaths", SHARE, ""},
    {"BindReadOnlyPaths", PROTECT, ""},
    {"RuntimeDirectory", CREATE, "%t/"},
    {"StateDirectory", CREATE, "%S/"},
    {"CacheDirectory", CREATE, "%C/"},
    {"LogsDirectory", CREATE, "%L/"},
};

struct contest {
    const char *path;
    struct {
        size_t length;
        const struct unit_setting *imposed_by;
    } winners[EFFECT_PAIRS];
};

// The end of the path need not exist.
static char *resolve(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    char *real = realpath(absolute, NULL);
    if (real)
        return real;
    g_autofree char *parent = g_path_get_dirname(absolute);
    g_autofree char *real_parent = resolve(parent);
    return g_build_filename(real_parent, strrchr(absolute, '/'), NULL);
}

// The length of the resolved directory if the path is within it, or else 0.
static size_t depth_within(const char *path, const char *directory)
{
    g_autofree char *inner = resolve(path);
    g_autofree char *outer = resolve(directory);
    size_t length = strlen(outer);
    bool is_within = g_str_has_prefix(inner, outer) && (length == 1 || strchr("/", inner[length]));
    return is_within ? length : 0;
}

bool path_is_within(const char *path, const char *directory)
{
    return depth_within(path, directory) > 0;
}

static void enter(struct contest *contest, const char *directory, enum effect effect,
                  const struct unit_setting *setting)
{
    size_t length = directory[0] == '/' ? depth_within(contest->path, directory) : 0;
    if (length == 0 || length < contest->winners[effect / 2].length)
        return;
    contest->winners[effect / 2].length = length;
    contest->winners[effect / 2].imposed_by = effect % 2 == 0 ? setting : NULL;
    if (effect == CREATE) {
        enter(contest, directory, SHARE, setting);
        enter(contest, directory, ALLOW_WRITES, setting);
    }
}

static void enter_each(struct contest *contest, const char *paths, enum effect effect,
                       const struct unit_setting *setting)
{
    g_auto(GStrv) directories = g_strsplit(paths, " ", -1);
    for (GStrv directory = directories; *directory; directory++)
        enter(contest, *directory, effect, setting);
}

static void enter_switches(struct contest *contest, const struct unit *unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SWITCHES); i++) {
        const struct unit_setting *setting = unit_enabled(unit, SWITCHES[i].key);
        if (setting && (!SWITCHES[i].value || g_str_equal(setting->value, SWITCHES[i].value)))
            enter_each(contest, SWITCHES[i].paths, SWITCHES[i].effect, setting);
    }
    const struct unit_setting *home = unit_enabled(unit, "ProtectHome");
    if (home && !g_str_equal(home->value, "read-only") && !g_str_equal(home->value, "tmpfs"))
        enter_each(contest, HOMES, HIDE, home);
}

// A word is [-+]PATH[:OPTIONS], or for a bind mount SOURCE[:PATH[:OPTIONS]].
static char *listed_path(const struct unit *unit, const char *word, const char *key,
                         const char *base)
{
    g_auto(GStrv) parts = g_strsplit(word + (*base ? 0 : strspn(word, "-+")), ":", 3);
    g_autofree char *directory = unit_expand(unit, base);
    bool is_moved = parts[0] && parts[1] && g_str_has_prefix(key, "Bind");
    return g_strconcat(directory, parts[is_moved], NULL);
}

static void enter_lists(struct contest *contest, const struct unit *unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(LISTS); i++) {
        g_autoptr(GPtrArray) settings = unit_list(unit, LISTS[i].key);
        for (guint j = 0; j < settings->len; j++) {
            const struct unit_setting *setting = settings->pdata[j];
            g_auto(GStrv) words = unit_words(unit, setting->value);
            for (GStrv word = words; *word; word++) {
                g_autofree char *path = listed_path(unit, *word, LISTS[i].key, LISTS[i].base);
                enter(contest, path, LISTS[i].effect, setting);
            }
        }
    }
}

struct sandbox_view sandbox_view(const struct unit *unit, const char *path)
{
    struct contest contest = {.path = path};
    enter_switches(&contest, unit);
    enter_lists(&contest, unit);
    return (struct sandbox_view){
        .hidden_by = contest.winners[HIDE / 2].imposed_by,
        .private_by = contest.winners[MAKE_PRIVATE / 2].imposed_by,
        .read_only_by = contest.winners[PROTECT / 2].imposed_by,
        .not_executable_by = contest.winners[FORBID_EXECUTION / 2].imposed_by,
        .created_by = contest.winners[CREATE / 2].imposed_by,
    };
}
