#include "shim/sample/unwind.h"

#include "shim/backends/backend.h"
#include "shim/base/system.h"
#include "shim/sample/side_stack.h"
#include "shim/sample/unwind_rule.h"

#include <pthread.h>

// Set by the loader, near the top of the first thread's stack.
extern void *__libc_stack_end;

enum { CACHE_PLACES = 16384, CACHE_WAYS = 4, MAX_SHIM_FRAMES = 16 };

// Written on the side stack and read anywhere. A half-written entry fails the check.
struct cached_rule {
    uint64_t check; // return address ^ frame ^ rule
    wire_frame frame;
    union rule rule;
};

static struct cached_rule cache[CACHE_PLACES + CACHE_WAYS];
static bool cache_is_used;

static PER_THREAD struct extent known_stack;

struct walk {
    struct registers at;
    struct extent readable;
    struct stack *stack;
    unsigned steps;
    bool is_over;
};

static struct cached_rule *ways_of(uintptr_t address)
{
    return &cache[(address * 0x9e3779b97f4a7c15 >> 48) % CACHE_PLACES];
}

static bool find_rule(uintptr_t address, struct cached_rule *found)
{
    const struct cached_rule *ways = ways_of(address);
    for (unsigned way = 0; way < CACHE_WAYS; way++) {
        found->frame = load_relaxed(&ways[way].frame);
        found->rule.bits = load_relaxed(&ways[way].rule.bits);
        if ((load_relaxed(&ways[way].check) ^ found->frame ^ found->rule.bits) == address)
            return true;
    }
    return false;
}

static void remember_rule(uintptr_t address, const struct cached_rule *rule)
{
    static unsigned evictions;
    struct cached_rule *ways = ways_of(address), *entry = ways;
    while (entry < ways + CACHE_WAYS && entry->check)
        entry++;
    if (entry == ways + CACHE_WAYS)
        entry = ways + evictions++ % CACHE_WAYS;
    store_relaxed(&cache_is_used, true);
    store_relaxed(&entry->frame, rule->frame);
    store_relaxed(&entry->rule.bits, rule->rule.bits);
    store_relaxed(&entry->check, address ^ rule->frame ^ rule->rule.bits);
}

// An address outside every module is not remembered: a library may be loaded there later.
static struct cached_rule learn_rule(uintptr_t address)
{
    struct cached_rule learnt = {.frame = wire_frame_make(WIRE_NO_MODULE, address)};
    struct module module;
    if (!modules_find(address - 1, &module))
        return learnt;
    if (module.index != WIRE_NO_MODULE)
        learnt.frame = wire_frame_make(module.index, address - module.bias);
    learnt.rule = unwind_rule_decode(&module, address);
    remember_rule(address, &learnt);
    return learnt;
}

// Unwind data can be wrong, and a coroutine's stack can end anywhere, so the kernel is asked once
// about each page that is not known to be this thread's stack.
static bool read_word(struct walk *walk, uintptr_t address, uintptr_t *word)
{
    if (address % sizeof *word || address < walk->at.sp)
        return false;
    if (!extent_holds(known_stack, address) && !extent_holds(walk->readable, address)) {
        if (!system_can_read(address))
            return false;
        walk->readable = (struct extent){page_floor(address), page_floor(address) + page_bytes};
    }
    *word = *(const uintptr_t *)address;
    return true;
}

static bool move_to_caller(struct walk *walk, union rule rule)
{
    struct registers caller = walk->at;
    caller.sp = (rule.base == RULE_FROM_SP ? walk->at.sp : walk->at.fp) + rule.sp_offset;
    if (rule.base < RULE_FROM_SP || !read_word(walk, caller.sp + rule.ip_offset, &caller.ip) ||
        (rule.fp_offset && !read_word(walk, caller.sp + rule.fp_offset, &caller.fp)))
        return false;
    caller.ip = wire_frame_address(caller.ip); // without a pointer's signature
    walk->at = caller;
    return caller.ip != 0;
}

static void take_step(struct walk *walk, const struct cached_rule *found)
{
    struct stack *stack = walk->stack;
    if (!extent_holds(backend.shim_code, walk->at.ip))
        stack->frames[stack->count++] = found->frame;
    stack->through_backend |= extent_holds(backend.code, walk->at.ip);
    stack->cut_short = found->rule.base != RULE_OUTERMOST;
    walk->is_over = stack->count == WIRE_MAX_FRAMES ||
                    ++walk->steps == WIRE_MAX_FRAMES + MAX_SHIM_FRAMES ||
                    !move_to_caller(walk, found->rule);
}

static void walk_known_frames(struct walk *walk)
{
    struct cached_rule found;
    while (!walk->is_over && find_rule(walk->at.ip, &found))
        take_step(walk, &found);
}

static void walk_new_frames(void *argument)
{
    if (!unwind_rule_prepare())
        return;
    for (struct walk *walk = argument; !walk->is_over; walk_known_frames(walk)) {
        struct cached_rule learnt = learn_rule(walk->at.ip);
        take_step(walk, &learnt);
    }
}

// A walk that ends just below the thread's control block, or the process's arguments, was on the
// thread's own stack, which stays mapped for as long as the thread lives.
static void remember_stack(uintptr_t first_sp, uintptr_t last_sp)
{
    const uintptr_t reach = 256 * KIB;
    bool is_own = (uintptr_t)pthread_self() - last_sp < reach ||
                  (uintptr_t)__libc_stack_end + page_bytes - last_sp < reach;
    if (is_own && !extent_holds(known_stack, first_sp))
        known_stack = (struct extent){page_floor(first_sp), page_ceiling(last_sp)};
}

__attribute__((noinline)) void unwind_stack(struct stack *stack)
{
    struct registers first = arch_registers();
    struct walk walk = {
        first, {page_floor(first.sp), page_floor(first.sp) + page_bytes}, stack, 0, false};
    stack->count = 0;
    stack->cut_short = true;
    stack->through_backend = false;

    walk_known_frames(&walk);
    if (!walk.is_over)
        side_stack_run(walk_new_frames, &walk);
    if (!stack->cut_short)
        remember_stack(first.sp, walk.at.sp);
}

void unwind_forget(void)
{
    modules_forget();
    if (__atomic_exchange_n(&cache_is_used, false, __ATOMIC_RELAXED))
        system_discard(cache, sizeof cache);
}
