// The other names under which glibc, tcmalloc and mimalloc offer malloc and its kin. Where one is
// the backend's, the call goes to the shim's entry point of the usual name. Where it is not, as on
// jemalloc, the block is in glibc's heap, and the call is only passed on.
#include "shim/backends/backend.h"
#include "shim/base/thread.h"
#include "shim/process/startup.h"

// Each of them fits this: the ABI lets a caller pass arguments that the callee ignores.
typedef void *any_entry(uintptr_t first, size_t second);

// Not by a plain call: a program's own malloc would get that, and may be what is calling.
static any_entry *own(enum entry entry)
{
    static void *found[ENTRIES];
    if (!load_relaxed(&found[entry]))
        store_relaxed(&found[entry], lookup_in(lookup_shim(), entry_names[entry]).address);
    return load_relaxed(&found[entry]);
}

// A backend's malloc may itself be a call of the other name.
static any_entry *target(enum entry other, enum entry usual)
{
    startup_if_needed();
    // cfree is the free of whatever malloc is in use.
    bool is_counted = other == ENTRY_CFREE || (backend.owns[other] && self.state < STATE_OFF);
    return is_counted ? own(usual) : backend.next[other];
}

#define X(id, symbol, usual)                                     \
    EXPORT any_entry wrapped_##id __asm__(#symbol);              \
    void *wrapped_##id(uintptr_t first, size_t second)           \
    {                                                            \
        return target(ENTRY_##id, ENTRY_##usual)(first, second); \
    }
OTHER_NAME_TABLE(X)
#undef X

// libbsd's calls realloc and free, and mimalloc's does not.
EXPORT void *reallocf(void *old, size_t bytes)
{
    void *block = own(ENTRY_REALLOC)((uintptr_t)old, bytes);
    if (!block && bytes)
        own(ENTRY_FREE)((uintptr_t)old, 0);
    return block;
}
