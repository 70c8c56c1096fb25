#include "shim/process/namespaces.h"

#include "shim/base/bookkeeping.h"
#include "shim/base/lookup.h"
#include "shim/base/redirect.h"
#include "shim/base/tracing.h"
#include "shim/process/memory_calls.h"
#include "shim/sample/modules.h"

// glibc 2.35's struct r_debug_extended, which older headers lack: one for each namespace.
struct loader_state {
    struct r_debug base;
    const struct loader_state *next;
};

// glibc has room for 15 besides the first.
#define NAMESPACES(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14)

// All of memory_calls_stubs but brk, which a second libc never calls.
#define CALLS(X, space) X(space, 0) X(space, 1) X(space, 2) X(space, 3) X(space, 4)
enum { MOST_NAMESPACES = 15, RELAYED_CALLS = 5 };

typedef long stub(long, long, long, long, long, long);

PER_THREAD uint8_t namespaces_outer_state;

static int *(*errno_of[MOST_NAMESPACES])(void);

// Each libc has an errno of its own, hence a stub for each namespace. No mapping's address ends in
// 32 ones.
__attribute__((noinline)) static long relay(long a, long b, long c, long d, long e, long f,
                                            unsigned space, unsigned call)
{
    int saved_errno = errno;
    long result = ((stub *)memory_calls_stubs[call].target)(a, b, c, d, e, f);
    if ((int)result == -1)
        *errno_of[space]() = errno;
    errno = saved_errno;
    return result;
}

#define DEFINE_STUB(space, call)                                                      \
    static long stub_##space##_##call(long a, long b, long c, long d, long e, long f) \
    {                                                                                 \
        return relay(a, b, c, d, e, f, space, call);                                  \
    }
#define X(space) CALLS(DEFINE_STUB, space)
NAMESPACES(X)
#undef X

#define NAME_STUB(space, call) stub_##space##_##call,
#define X(space) {CALLS(NAME_STUB, space)},
static stub *const STUBS[MOST_NAMESPACES][RELAYED_CALLS] = {NAMESPACES(X)};
#undef X

static void redirect(const struct link_map *libc, unsigned space)
{
    struct redirection list[RELAYED_CALLS];
    for (unsigned call = 0; call < RELAYED_CALLS; call++)
        list[call] = (struct redirection){memory_calls_stubs[call].name, STUBS[space][call]};
    errno_of[space] = lookup_in(libc, "__errno_location").address;
    long result = errno_of[space] ? redirect_code(libc, list, RELAYED_CALLS) : -ENOEXEC;
    if (result < 0)
        note_limit(WIRE_LIMIT_UNSEEN_NAMESPACE, result);
}

// The loader holds its lock, so the namespace that it is adding to is this thread's.
static bool redirect_new_libc(void)
{
    const struct loader_state *state = (const struct loader_state *)lookup_loader_state();
    if (state->base.r_version < 2)
        return false;
    for (unsigned space = 0; (state = state->next) && space < MOST_NAMESPACES; space++) {
        const struct link_map *libc =
            state->base.r_state == RT_ADD
                ? lookup_from(state->base.r_map, "gnu_get_libc_version").object
                : NULL;
        if (libc) {
            redirect(libc, space);
            return true;
        }
    }
    return false;
}

static bool is_in_loader(const void *address)
{
    const struct link_map *loader = lookup_program();
    while (loader && loader->l_addr != lookup_loader_state()->r_ldbase)
        loader = loader->l_next;
    return extent_holds(lookup_extent(loader, PF_X), (uintptr_t)address);
}

// Before glibc 2.35 the loader lists no namespace but the first.
void namespaces_await(void)
{
    BOOKKEEPING;
    if (!is_tracing())
        return;
    if (modules_walks_loaders_list() || !redirect_is_in_place() || self.state >= STATE_OFF) {
        note_limit(WIRE_LIMIT_UNSEEN_NAMESPACE, 0);
    } else if (namespaces_outer_state == STATE_NEW) {
        namespaces_outer_state = self.state;
        self.state = STATE_GENERAL;
    }
}

// A call from elsewhere means that dlmopen has failed, or has loaded no libc.
void namespaces_look(const void *caller)
{
    if (is_tracing() && is_in_loader(caller) && !redirect_new_libc())
        return;
    if (self.state == STATE_GENERAL && !self.shares_slot)
        self.state = namespaces_outer_state;
    namespaces_outer_state = STATE_NEW;
}
