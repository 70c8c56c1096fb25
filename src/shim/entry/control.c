// What `malltrace attach` and `detach` call.
#include "shim/base/exports.h"
#include "shim/entry/late_frees.h"
#include "shim/process/attach.h"
#include "shim/process/loader_lock.h"

EXPORT long malltrace_control(long protocol, long order, long argument)
{
    if (protocol != WIRE_PROTOCOL || order < WIRE_ORDER_OPEN || order > WIRE_ORDER_STOP)
        return WIRE_OTHER_PROTOCOL;
    long outcome = attach_obey(order, argument);
    if (order == WIRE_ORDER_STOP && outcome == WIRE_DONE)
        late_frees_finish();
    return outcome;
}

static void do_nothing(void)
{
}

__attribute__((used)) static void (*resolve_under_lock(void))(void)
{
    loader_lock_on_resolve();
    return do_nothing;
}

EXPORT void malltrace_under_lock(void) __attribute__((ifunc("resolve_under_lock")));
