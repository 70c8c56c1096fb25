// What the hosts of the memory findings share: options, and an ending that holds still.
#pragma once

#include "host.h"

#include <dlfcn.h>
#include <malloc.h>
#include <malltrace/malltrace.h>
#include <semaphore.h>

#define SITE __attribute__((noipa, unused)) // a function that a report must be able to name

static char **scene_options;
static long scene_start_ms;

static inline void begin(char **argv)
{
    scene_options = argv + 1;
    scene_start_ms = now_ms();
}

static inline bool option(const char *name)
{
    for (char **word = scene_options; *word; word++)
        if (strcmp(*word, name) == 0)
            return true;
    return false;
}

// Outside the heap, so that it pins nothing there.
static inline void **table_of(size_t pointers)
{
    void *table = mmap(NULL, pointers * sizeof(void *), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(table != MAP_FAILED);
    return table;
}

// For a block that is meant to outlive the program.
static inline void keep(void *block)
{
    static void *volatile kept;
    kept = block;
    MUST(kept); // NOLINT(clang-analyzer-unix.Malloc): the one before stays too
}

// The calls that the findings advise, each under its own name as an option.
static inline void release_if_asked(void)
{
    if (option("malloc_trim"))
        malloc_trim(0);
    if (option("MallocExtension_ReleaseFreeMemory"))
        ((void (*)(void))dlsym(RTLD_DEFAULT, "MallocExtension_ReleaseFreeMemory"))();
    if (option("mi_collect"))
        ((void (*)(bool))dlsym(RTLD_DEFAULT, "mi_collect"))(true);
}

// Does now what jemalloc's background thread would do at some time of its own.
static inline void decay_if_asked(void)
{
    int (*control)(const char *, void *, size_t *, void *, size_t) = dlsym(RTLD_DEFAULT, "mallctl");
    for (int i = 0; option("decay") && i < 4; i++) {
        usleep(12000);
        MUST(control("arena.4096.decay", NULL, NULL, NULL, 0) == 0);
    }
}

// Stays as it is for a third of the run, so that this is no teardown, then prints its RSS.
// With "wait" it goes on until its input ends, and trims at each t in it.
static inline int hold_still(void)
{
    release_if_asked();
    decay_if_asked();
    malltrace_mark("still");
    usleep(150000 + (now_ms() - scene_start_ms) * 500);
    dprintf(STDOUT_FILENO, "rss %ld\n", status_field("VmRSS:") * 1024);
    for (char byte; option("wait") && read(STDIN_FILENO, &byte, 1) > 0;)
        if (byte == 't')
            dprintf(STDOUT_FILENO, "trimmed %d\n", malloc_trim(0));
    return 0;
}

static sem_t turn_is_over;
static void (*turn_work)(void);

static inline void *take_turn(void *unused)
{
    turn_work();
    sem_post(&turn_is_over);
    while (pause())
        continue;
    return unused;
}

// Each thread works alone and then stays, idle, as a server's connections do.
static inline void threads_in_turn(int threads, void (*work)(void))
{
    sem_init(&turn_is_over, 0, 0);
    turn_work = work;
    for (int i = 0; i < threads; i++) {
        start_with_stack(take_turn, NULL, 256 * KIB);
        MUST(sem_wait(&turn_is_over) == 0);
    }
}
