// The reader of memory limits, on files written from the kernel's documentation of both versions.
#include "wire/memory_limit.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define ROOT WIRE_CGROUP_ROOT
#define MIB (UINT64_C(1) << 20)
#define MEMINFO                                                                                    \
    "/proc/meminfo", "MemTotal:        8388608 kB\nMemFree:         1048576 kB\nMemAvailable:    " \
                     "4194304 kB\nSwapCached:     7 kB\nSwapTotal:       2097152 kB\nSwapFree:   " \
                     "     1572864 kB\nAnonPages:       3145728 kB\n"

static const char *const *files; // paths and texts in turn
static char directory[WIRE_CGROUP_BYTES];

static long read_listed(const char *path, char *text, size_t room)
{
    for (const char *const *file = files; *file; file += 2)
        if (strcmp(file[0], path) == 0)
            return stpncpy(text, file[1], room) - text;
    return -1;
}

static struct wire_file_reader reader = {.read = read_listed};

static struct wire_memory_limit limit_among(const char *const *listed)
{
    struct wire_memory_limit limit;
    files = listed;
    wire_find_cgroup(&reader, "cgroup", directory);
    assert_true(wire_read_memory_limit(&reader, directory, &limit));
    return limit;
}

#define LIMIT_AMONG(...) limit_among((const char *const[]){__VA_ARGS__, NULL})

static void version_2_takes_the_tightest_ancestor_and_its_own_kills(void **state)
{
    (void)state;
    struct wire_memory_limit limit = LIMIT_AMONG(
        MEMINFO, "cgroup", "0::/a.slice/b.slice/db.service\n",
        ROOT "/a.slice/b.slice/db.service/memory.max", "max\n",
        ROOT "/a.slice/b.slice/db.service/memory.swap.max", "10485760\n",
        ROOT "/a.slice/b.slice/db.service/memory.swap.current", "4194304\n",
        ROOT "/a.slice/b.slice/db.service/memory.events",
        "low 0\nmax 91\noom 3\noom_kill 2\noom_group_kill 7\n", ROOT "/a.slice/b.slice/memory.max",
        "524288000\n", ROOT "/a.slice/b.slice/memory.current", "471859200\n",
        ROOT "/a.slice/b.slice/memory.swap.current", "5242880\n",
        ROOT "/a.slice/b.slice/memory.events", "oom_kill 5\n", ROOT "/a.slice/b.slice/memory.stat",
        "anon 314572800\nfile 150994944\nshmem 46137344\nanon_thp 0\ninactive_anon "
        "1\ninactive_file 73400320\nactive_file 31457280\n",
        ROOT "/a.slice/memory.max", "1073741824\n");
    assert_int_equal(limit.limit_bytes, 500 * MIB);
    assert_int_equal(limit.used_bytes, 450 * MIB);
    assert_int_equal(limit.anon_bytes, 300 * MIB);
    assert_int_equal(limit.cache_bytes, 100 * MIB); // shared memory is none
    assert_int_equal(limit.swap_bytes, 5 * MIB);
    assert_int_equal(limit.swap_room_bytes, 6 * MIB);
    assert_int_equal(limit.oom_kills, 2);
    assert_int_equal(limit.cgroup_length, strlen(ROOT "/a.slice/b.slice"));
}

static void a_container_with_its_own_namespace_is_the_root(void **state)
{
    (void)state;
    struct wire_memory_limit limit =
        LIMIT_AMONG(MEMINFO, "cgroup", "0::/\n", ROOT "/memory.max", "104857600\n");
    assert_string_equal(directory, ROOT);
    assert_int_equal(limit.limit_bytes, 100 * MIB);
}

static void version_1_in_a_container_that_sees_only_the_top_of_its_path(void **state)
{
    (void)state;
    struct wire_memory_limit limit = LIMIT_AMONG(
        MEMINFO, "cgroup", "5:cpu,cpuacct:/x\n4:memory:/docker/f00d\n0::/y\n",
        ROOT "/memory/memory.limit_in_bytes", "9223372036854771712\n",
        ROOT "/memory/memory.usage_in_bytes", "157286400\n", ROOT "/memory/memory.oom_control",
        "oom_kill_disable 1\nunder_oom 0\noom_kill 4\n", ROOT "/memory/memory.stat",
        "rss 1\nhierarchical_memory_limit 209715200\nhierarchical_memsw_limit 262144000\ntotal_rss "
        "104857600\ntotal_rss_huge 9\ntotal_swap 20971520\ntotal_inactive_file "
        "10485760\ntotal_active_file 20971520\n");
    assert_int_equal(limit.limit_bytes, 200 * MIB);
    assert_int_equal(limit.used_bytes, 150 * MIB);
    assert_int_equal(limit.anon_bytes, 100 * MIB);
    assert_int_equal(limit.cache_bytes, 30 * MIB);
    assert_int_equal(limit.swap_room_bytes, 30 * MIB);
    assert_int_equal(limit.oom_kills, 4);
}

static void without_a_tighter_limit_it_is_the_machines(void **state)
{
    (void)state;
    static const char *const lists[] = {"0::/big\n", "0::/../outside\n", "3:cpu:/\n", ""};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        struct wire_memory_limit limit = LIMIT_AMONG(
            MEMINFO, "cgroup", lists[i], ROOT "/big/memory.max", "17179869184\n",
            ROOT "/../outside/memory.max", "4096\n", "/proc/vmstat", "pgfault 9\noom_kill 6\n");
        assert_int_equal(limit.limit_bytes, 8192 * MIB);
        assert_int_equal(limit.used_bytes - limit.cache_bytes, 4096 * MIB);
        assert_int_equal(limit.anon_bytes, 3072 * MIB);
        assert_int_equal(limit.swap_bytes, 512 * MIB);
        assert_int_equal(limit.oom_kills, 6);
        assert_int_equal(limit.cgroup_length, 0);
    }
}

static void with_nothing_to_read_there_is_no_limit(void **state)
{
    (void)state;
    files = (const char *const[]){NULL};
    assert_false(wire_read_memory_limit(&reader, ROOT "/gone", &(struct wire_memory_limit){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_2_takes_the_tightest_ancestor_and_its_own_kills),
        cmocka_unit_test(a_container_with_its_own_namespace_is_the_root),
        cmocka_unit_test(version_1_in_a_container_that_sees_only_the_top_of_its_path),
        cmocka_unit_test(without_a_tighter_limit_it_is_the_machines),
        cmocka_unit_test(with_nothing_to_read_there_is_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
