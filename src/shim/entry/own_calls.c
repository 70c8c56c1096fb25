// jemalloc's own interface: mallocx and its kin. Programs tell their allocator by whether these
// exist, so the shim exports none. Where the backend has them all, its own symbols and the words
// that are bound to them are led here instead, as an attach does for malloc.
#include "shim/base/redirect.h"
#include "shim/base/relink.h"
#include "shim/base/settings.h"
#include "shim/base/tracing.h"
#include "shim/entry/class_path.h"

enum { ALIGNMENT_LOG2_MASK = 0x3f, ZEROES = 0x40 };

static void *(*next_mallocx)(size_t bytes, int flags);
static void *(*next_rallocx)(void *block, size_t bytes, int flags);
static size_t (*next_xallocx)(void *block, size_t bytes, size_t extra_bytes, int flags);
static void (*next_dallocx)(void *block, int flags);
static void (*next_sdallocx)(void *block, size_t bytes, int flags);

static struct request request_of(size_t bytes, int flags)
{
    unsigned alignment_log2 = flags & ALIGNMENT_LOG2_MASK;
    if (alignment_log2)
        return (struct request){bytes, WIRE_STREAM_ALIGNED, (size_t)1 << alignment_log2};
    return (struct request){bytes, flags & ZEROES ? WIRE_STREAM_CALLOC : WIRE_STREAM_MALLOC, 0};
}

static void *counted_mallocx(size_t bytes, int flags)
{
    enum state outer = thread_enter(STATE_IN_MALLOC);
    if (outer == STATE_OFF)
        return next_mallocx(bytes, flags);
    return end_measured(outer, next_mallocx(bytes, flags), request_of(bytes, flags));
}

// `block` is NULL if the old one stays as it was.
static void end_resize(enum state outer, struct departure *departure, void *block, size_t bytes)
{
    if (block)
        account_confirm(departure, WIRE_STREAM_REALLOC_FROM);
    else
        account_cancel(departure);
    end_allocation(outer, block, (struct request){bytes, WIRE_STREAM_REALLOC_TO, 0});
}

static void *counted_rallocx(void *old, size_t bytes, int flags)
{
    enum state outer = thread_enter(STATE_IN_REALLOC);
    if (outer == STATE_OFF)
        return next_rallocx(old, bytes, flags);
    struct departure departure;
    account_depart(&departure, old);
    void *block = next_rallocx(old, bytes, flags);
    end_resize(outer, &departure, block, bytes);
    return block;
}

// It never moves the block, and may give it less than was asked for.
static size_t counted_xallocx(void *block, size_t bytes, size_t extra_bytes, int flags)
{
    enum state outer = thread_enter(STATE_IN_REALLOC);
    if (outer == STATE_OFF)
        return next_xallocx(block, bytes, extra_bytes, flags);
    struct departure departure = {0};
    account_depart(&departure, block);
    size_t usable_bytes = next_xallocx(block, bytes, extra_bytes, flags);
    end_resize(outer, &departure, usable_bytes != departure.usable_bytes ? block : NULL,
               bytes < usable_bytes ? bytes : usable_bytes);
    return usable_bytes;
}

// `bytes` is 0, which no block is asked for with, for dallocx.
static void give_back(void *block, size_t bytes, int flags)
{
    enum state outer = block ? thread_enter(STATE_IN_FREE) : STATE_OFF;
    bool is_counted =
        outer == STATE_OFF ||
        (outer == STATE_FAST_TABLE && count_free_by_size(block, backend_usable_bytes(block)));
    bool is_large = !is_counted && account_free(block);
    if (bytes)
        next_sdallocx(block, bytes, flags);
    else
        next_dallocx(block, flags);
    if (is_large)
        account_after_large_free();
    thread_leave(outer);
}

static void counted_dallocx(void *block, int flags)
{
    give_back(block, 0, flags);
}

static void counted_sdallocx(void *block, size_t bytes, int flags)
{
    give_back(block, bytes, flags);
}

#define OWN_CALLS(X) X(mallocx) X(rallocx) X(xallocx) X(dallocx) X(sdallocx)

// Before any other library's constructor, so before any of them has a block from these.
__attribute__((constructor)) static void lead_own_calls_here(void)
{
    startup_if_needed();
    if (!is_tracing() || settings.without[FACILITY_REDIRECT] || !backend.usable_size)
        return;
#define X(name)                                                    \
    if (!(next_##name = lookup_in(backend.object, #name).address)) \
        return;
    OWN_CALLS(X)
#undef X
#define X(name) {#name, counted_##name},
    const struct redirection symbols[] = {OWN_CALLS(X)};
#undef X
#define X(name) {#name, next_##name, counted_##name},
    const struct relink words[] = {OWN_CALLS(X)};
#undef X
    if (redirect_symbols(backend.object, symbols, LENGTH_OF(symbols)) == 0)
        relink_objects(words, LENGTH_OF(words));
}
