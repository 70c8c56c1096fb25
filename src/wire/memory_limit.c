#include "wire/memory_limit.h"

#include "wire/less.h"

#include <string.h>

// Version 1 says "no limit" with a number a little under 2^63.
static const uint64_t UNLIMITED = UINT64_C(1) << 62;

struct cgroup {
    const char *path;
    size_t length; // less than the whole, for an ancestor
};

// The text begins with a newline, so that every key has one before it.
static bool load(struct wire_file_reader *reader, struct cgroup cgroup, const char *file)
{
    memcpy(reader->path, cgroup.path, cgroup.length);
    memcpy(reader->path + cgroup.length, file, strlen(file) + 1);
    long length = reader->read(reader->path, reader->text + 1, sizeof reader->text - 2);
    reader->text[0] = '\n';
    reader->text[length > 0 ? length + 1 : 1] = '\0';
    return length > 0;
}

static bool load_file(struct wire_file_reader *reader, const char *path)
{
    return load(reader, (struct cgroup){"", 0}, path);
}

// The number after a key of the loaded text. "max" is no number.
static uint64_t number_or(const struct wire_file_reader *reader, const char *key, uint64_t absent)
{
    const char *text = strstr(reader->text, key);
    text = text ? text + strlen(key) : "";
    text += strspn(text, " ");
    uint64_t value = 0;
    size_t digits = strspn(text, "0123456789");
    for (size_t i = 0; i < digits; i++)
        value = value * 10 + (uint64_t)(text[i] - '0');
    return digits ? value : absent;
}

static uint64_t number(const struct wire_file_reader *reader, const char *key)
{
    return number_or(reader, key, 0);
}

static uint64_t file_or(struct wire_file_reader *reader, struct cgroup cgroup, const char *file,
                        uint64_t absent)
{
    load(reader, cgroup, file);
    return number_or(reader, "\n", absent);
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

// Its length is 0 above the root.
static struct cgroup parent_of(struct cgroup cgroup)
{
    const char *slash = memrchr(cgroup.path, '/', cgroup.length);
    size_t length = slash ? (size_t)(slash - cgroup.path) : 0;
    return (struct cgroup){cgroup.path, length >= strlen(WIRE_CGROUP_ROOT) ? length : 0};
}

void wire_find_cgroup(struct wire_file_reader *reader, const char *list,
                      char directory[WIRE_CGROUP_BYTES])
{
    // Where both versions are mounted, the memory controller belongs to version 1 if it is there.
    static const char *const KEYS[][2] = {{":memory:", WIRE_CGROUP_ROOT "/memory"},
                                          {"\n0::", WIRE_CGROUP_ROOT}};
    load_file(reader, list);
    const char *const *key = KEYS[!strstr(reader->text, KEYS[0][0])];
    const char *path = strstr(reader->text, key[0]);
    path = path ? path + strlen(key[0]) : "";
    size_t root = strlen(key[1]), length = strcspn(path, "\n");
    directory[0] = '\0';
    if (path[0] != '/' || strncmp(path, "/..", 3) == 0 || root + length >= WIRE_CGROUP_BYTES)
        return;
    memcpy(directory, key[1], root);
    memcpy(directory + root, path, length);
    directory[length > 1 ? root + length : root] = '\0';
}

static void read_machine(struct wire_file_reader *reader, struct wire_memory_limit *limit)
{
    enum { KIB = 1024 };
    load_file(reader, "/proc/meminfo");
    uint64_t total = number(reader, "\nMemTotal:") * KIB,
             unused = number(reader, "\nMemFree:") * KIB;
    uint64_t swap_room = number(reader, "\nSwapFree:") * KIB;
    *limit = (struct wire_memory_limit){
        .limit_bytes = total ? total : UNLIMITED,
        .used_bytes = wire_less(total, unused),
        .anon_bytes = number(reader, "\nAnonPages:") * KIB,
        .cache_bytes = wire_less(number(reader, "\nMemAvailable:") * KIB, unused),
        .swap_bytes = wire_less(number(reader, "\nSwapTotal:") * KIB, swap_room),
        .swap_room_bytes = swap_room,
    };
}

// Of two equal limits the outer one is met first. A container may see only the top of its path.
static struct cgroup find_tightest(struct wire_file_reader *reader, struct cgroup cgroup,
                                   struct wire_memory_limit *limit)
{
    struct cgroup tightest = {cgroup.path, 0};
    uint64_t machine_bytes = limit->limit_bytes, swap_room = limit->swap_room_bytes;
    for (; cgroup.length; cgroup = parent_of(cgroup)) {
        // Version 1 gives the least of a cgroup's own limit and its ancestors', even hidden ones.
        bool is_inherited =
            load(reader, cgroup, "/memory.limit_in_bytes") && load(reader, cgroup, "/memory.stat");
        uint64_t bytes = is_inherited ? number_or(reader, "\nhierarchical_memory_limit ", UNLIMITED)
                                      : file_or(reader, cgroup, "/memory.max", UNLIMITED);
        if (bytes < machine_bytes && bytes <= limit->limit_bytes) {
            limit->limit_bytes = bytes;
            tightest = cgroup;
        } else if (is_inherited) {
            break;
        }
        if (swap_room && !is_inherited)
            swap_room =
                least(swap_room, wire_less(file_or(reader, cgroup, "/memory.swap.max", UNLIMITED),
                                           file_or(reader, cgroup, "/memory.swap.current", 0)));
    }
    limit->swap_room_bytes = swap_room;
    return tightest;
}

static void read_cgroup(struct wire_file_reader *reader, struct cgroup cgroup,
                        struct wire_memory_limit *limit)
{
    load(reader, cgroup, "/memory.stat");
    if (strstr(reader->text, "\ntotal_rss ")) {
        uint64_t with_swap = number_or(reader, "\nhierarchical_memsw_limit ", UNLIMITED);
        limit->anon_bytes = number(reader, "\ntotal_rss ");
        limit->cache_bytes =
            number(reader, "\ntotal_active_file ") + number(reader, "\ntotal_inactive_file ");
        limit->swap_bytes = number(reader, "\ntotal_swap ");
        limit->swap_room_bytes = least(
            limit->swap_room_bytes, wire_less(with_swap, limit->limit_bytes + limit->swap_bytes));
        limit->used_bytes = file_or(reader, cgroup, "/memory.usage_in_bytes", 0);
    } else {
        limit->anon_bytes = number(reader, "\nanon ");
        limit->cache_bytes = number(reader, "\nactive_file ") + number(reader, "\ninactive_file ");
        limit->swap_bytes = file_or(reader, cgroup, "/memory.swap.current", 0);
        limit->used_bytes = file_or(reader, cgroup, "/memory.current", 0);
    }
}

static bool read_kills(struct wire_file_reader *reader, struct cgroup cgroup, uint64_t *kills)
{
    bool is_there =
        load(reader, cgroup, "/memory.events") || load(reader, cgroup, "/memory.oom_control");
    *kills = number(reader, "\noom_kill ");
    return is_there;
}

bool wire_read_oom_kills(struct wire_file_reader *reader, const char *directory, uint64_t *kills)
{
    return read_kills(reader, (struct cgroup){directory, strnlen(directory, WIRE_CGROUP_BYTES)},
                      kills);
}

bool wire_read_memory_limit(struct wire_file_reader *reader, const char *directory,
                            struct wire_memory_limit *limit)
{
    struct cgroup own = {directory, strnlen(directory, WIRE_CGROUP_BYTES)};
    read_machine(reader, limit);
    struct cgroup tightest = find_tightest(reader, own, limit);
    limit->cgroup_length = tightest.length;
    if (tightest.length)
        read_cgroup(reader, tightest, limit);
    while (own.length && !read_kills(reader, own, &limit->oom_kills))
        own = parent_of(own);
    if (!own.length && load_file(reader, "/proc/vmstat"))
        limit->oom_kills = number(reader, "\noom_kill ");
    return limit->limit_bytes < UNLIMITED;
}
