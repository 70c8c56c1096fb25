// Lets a host skip time, so that months pass in a second and a busy machine changes no shape. The
// shim calls libc's own clock_gettime, so that function is overwritten with a jump. x86-64 only.
#pragma once

#include "memory/scene.h"

#include <sys/syscall.h>

#define MINUTE_MS 60000L
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

static long skipped_ms;

static int read_fast_clock(clockid_t clock, struct timespec *time)
{
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(SYS_clock_gettime), "D"(clock), "S"(time)
                     : "rcx", "r11", "memory");
    if (clock != CLOCK_THREAD_CPUTIME_ID && clock != CLOCK_PROCESS_CPUTIME_ID) {
        long ns = time->tv_nsec + LOAD(skipped_ms) * 1000000;
        *time = (struct timespec){time->tv_sec + ns / 1000000000, ns % 1000000000};
    }
    return (int)result;
}

static inline void start_fast_clock(void)
{
    unsigned char jump[] = {0x48, 0xb8, [10] = 0xff, 0xe0}; // mov rax, target; jmp rax
    uintptr_t target = (uintptr_t)read_fast_clock;
    memcpy(jump + 2, &target, sizeof target);
    void *code = dlsym(dlopen("libc.so.6", RTLD_NOW), "clock_gettime");
    void *page = (void *)((uintptr_t)code / 4096 * 4096);
    MUST(mprotect(page, 2 * 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    memcpy(code, jump, sizeof jump);
}

// Then allocates enough for the tracer to look at the clock.
static inline void pass_ms(long ms)
{
    ADD(skipped_ms, ms);
    for (int i = 0; i < 12; i++)
        free(malloc(30000));
}
