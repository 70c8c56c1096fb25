#include "shim/base/redirect.h"

#include "shim/base/lookup.h"
#include "shim/base/system.h"

#include <sys/mman.h>

static bool is_in_place;

bool redirect_is_in_place(void)
{
    return is_in_place;
}

// The pages stay executable throughout. A policy that forbids writable code, such as systemd's
// MemoryDenyWriteExecute, refuses the first step, when nothing has changed yet.
long redirect_libc(const struct redirection *list, size_t count)
{
    const struct link_map *libc = lookup_libc();
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < count; i++) {
        struct symbol stub = lookup_in(libc, list[i].name);
        if (stub.bytes < ARCH_JUMP_BYTES)
            return -ENOEXEC;
        start = (uintptr_t)stub.address < start ? (uintptr_t)stub.address : start;
        end =
            (uintptr_t)stub.address + stub.bytes > end ? (uintptr_t)stub.address + stub.bytes : end;
    }
    start = page_floor(start);
    long result = system_call(mprotect, start, end - start, PROT_READ | PROT_WRITE | PROT_EXEC);
    if (result < 0)
        return result;
    for (size_t i = 0; i < count; i++)
        arch_write_jump(lookup_in(libc, list[i].name).address, list[i].target);
    system_call(mprotect, start, end - start, PROT_READ | PROT_EXEC);
    is_in_place = true;
    return 0;
}
