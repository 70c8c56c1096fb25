// What the host programs share: a check, a self-verifying allocation load, threads and children.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define LONG_RUN_MS 1100 // long enough to meet work that a tracer does once a second

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define ADD(variable, amount) __atomic_add_fetch(&(variable), amount, __ATOMIC_SEQ_CST)
#define CHECK(condition, ...) ((condition) ? (void)0 : fail(__func__, __VA_ARGS__))
#define MUST(condition) CHECK(condition, "%s is false (errno %d)", #condition, errno)

// Allocates nothing and runs no exit handler, so it works in any state.
__attribute__((noreturn, format(printf, 2, 3))) static inline void fail(const char *function,
                                                                        const char *format, ...)
{
    char text[256];
    va_list args;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    int length = snprintf(text, sizeof text, "FAIL in %s: ", function);
    va_start(args, format);
    vsnprintf(text + length, sizeof text - length - 1, format, args);
    va_end(args);
    strcat(text, "\n");
    (void)!write(STDERR_FILENO, text, strlen(text));
    _exit(1);
}

static inline bool is_filled(const void *block, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const unsigned char *)block)[i] != (unsigned char)byte)
            return false;
    return true;
}

static inline void *filled_block(int byte, size_t size)
{
    void *block = malloc(size);
    CHECK(block, "malloc(%zu) failed", size);
    return memset(block, byte, size);
}

static inline void check_and_free(void *block, int byte, size_t size)
{
    CHECK(is_filled(block, byte, size), "a block of %zu bytes changed while it was held", size);
    free(block);
}

// Allocates and frees that many blocks, 3 KiB on average, and checks both ends of each.
static inline void churn(int blocks)
{
    enum { HELD = 16 };
    static uint32_t calls;
    uint32_t state = ADD(calls, 1) * 2654435761u;
    char *held[HELD];
    uint32_t sizes[HELD];

    for (; blocks > 0; blocks -= HELD) {
        int count = blocks < HELD ? blocks : HELD;
        for (int i = 0; i < count; i++) {
            state = state * 1664525 + 1013904223;
            sizes[i] = 1 + (state >> 8) % (state >> 26 ? 2 * KIB : 256 * KIB);
            held[i] = (char *)(i == 5   ? calloc(1, sizes[i])
                               : i == 9 ? realloc(malloc(8), sizes[i])
                                        : malloc(sizes[i]));
            CHECK(held[i], "allocating %u bytes failed", sizes[i]);
            held[i][0] = held[i][sizes[i] - 1] = (char)sizes[i];
        }
        for (int i = 0; i < count; i++) {
            CHECK(held[i][0] == (char)sizes[i] && held[i][sizes[i] - 1] == (char)sizes[i],
                  "a block of %u bytes changed while it was held", sizes[i]);
            free(held[i]);
        }
    }
}

static inline long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline void churn_for(long ms)
{
    for (long end = now_ms() + ms; now_ms() < end;)
        churn(200);
}

// A stack size of 0 means the default.
static inline pthread_t start_with_stack(void *(*body)(void *), void *arg, size_t stack_size)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    MUST(!stack_size || pthread_attr_setstacksize(&attributes, stack_size) == 0);
    int error = pthread_create(&thread, &attributes, body, arg);
    CHECK(!error, "pthread_create failed with error %d", error);
    pthread_attr_destroy(&attributes);
    return thread;
}

static inline pthread_t start(void *(*body)(void *), void *arg)
{
    return start_with_stack(body, arg, 0);
}

static inline void *join(pthread_t thread)
{
    void *result;
    MUST(pthread_join(thread, &result) == 0);
    return result;
}

static inline void *churn_briefly(void *arg)
{
    churn(2000);
    return arg;
}

// Background load: one long-lived thread, and one that keeps starting short-lived ones.
struct load {
    pthread_t steady, spawner;
    int stop;
};

static inline void *load_steady(void *load)
{
    while (!LOAD(((struct load *)load)->stop))
        churn(200);
    return NULL;
}

static inline void *load_spawner(void *load)
{
    while (!LOAD(((struct load *)load)->stop))
        join(start(churn_briefly, NULL));
    return NULL;
}

static inline void start_load(struct load *load)
{
    load->stop = 0;
    load->steady = start(load_steady, load);
    load->spawner = start(load_spawner, load);
}

static inline void stop_load(struct load *load)
{
    ADD(load->stop, 1);
    join(load->steady);
    join(load->spawner);
}

static inline pid_t must_fork(void)
{
    pid_t child = fork();
    MUST(child >= 0);
    return child;
}

// The outcome is an exit code, or minus the number of a fatal signal.
static inline void expect_child(pid_t child, int expected, const char *name)
{
    int status;
    MUST(waitpid(child, &status, 0) > 0);
    int outcome = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    CHECK(outcome == expected, "%s ended with %d, not %d (negative: a signal)", name, outcome,
          expected);
}

// Allocates here, in a new thread and in a fork child: the places where a tracer sets things up.
static inline void churn_everywhere(void)
{
    churn(2000);
    join(start(churn_briefly, NULL));
    pid_t child = must_fork();
    if (child == 0) {
        churn(2000);
        exit(42);
    }
    expect_child(child, 42, "the fork child");
}

// Zeroed memory that fork children share with their parent.
static inline void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    MUST(memory != MAP_FAILED);
    return memory;
}

static inline void set_limit(int resource, rlim_t value)
{
    struct rlimit limit = {value, value};
    MUST(setrlimit(resource, &limit) == 0);
}

static inline int count_descriptors(void)
{
    struct rlimit limit;
    int count = 0;
    MUST(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    for (rlim_t fd = 0; fd < limit.rlim_cur && fd < 65536; fd++)
        count += fcntl((int)fd, F_GETFD) >= 0;
    return count;
}

// The number after a name such as "Threads:" in the process's status file.
static inline long status_field(const char *name)
{
    char text[8192] = "";
    int fd = open("/proc/self/status", O_RDONLY);
    MUST(fd >= 0 && read(fd, text, sizeof text - 1) > 0);
    close(fd);
    const char *field = strstr(text, name);
    CHECK(field, "the status file has no %s", name);
    return atol(field + strlen(name));
}

// What older headers lack.
#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif
#if !__GLIBC_PREREQ(2, 34)
#define closefrom(first) syscall(436, first, ~0U, 0) // close_range
#endif
