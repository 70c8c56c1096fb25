// Gives a host its own time. The shim calls libc's own clock_gettime, past any preloaded one, so
// that function is overwritten with a jump. x86-64 only.
#pragma once

#include "host.h"

#include <dlfcn.h>

static inline void replace_clock(int (*read_clock)(clockid_t, struct timespec *))
{
    unsigned char jump[] = {0x48, 0xb8, [10] = 0xff, 0xe0}; // mov rax, target; jmp rax
    uintptr_t target = (uintptr_t)read_clock;
    memcpy(jump + 2, &target, sizeof target);
    void *code = dlsym(dlopen("libc.so.6", RTLD_NOW), "clock_gettime");
    void *page = (void *)((uintptr_t)code / 4096 * 4096);
    MUST(mprotect(page, 2 * 4096, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    memcpy(code, jump, sizeof jump);
}
