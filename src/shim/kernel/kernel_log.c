#include "shim/kernel/kernel_log.h"

#include "shim/backends/backend.h"
#include "shim/base/bookkeeping.h"
#include "shim/base/clock.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/base/tracing.h"
#include "shim/kernel/idle_range.h"
#include "shim/kernel/kernel_totals.h"
#include "shim/measure/arenas.h"
#include "shim/measure/ticks.h"
#include "shim/pages/ranges.h"
#include "shim/sample/sites.h"

#include <sys/mman.h>

static enum wire_inside current_entry_point(void)
{
    switch (self.state) {
    case STATE_IN_MALLOC:
    case STATE_IN_NEW:
        return WIRE_INSIDE_MALLOC;
    case STATE_IN_FREE:
        return WIRE_INSIDE_FREE;
    case STATE_IN_REALLOC:
        return WIRE_INSIDE_REALLOC;
    case STATE_IN_TRIM:
        return WIRE_INSIDE_TRIM;
    default:
        return WIRE_INSIDE_NOTHING;
    }
}

// By the caller's address, so that a signal handler's call is not blamed on the malloc it
// interrupted. The backend may reach a call through libc, or jump to it from an entry point.
static enum wire_origin origin_of(const struct kernel_call *call)
{
    uintptr_t caller = (uintptr_t)call->caller;
    bool is_inside = call->inside != WIRE_INSIDE_NOTHING;
    bool is_stack = call->type == WIRE_MMAP && call->arguments[3] & MAP_STACK;
    return extent_holds(backend.allocator_code, caller) ||
                   (is_inside && !is_stack &&
                    (extent_holds(backend.libc_code, caller) ||
                     extent_holds(backend.shim_code, caller)))
               ? WIRE_BY_ALLOCATOR
               : WIRE_BY_PROGRAM;
}

static void attribute(struct kernel_call *call)
{
    call->inside = current_entry_point();
    call->origin = origin_of(call);
    if (call->origin == WIRE_BY_PROGRAM)
        call->inside = WIRE_INSIDE_NOTHING;
    else if (call->inside == WIRE_INSIDE_NOTHING && !self.has_used_heap &&
             thread_id() != trace.header->process.pid)
        call->inside = WIRE_INSIDE_BACKGROUND;
}

// The whole pages that the call takes or gives back. Empty for a call that cannot succeed.
static struct extent pages_of(const struct kernel_call *call)
{
    uint64_t first = call->arguments[0], second = call->arguments[1];
    if (call->type == WIRE_BRK && first && second)
        return (struct extent){page_ceiling(first < second ? first : second),
                               page_ceiling(first < second ? second : first)};
    uint64_t end = page_ceiling(first + second);
    bool is_valid = call->type != WIRE_BRK && first == page_floor(first) && end > first;
    return is_valid ? (struct extent){first, end} : (struct extent){0};
}

static bool unmaps(const struct kernel_call *call)
{
    return call->type == WIRE_MUNMAP ||
           (call->type == WIRE_BRK && (uint64_t)call->arguments[0] < (uint64_t)call->arguments[1]);
}

// libc advises all of a thread's stack once as the thread ends, which is nobody's habit.
static enum release_type release_type_of(const struct kernel_call *call)
{
    if (call->origin == WIRE_BY_PROGRAM && extent_holds(backend.libc_code, (uintptr_t)call->caller))
        return RELEASE_NONE;
    int advice = call->type == WIRE_MADVISE ? (int)call->arguments[2] : MADV_NORMAL;
    if (advice == MADV_DONTNEED || advice == MADV_FREE)
        return advice == MADV_FREE ? RELEASE_LAZY : RELEASE_DISCARD;
    return unmaps(call) && call->origin == WIRE_BY_ALLOCATOR ? RELEASE_UNMAP : RELEASE_NONE;
}

static void find_moved_range(struct kernel_call *call, struct extent pages)
{
    call->moved = (struct wire_range){0};
    if (call->origin == WIRE_BY_ALLOCATOR) {
        call->moved = (struct wire_range){pages.start, pages.end, WIRE_NO_ARENA,
                                          WIRE_OWNER_ALLOCATOR, .accessible = true};
    } else if (ranges_hold(1)) {
        if (ranges_next(pages.start, &call->moved) && call->moved.start > pages.start)
            call->moved.end = 0;
        ranges_release();
    }
}

void kernel_log_begin(struct kernel_call *call)
{
    BOOKKEEPING;
    call->is_logged = is_tracing();
    if (!call->is_logged)
        return;
    attribute(call);
    struct extent pages = pages_of(call);
    call->release = pages.start < pages.end ? release_type_of(call) : RELEASE_NONE;
    call->idle = call->release == RELEASE_DISCARD ? idle_range_within(pages) : (struct extent){0};
    if ((call->release || unmaps(call)) && call->inside != WIRE_INSIDE_FREE &&
        (call->origin == WIRE_BY_ALLOCATOR ||
         !extent_holds(backend.libc_code, (uintptr_t)call->caller)))
        ticks_before_release(extent_bytes(pages) - extent_bytes(call->idle));

    if (call->release)
        call->judgement = releases_judge(pages, call->idle, clock_coarse_ns());
    if (call->type == WIRE_MREMAP)
        find_moved_range(call, pages);
    if (unmaps(call) || call->type == WIRE_MREMAP) {
        ranges_unmap(pages.start, pages.end);
        arenas_note_unmap(pages.start, pages.end);
    }
    call->start_ns = clock_ns();
    call_cost_begin(call->start_ns);
    call->trace_start_ns = trace.header->process.start_monotonic_ns;
}

static enum wire_mapping_kind kind_of(const struct kernel_call *call, int flags)
{
    if (call->origin == WIRE_BY_ALLOCATOR)
        return WIRE_MAPPING_NONE;
    if ((flags & MAP_TYPE) != MAP_PRIVATE)
        return WIRE_MAPPING_SHARED;
    if (!(flags & MAP_STACK))
        return WIRE_MAPPING_PRIVATE;
    return extent_holds(backend.libc_code, (uintptr_t)call->caller) ? WIRE_MAPPING_THREAD_STACK
                                                                    : WIRE_MAPPING_OTHER_STACK;
}

// Whoever turns sampling off wants no stack walked.
static void put_range(struct wire_range range)
{
    range.owner = range.kind ? wire_mapping_owner(range.kind) : WIRE_OWNER_ALLOCATOR;
    if (range.kind && range.start < range.end && load_relaxed(&trace.header->sample_bytes))
        range.site =
            range.kind == WIRE_MAPPING_THREAD_STACK ? sites_find_current() : sites_find_mapper();
    ranges_put(range);
}

static void follow_mmap(const struct kernel_call *call, uint64_t start)
{
    int protection = (int)call->arguments[2], flags = (int)call->arguments[3];
    struct wire_range range = {start, page_ceiling(start + call->arguments[1]), WIRE_NO_ARENA,
                               .is_file = !(flags & MAP_ANONYMOUS), .kind = kind_of(call, flags)};
    range.accessible = range.is_file ? (protection & PROT_WRITE) != 0 : protection != PROT_NONE;
    bool is_own_shared = range.kind == WIRE_MAPPING_SHARED && !range.is_file;
    // Pages from hugetlbfs are not part of RSS.
    if (!(flags & MAP_HUGETLB) && ((flags & MAP_TYPE) == MAP_PRIVATE || is_own_shared))
        put_range(range);
    else
        ranges_unmap(range.start, range.end);
}

static void follow_brk(const struct kernel_call *call, struct extent pages)
{
    bool is_main_arena = call->origin == WIRE_BY_ALLOCATOR && backend.traits.has_glibc_heap;
    put_range((struct wire_range){pages.start, pages.end, is_main_arena ? 0 : WIRE_NO_ARENA,
                                  .accessible = true, .kind = kind_of(call, MAP_PRIVATE)});
}

static void follow_mremap(const struct kernel_call *call, long result)
{
    uint64_t start = system_failed(result) ? call->arguments[0] : result;
    uint64_t end = page_ceiling(start + call->arguments[system_failed(result) ? 1 : 2]);
    struct wire_range range = call->moved;
    range.start = start;
    range.end = end;
    range.arena = WIRE_NO_ARENA;
    if (call->moved.end)
        ranges_put(range);
}

static void follow_mappings(const struct kernel_call *call, long result)
{
    struct extent pages = pages_of(call);
    if (call->type == WIRE_MREMAP)
        follow_mremap(call, result);
    if (system_failed(result))
        return;
    if (call->release == RELEASE_DISCARD)
        idle_range_keep(pages);
    if (call->release)
        releases_note(call->release, pages, call->idle, clock_coarse_ns());
    else if (unmaps(call))
        releases_forget(pages.start, pages.end);
    else if (call->type == WIRE_MMAP)
        follow_mmap(call, result);
    else if (call->type == WIRE_MPROTECT)
        ranges_protect(pages.start, pages.end, (int)call->arguments[2]);
    else if (call->type == WIRE_BRK)
        follow_brk(call, pages);
}

static struct wire_event describe(const struct kernel_call *call, long result, uint64_t end_ns)
{
    const long *arguments = call->arguments;
    struct wire_event event = {
        .type = WIRE_EVENT_KERNEL_CALL,
        .time_ns = call->start_ns,
        .call = call->type,
        .origin = call->origin,
        .inside = call->inside,
        .address = arguments[0],
        .kernel = {arguments[1], end_ns - call->start_ns, (int32_t)arguments[2],
                   system_failed(result) ? (int32_t)-result : 0},
    };
    if ((call->type == WIRE_MMAP || call->type == WIRE_MREMAP) && !system_failed(result))
        event.address = result;
    if (call->type == WIRE_MREMAP) {
        event.kernel.bytes = arguments[2];
        event.kernel.argument = (int32_t)arguments[3];
    }
    if (call->type == WIRE_BRK)
        event.kernel.bytes = arguments[0] && arguments[1] ? arguments[0] - arguments[1] : 0;
    return event;
}

void kernel_log_end(struct kernel_call *call, long result)
{
    BOOKKEEPING;
    if (!call->is_logged || !is_tracing())
        return;
    if (call->trace_start_ns != trace.header->process.start_monotonic_ns)
        call->start_ns = clock_ns();
    struct wire_event event = describe(call, result, clock_ns());
    struct call_work work = {call_cost_end(event.kernel.duration_ns), extent_bytes(pages_of(call))};
    thread_log(&event);
    kernel_totals_add(&event, call->release && !system_failed(result) ? &call->judgement : NULL,
                      work);
    follow_mappings(call, result);
    if (call->inside == WIRE_INSIDE_NOTHING || call->inside == WIRE_INSIDE_BACKGROUND)
        ticks_poll(MAYBE_IN_ALLOCATOR);
}
