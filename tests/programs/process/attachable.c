// A process to attach to, which does as it is told on stdin, like collect/puppet.c.
// build: -ldl
#include "awkward/filter.h"

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <poll.h>
#include <stdarg.h>

enum { BLOCK_BYTES = 1000, MOST_BLOCKS = 1 << 20 };

#ifdef LIBRARY

void *plugin_make(void)
{
    return filled_block(1, BLOCK_BYTES);
}

void plugin_drop(void *block)
{
    check_and_free(block, 1, BLOCK_BYTES);
}

#else

static void *blocks[MOST_BLOCKS];
static int count, stopping;

// Pointers as programs keep them: one that the loader fills in, and one that is copied later.
static void *(*volatile linked_malloc)(size_t) = malloc;
static void *(*copied_malloc)(size_t);

// Unlike dprintf, it allocates nothing.
__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    MUST(write(STDOUT_FILENO, line, length) == length);
}

__attribute__((noinline)) static void keep_blocks(long more)
{
    while (more--)
        blocks[count++] = memset(linked_malloc(BLOCK_BYTES), 1, BLOCK_BYTES);
}

static void drop_blocks(long fewer)
{
    while (fewer--)
        check_and_free(blocks[--count], 1, BLOCK_BYTES);
}

// Like a cache, whose oldest blocks make room for new ones.
static void replace_blocks(long how_many)
{
    for (long i = 0; i < how_many; i++) {
        check_and_free(blocks[i % count], 1, BLOCK_BYTES);
        blocks[i % count] = filled_block(1, BLOCK_BYTES);
    }
}

// Like an idle worker, so that the main thread is not the only one to borrow.
static void *rest(void *unused)
{
    for (;;)
        poll(NULL, 0, -1);
    return unused;
}

__attribute__((noinline)) static void forget_a_request(void)
{
    MUST(memset(malloc(16 * KIB), 1, 16 * KIB));
}

static void *leak(void *unused)
{
    for (int i = 0; i < 40000; i++) {
        forget_a_request();
        usleep(2000);
    }
    return unused;
}

static void *map_and_touch(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(pages != MAP_FAILED && madvise(pages, bytes, MADV_NOHUGEPAGE) == 0);
    return memset(pages, 1, bytes);
}

static void *grow_and_map(void *unused)
{
    while (!LOAD(stopping)) {
        char *block = filled_block(2, 100);
        for (size_t bytes = 200; bytes < MIB; bytes *= 3)
            MUST((block = realloc(block, bytes)) && is_filled(block, 2, 100));
        free(block);
        char *pages = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MUST(pages != MAP_FAILED && madvise(memset(pages, 1, 8 * KIB), MIB, MADV_DONTNEED) == 0);
        MUST(!pages[0] && munmap(pages, MIB) == 0);
    }
    return unused;
}

static void *open_plugin(int flags)
{
    void *plugin = dlopen("libattachable.so", RTLD_LAZY | flags);
    CHECK(plugin, "%s", dlerror());
    return plugin;
}

static void use_plugin(void *plugin, long made, long dropped)
{
    void *(*make)(void) = dlsym(plugin, "plugin_make");
    void (*drop)(void *) = dlsym(plugin, "plugin_drop");
    static void *own[MOST_BLOCKS];
    static long owned;
    while (made--)
        own[owned++] = make();
    while (dropped--)
        drop(own[--owned]);
}

static void *load_and_fork(void *unused)
{
    while (!LOAD(stopping)) {
        void *plugin = open_plugin(0);
        use_plugin(plugin, 10, 10);
        MUST(dlclose(plugin) == 0);
        pid_t child = must_fork();
        if (!child)
            _exit(0);
        expect_child(child, 0, "a child");
        usleep(1000);
    }
    return unused;
}

static void be_busy(bool goes_on)
{
    static struct load load;
    static pthread_t others[2];
    if (goes_on) {
        start_load(&load);
        others[0] = start(grow_and_map, NULL);
        others[1] = start(load_and_fork, NULL);
        return;
    }
    ADD(stopping, 1);
    stop_load(&load);
    join(others[0]);
    join(others[1]);
}

static int stay_in_list(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size;
    say("holding\n");
    return rest(unused) != NULL;
}

static void *hold_loader(void *unused)
{
    dl_iterate_phdr(stay_in_list, unused);
    return unused;
}

static void forbid(int call)
{
    struct sock_fprog filter = filter_of(&call, 1, SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

static void *forbid_and_rest(void *unused)
{
    forbid(SYS_getrusage);
    say("filtered\n");
    return rest(unused);
}

// The child takes over stdin, and the parent waits for it.
static void hand_over(void)
{
    pid_t child = must_fork();
    if (!child) {
        say("child %d\n", getpid());
        return;
    }
    expect_child(child, 0, "the child");
    exit(0);
}

static void say_where(const void *function)
{
    Dl_info info = {0};
    dladdr(function, &info);
    say("in %s\n", info.dli_fname);
}

static void obey(const char *word, long number)
{
    static void *plugin;
#define ON(name, action)     \
    if (!strcmp(word, name)) \
    return (void)(action)
    ON("keep", keep_blocks(number));
    ON("drop", drop_blocks(number));
    ON("replace", replace_blocks(number));
    ON("map", map_and_touch(number * MIB));
    ON("unmap", munmap(map_and_touch(number * MIB), number * MIB));
    ON("leak", start(leak, NULL));
    ON("rest", start(rest, NULL));
    ON("busy", be_busy(number));
    ON("open", plugin = open_plugin(number ? RTLD_DEEPBIND : 0));
    ON("plugin", use_plugin(plugin, number > 0 ? number : 0, number < 0 ? -number : 0));
    ON("copy", copied_malloc = linked_malloc);
    ON("use-copy", blocks[count++] = memset(copied_malloc(BLOCK_BYTES), 1, BLOCK_BYTES));
    ON("where", (say_where(linked_malloc), say_where(dlsym(RTLD_DEFAULT, "free"))));
    ON("hold", start(hold_loader, NULL));
    ON("filter", number ? (void)start(forbid_and_rest, NULL) : forbid(SYS_getrusage));
    ON("fork", hand_over());
    ON("exec", execl("/bin/sleep", "sleep", "100", NULL));
    ON("exit", exit((int)number));
    CHECK(false, "cannot %s", word);
}

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    say("ready %d\n", getpid());
    char line[64], word[32];
    for (int done = 1; fgets(line, sizeof line, stdin); done++) {
        long number = 0;
        MUST(sscanf(line, "%31s %ld", word, &number) >= 1);
        obey(word, number);
        say("done %d.\n", done);
    }
    return 0;
}

#endif
