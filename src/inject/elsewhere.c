// On other processors inject_open refuses, so there is never a target to borrow from.
#include "inject/arena_tops.h"
#include "inject/borrow.h"

#ifndef __x86_64__
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct inject_loan *inject_borrow(struct inject_target *target,
                                  const struct inject_system_call *system_calls, GError **error)
{
    g_assert_not_reached();
}

uint64_t inject_place(struct inject_loan *loan, const void *data, size_t bytes)
{
    g_assert_not_reached();
}

uint64_t inject_place_string(struct inject_loan *loan, const char *text)
{
    g_assert_not_reached();
}

uint64_t inject_place_code(struct inject_loan *loan, const void *code, size_t bytes)
{
    g_assert_not_reached();
}

bool inject_call(struct inject_loan *loan, uint64_t function,
                 const uint64_t arguments[INJECT_MOST_ARGUMENTS], uint64_t *result, GError **error)
{
    g_assert_not_reached();
}

void inject_give_back(struct inject_loan *loan)
{
    g_assert_not_reached();
}

bool arena_tops_release(const struct inject_target *target, struct inject_loan *loan,
                        const struct glibc_walk *walk, GError **error)
{
    g_assert_not_reached();
}
#endif
