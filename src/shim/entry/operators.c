// The 20 C++ operators. What happens depends on who else defines each one:
//
//   the backend       it is counted here
//   another library   it is only forwarded. libstdc++'s calls malloc and free, which count it, and
//                     it honours the operators that the program has replaced
//   nobody            a C program has loaded C++ code with dlopen: it is done with malloc and free
#include "shim/backends/backend.h"
#include "shim/count/account.h"
#include "shim/entry/fast_path.h"
#include "shim/entry/full_path.h"
#include "shim/process/startup.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

// Every operator fits these: the ABI lets a caller pass arguments that the callee ignores.
typedef void *new_operator(size_t bytes, size_t second, size_t third);
typedef void delete_operator(void *block, size_t second, size_t third);

struct new_call {
    enum entry entry;
    size_t bytes, second, third;
    size_t alignment; // or 0
    const void *caller;
};

// Only the real operator can run the new_handler and throw, and it is in the caller's scope.
static new_operator *late_operator(const struct new_call *call)
{
    __typeof__(dlopen) *open_library = UNLINKED(dlopen);
    if (!open_library)
        return unlinked_find(entry_names[call->entry]);
    Dl_info info;
    void *caller = UNLINKED(dladdr)(call->caller, &info)
                       ? open_library(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                       : NULL;
    void *runtime = open_library("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    void *found = caller ? UNLINKED(dlsym)(caller, entry_names[call->entry]) : NULL;
    if (extent_holds(backend.shim_code, (uintptr_t)found))
        found = NULL;
    if (!found && runtime)
        found = UNLINKED(dlsym)(runtime, entry_names[call->entry]);
    if (caller)
        NEXT_OF_LIBDL(DLCLOSE, dlclose)(caller);
    if (runtime)
        NEXT_OF_LIBDL(DLCLOSE, dlclose)(runtime);
    return found;
}

static void *new_with_malloc(const struct new_call *call)
{
    size_t bytes = call->bytes ? call->bytes : 1;
    void *block = call->alignment ? memalign(call->alignment, bytes) : malloc(bytes);
    new_operator *real = block ? NULL : late_operator(call);
    return real ? real(call->bytes, call->second, call->third) : block;
}

static void leave_on_any_exit(const enum state *outer)
{
    thread_leave(*outer);
}

// The new_handler's calls count, and so does the aligned_alloc that jemalloc's aligned new makes.
// In that case the block is not counted again.
static void *new_counted(const struct new_call *call)
{
    __attribute__((cleanup(leave_on_any_exit))) enum state outer = thread_enter(STATE_IN_NEW);
    account_last_block = NULL;
    void *block =
        ((new_operator *)backend.next[call->entry])(call->bytes, call->second, call->third);
    if (block && outer != STATE_OFF && block != account_last_block)
        account_allocation(
            block, (struct request){call->bytes,
                                    call->alignment ? WIRE_STREAM_ALIGNED : WIRE_STREAM_MALLOC,
                                    call->alignment});
    return block;
}

OUT_OF_LINE void *new_generally(enum entry entry, size_t bytes, size_t second, size_t third,
                                size_t alignment, const void *caller)
{
    struct new_call call = {entry, bytes, second, third, alignment, caller};
    startup_if_needed();
    if (backend.owns[entry])
        return new_counted(&call);
    return backend.next[entry] ? ((new_operator *)backend.next[entry])(bytes, second, third)
                               : new_with_malloc(&call);
}

ALWAYS_INLINE bool is_full_and_own(enum entry entry)
{
    return self.state == STATE_FAST_FULL && backend.owns[entry];
}

OUT_OF_LINE void *new_in_full_mode(enum entry entry, size_t bytes, const void *caller)
{
    void *block = full_path_malloc(bytes);
    return block ? block : new_generally(entry, bytes, (size_t)&backend, 0, 0, caller);
}

// A known backend's plain new is its malloc for as long as that succeeds, and malloc cannot throw.
// A nothrow operator never reads its tag, so any address will do for it.
ALWAYS_INLINE void *new_plain(enum entry entry, size_t bytes)
{
    if (likely(self.state == STATE_FAST_TABLE && backend.owns[entry] && bytes)) {
        thread_set_state(STATE_IN_MALLOC);
        self.kept_bytes = bytes;
        void *block = NEXT(MALLOC, malloc)(bytes);
        bytes = self.kept_bytes;
        if (likely(block))
            return fast_end_allocation(STATE_FAST_TABLE, block, bytes);
        thread_set_state(STATE_FAST_TABLE);
    } else if (is_full_and_own(entry) && bytes) {
        return new_in_full_mode(entry, bytes, __builtin_return_address(0));
    }
    return new_generally(entry, bytes, (size_t)&backend, 0, 0, __builtin_return_address(0));
}

ALWAYS_INLINE void *new_aligned(enum entry entry, size_t bytes, size_t alignment, size_t tag)
{
    return new_generally(entry, bytes, alignment, tag, alignment, __builtin_return_address(0));
}

OUT_OF_LINE void delete_generally(enum entry entry, void *block, size_t second, size_t third)
{
    startup_if_needed();
    if (!backend.next[entry])
        return free(block);
    if (block && is_full_and_own(entry))
        return full_path_free(block);
    enum state outer = block && backend.owns[entry] ? thread_enter(STATE_IN_FREE) : STATE_OFF;
    bool is_large = outer != STATE_OFF && account_free(block);
    ((delete_operator *)backend.next[entry])(block, second, third);
    if (is_large)
        account_after_large_free();
    thread_leave(outer);
}

ALWAYS_INLINE void delete_sized(enum entry entry, void *block, size_t bytes)
{
    if (unlikely(self.state != STATE_FAST_TABLE || !backend.owns[entry] || !block))
        return delete_generally(entry, block, bytes, 0);
    thread_set_state(STATE_IN_FREE);
    if (unlikely(!fast_count_free(STATE_FAST_TABLE, block)) &&
        !count_free_by_request(block, bytes)) {
        thread_set_state(STATE_FAST_TABLE);
        return delete_generally(entry, block, bytes, 0);
    }
    ((delete_operator *)backend.next[entry])(block, bytes, 0);
    thread_set_state(STATE_FAST_TABLE);
}

// A known backend's plain delete is its free.
ALWAYS_INLINE void delete_plain(enum entry entry, void *block, size_t tag)
{
    if (unlikely(self.state != STATE_FAST_TABLE || !backend.owns[entry] || !block))
        return delete_generally(entry, block, tag, 0);
    fast_free(STATE_FAST_TABLE, block);
}

#define NEW_PLAIN(entry) new_plain(entry, bytes)
#define NEW_ALIGNED(entry) new_aligned(entry, bytes, second, third)
#define DELETE_PLAIN(entry) delete_plain(entry, block, second)
#define DELETE_SIZED(entry) delete_sized(entry, block, second)
#define DELETE_ALIGNED(entry) delete_generally(entry, block, second, third)

// The work is in a function apart, so that passing a call on costs a test and a jump.
#define OPERATOR(id, symbol, result, first_type, first, how)                                   \
    OUT_OF_LINE result own_##symbol(first_type first, __attribute__((unused)) size_t second,   \
                                    __attribute__((unused)) size_t third)                      \
    {                                                                                          \
        return how(ENTRY_##id);                                                                \
    }                                                                                          \
                                                                                               \
    EXPORT result symbol(first_type first, size_t second, size_t third)                        \
    {                                                                                          \
        __typeof__(symbol) *anothers = backend.anothers[ENTRY_##id];                           \
        return anothers ? anothers(first, second, third) : own_##symbol(first, second, third); \
    }

#define NEW(id, symbol, form) OPERATOR(id, symbol, void *, size_t, bytes, NEW_##form)
#define DELETE(id, symbol, form) OPERATOR(id, symbol, void, void *, block, DELETE_##form)

OPERATOR_TABLE(NEW, DELETE)
