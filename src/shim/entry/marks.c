// Records the marks that a program makes through malltrace.h.
#include "shim/base/bookkeeping.h"
#include "shim/base/clock.h"
#include "shim/base/exports.h"
#include "shim/base/system.h"
#include "shim/base/thread.h"
#include "shim/base/tracing.h"
#include "shim/measure/ticks.h"
#include "shim/process/startup.h"

EXPORT void malltrace_record_mark(const char *label)
{
    startup_if_needed();
    BOOKKEEPING;
    if (!is_tracing() || !label)
        return;
    // The tick comes first, so that it belongs to the phase that ends here.
    ticks_take_now(0);

    struct wire_mark mark = {.time_ns = clock_ns(), .tid = thread_id()};
    memcpy(mark.label, label, strnlen(label, sizeof mark.label - 1));
    uint64_t number = add_shared(&trace.header->marks_made, 1) - 1;
    uint32_t half = trace.header->sections[WIRE_MARKS].capacity / 2;
    uint32_t place = number < half ? number : half + number % half;
    if (section_extend(WIRE_MARKS, place + 1))
        wire_write_sealed(&trace.marks[place], &mark, sizeof mark);
}
