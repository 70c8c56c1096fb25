// The walk of a child's real heap: against glibc's own counts, while it changes, and damaged.
#include "proc/glibc/walk.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 3, BLOCKS = 6000, MIB = 1 << 20, CACHED_BYTES = 1000, CACHED_BLOCKS = 5 };

// Shared with the child.
static struct {
    pthread_barrier_t filled, turn;
    struct mallinfo2 counts;
    bool churns;
} *stage;

static pid_t child;

static void *filled(size_t bytes)
{
    return memset(malloc(bytes), 0x55, bytes);
}

static size_t random_bytes(GRand *random)
{
    static const int most[] = {120, 120, 120, 900, 9000};
    return (size_t)g_rand_int_range(random, 16, most[g_rand_int_range(random, 0, 5)]);
}

// Leaves chunks of every kind. The live ones link to each other, as free ones do.
static void *fill(void *seed)
{
    GRand *random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    void **blocks = calloc(BLOCKS, sizeof *blocks), *cached[CACHED_BLOCKS];
    for (int i = 0; i < CACHED_BLOCKS; i++)
        cached[i] = filled(CACHED_BYTES);
    for (int i = 0; i < BLOCKS; i++) {
        blocks[i] = filled(random_bytes(random));
        *(void **)blocks[i] = blocks[i / 2];
    }
    for (int i = 0; i < BLOCKS; i++)
        if (i % 1000 < 300 || g_rand_boolean(random))
            g_clear_pointer(&blocks[i], free);
    for (int i = 0; i < CACHED_BLOCKS; i++)
        free(cached[i]);
    if (!seed)
        return blocks;
    pthread_barrier_wait(&stage->filled);
    while (stage->churns) {
        int i = g_rand_int_range(random, 0, BLOCKS);
        if (blocks[i])
            g_clear_pointer(&blocks[i], free);
        else
            blocks[i] = filled(random_bytes(random));
    }
    for (;;)
        pause();
}

static void act(void)
{
    static void *volatile kept;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    pthread_t thread;
    for (unsigned i = 1; i <= THREADS; i++)
        pthread_create(&thread, NULL, fill, GUINT_TO_POINTER(i));
    pthread_barrier_wait(&stage->filled);
    kept = filled(3 * (size_t)MIB);
    // The kernel merges this with the chunks on either side.
    memset(mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 2, MIB);
    kept = memalign(4096, 2 * (size_t)MIB);
    kept = fill(NULL); // NOLINT(clang-analyzer-unix.Malloc): all of them stay allocated
    stage->counts = mallinfo2();
    pthread_barrier_wait(&stage->turn);
    pthread_barrier_wait(&stage->turn);
    malloc_trim(0);
    pthread_barrier_wait(&stage->turn);
    while (kept)
        pause();
}

static void start_child(bool churns)
{
    stage = mmap(NULL, sizeof *stage, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&stage->filled, NULL, THREADS + 1);
    pthread_barrier_init(&stage->turn, &shared, 2);
    stage->churns = churns;
    if ((child = fork()) == 0)
        act();
    pthread_barrier_wait(&stage->turn);
}

static int end_child(G_GNUC_UNUSED void **state)
{
    kill(child, SIGKILL);
    return waitpid(child, NULL, 0) != child;
}

static void assert_adds_up(const struct glibc_walk *walk)
{
    const struct glibc_usage *all = &walk->total;
    assert_int_equal(all->resident_bytes, all->used_bytes + all->retained_bytes +
                                              all->fragmented_bytes + all->unread_bytes);
    assert_true(all->trimmable_bytes + all->top_bytes <= all->resident_bytes);
    uint64_t blocks = 0, end = 0, resident = 0;
    for (unsigned i = 0; i < WIRE_SIZE_CLASSES; i++)
        blocks += walk->live[i].blocks;
    assert_int_equal(blocks, all->live_blocks);
    for (guint i = 0; i < walk->heaps->len; i++) {
        const struct glibc_heap *heap = &g_array_index(walk->heaps, struct glibc_heap, i);
        assert_true(end <= heap->start && heap->start <= heap->end);
        assert_true(heap->arena < walk->arenas->len || heap->arena == GLIBC_MAPPED);
        end = heap->end;
        resident += heap->resident_bytes;
    }
    assert_int_equal(resident, all->resident_bytes);
}

static struct glibc_walk *walk_child(void)
{
    struct process *process = process_inspect(child, PROC_SMAPS, NULL);
    struct glibc_walk *walk = glibc_walk(process, NULL, NULL);
    process_free(process);
    assert_non_null(walk);
    assert_adds_up(walk);
    return walk;
}

static uint64_t live_bytes(const struct glibc_usage *usage)
{
    return usage->used_bytes + usage->untouched_bytes;
}

static void test_the_counts_are_those_of_mallinfo(G_GNUC_UNUSED void **state)
{
    start_child(false);
    g_autoptr(GlibcWalk) walk = walk_child();
    const struct mallinfo2 *counts = &stage->counts;
    assert_true(walk->is_writable);
    assert_int_equal(walk->arenas->len, THREADS + 1);
    assert_int_equal(walk->total.unread_bytes + walk->unfound_bytes, 0);
    assert_int_equal(walk->mapped.live_blocks, counts->hblks);
    assert_int_equal(live_bytes(&walk->mapped), counts->hblkhd);
    assert_true(counts->fsmblks > 100000);
    // Blocks that this program had and never wrote to may still look as they did in a cache.
    assert_in_range(walk->total.fast_bytes, counts->fsmblks - 4096, counts->fsmblks + 4096);
    assert_true(walk->total.cached_bytes >= (uint64_t)(THREADS + 1) * CACHED_BLOCKS * CACHED_BYTES);
    // To mallinfo, what threads have cached is in use. A heap's first word is a block's here.
    assert_int_equal(live_bytes(&walk->total) + walk->total.cached_bytes + walk->total.fast_bytes,
                     counts->uordblks + counts->fsmblks + counts->hblkhd + 8 * walk->arenas->len);
}

static void test_a_trim_gives_back_what_was_said(G_GNUC_UNUSED void **state)
{
    start_child(false);
    g_autoptr(GlibcWalk) before = walk_child();
    pthread_barrier_wait(&stage->turn);
    pthread_barrier_wait(&stage->turn);
    g_autoptr(GlibcWalk) after = walk_child();
    uint64_t said = before->total.trimmable_bytes;
    assert_true(said > MIB);
    assert_in_range(before->total.resident_bytes - after->total.resident_bytes, said - said / 50,
                    said + said / 50);
    assert_int_equal(after->total.top_bytes, before->total.top_bytes);
}

// Each thread keeps between a third and a half of its blocks, whatever the moment.
static void test_a_heap_that_changes_is_still_read(G_GNUC_UNUSED void **state)
{
    enum { WALKS = 41 };
    start_child(true);
    unsigned good = 0;
    for (int i = 0; i < WALKS; i++) {
        g_autoptr(GlibcWalk) walk = walk_child();
        uint64_t blocks = walk->total.live_blocks;
        good += walk->total.unread_bytes < walk->total.resident_bytes / 20 && blocks > BLOCKS &&
                blocks < 3 * (uint64_t)BLOCKS;
    }
    assert_true(good > WALKS / 2);
}

struct damage {
    uint64_t address, was;
};

static uint64_t some_place(GRand *random, const struct glibc_walk *walk, bool among_chunks)
{
    const struct glibc_heap *heap = &g_array_index(
        walk->heaps, struct glibc_heap, g_rand_int_range(random, 0, (int)walk->heaps->len));
    const struct glibc_arena *arena = &g_array_index(
        walk->arenas, struct glibc_arena, g_rand_int_range(random, 0, (int)walk->arenas->len));
    uint64_t word = g_rand_int(random),
             main = g_array_index(walk->arenas, struct glibc_arena, 0).address;
    switch (g_rand_int_range(random, among_chunks ? 5 : 0, 12)) {
    case 0:
        return heap->start + word % 4 * 8;
    case 1:
        return arena->top_address - word % 11 * 8;
    case 2:
        return arena->top_address + 2048 + word % 7 * 8; // its link, and its size
    case 3:
        return arena->top + 8;
    case 4:
        return main - 2400 + word % 300 * 8; // malloc's parameters are near
    default:
        return heap->start + word % ((heap->end - heap->start) / 16) * 16 + 8;
    }
}

static uint64_t some_value(GRand *random, const struct glibc_walk *walk, uint64_t was)
{
    uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    uint64_t values[] = {
        0,          UINT64_MAX,        any,       was ^ UINT64_C(1) << any % 64,
        any % 4096, any % 64 * 16 + 5, any << 12, some_place(random, walk, false) & ~UINT64_C(15)};
    return values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))];
}

static void test_a_damaged_heap_is_refused_or_adds_up(G_GNUC_UNUSED void **state)
{
    enum { ROUNDS = 200, MOST_WORDS = 1000 };
    start_child(false);
    g_autoptr(GlibcWalk) whole = walk_child();
    struct process *process = process_inspect(child, PROC_SMAPS, NULL);
    g_autofree char *path = proc_path(child, "mem");
    int memory = open(path, O_RDWR | O_CLOEXEC), refused = 0, stumbled = 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        static struct damage words[MOST_WORDS];
        int count = round % 10 ? g_rand_int_range(random, 1, 12) : MOST_WORDS;
        for (struct damage *word = words; word < words + count; word++) {
            word->address = some_place(random, whole, count == MOST_WORDS);
            assert_int_equal(pread(memory, &word->was, 8, (off_t)word->address), 8);
            uint64_t value = some_value(random, whole, word->was);
            assert_int_equal(pwrite(memory, &value, 8, (off_t)word->address), 8);
        }
        g_autoptr(GError) error = NULL;
        g_autoptr(GlibcWalk) walk = glibc_walk(process, NULL, &error);
        assert_true(!walk != !error);
        if (walk)
            assert_adds_up(walk);
        refused += !walk;
        stumbled += walk && walk->total.unread_bytes;
        while (count-- > 0)
            assert_int_equal(pwrite(memory, &words[count].was, 8, (off_t)words[count].address), 8);
    }
    assert_in_range(refused, ROUNDS / 20, ROUNDS - ROUNDS / 5);
    assert_true(stumbled > ROUNDS / 10);
    close(memory);
    process_free(process);
}

int main(void)
{
    // A child would inherit a threshold that an earlier test has raised.
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(test_the_counts_are_those_of_mallinfo, end_child),
        cmocka_unit_test_teardown(test_a_trim_gives_back_what_was_said, end_child),
        cmocka_unit_test_teardown(test_a_heap_that_changes_is_still_read, end_child),
        cmocka_unit_test_teardown(test_a_damaged_heap_is_refused_or_adds_up, end_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
