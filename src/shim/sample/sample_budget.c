#include "shim/sample/sample_budget.h"

#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/pages/census_windows.h"
#include "shim/sample/live_samples.h"

// What a sample and its free cost. A measured time would mostly show preemption and page faults.
enum { SAMPLE_NS = 500, FRAME_NS = 10, RESIDENCY_NS = 400, PAGE_NS = 2 };

// Samples may take 1 part in 200 of the CPU time, and the interval grows 64-fold at most for that.
enum { CPU_PARTS = 200, MAX_CPU_DOUBLINGS = 6 };
static const uint64_t REVIEW_CPU_NS = 20 * MS_NS;

// The interval doubles once for each `step` live samples above `from`. The default keeps the table
// small and the filter sparse; an interval that the user chose yields only near the table's end.
static const struct crowding {
    uint32_t from, step;
} DEFAULT_CROWDING = {8192, 4096}, FIXED_CROWDING = {49152, 512};

static const uint64_t MAX_INTERVAL_BYTES = (uint64_t)1 << 48;

static uint64_t charged_ns, reviewed_cpu_ns;
static unsigned cpu_doublings;

static unsigned doublings_for(struct crowding crowding)
{
    uint32_t live = live_samples_count();
    return live < crowding.from ? 0 : (live - crowding.from) / crowding.step + 1;
}

void sample_budget_update(void)
{
    struct wire_header *header = trace.header;
    uint64_t interval = load_relaxed(&header->control.sample_bytes);
    unsigned doublings = doublings_for(FIXED_CROWDING);
    if (!load_relaxed(&header->control.sample_is_fixed)) {
        unsigned for_table = doublings_for(DEFAULT_CROWDING),
                 for_cpu = load_relaxed(&cpu_doublings);
        doublings = for_table > for_cpu ? for_table : for_cpu;
    }
    if (!interval)
        census_stop();
    interval =
        interval > MAX_INTERVAL_BYTES >> doublings ? MAX_INTERVAL_BYTES : interval << doublings;
    if (interval != load_relaxed(&header->sample_bytes))
        store_relaxed(&header->sample_bytes, interval);
}

void sample_budget_charge(unsigned frames)
{
    add_shared(&charged_ns, SAMPLE_NS + FRAME_NS * frames);
    sample_budget_update();
}

void sample_budget_charge_pages(uint64_t pages)
{
    add_shared(&charged_ns, RESIDENCY_NS + PAGE_NS * pages);
}

void sample_budget_review(uint64_t cpu_ns)
{
    if (cpu_ns >= reviewed_cpu_ns + REVIEW_CPU_NS) {
        uint64_t allowed_ns = (cpu_ns - reviewed_cpu_ns) / CPU_PARTS;
        uint64_t undoubled_ns = __atomic_exchange_n(&charged_ns, 0, __ATOMIC_RELAXED)
                                << cpu_doublings;
        unsigned doublings = 0;
        while (doublings < MAX_CPU_DOUBLINGS && undoubled_ns >> doublings > allowed_ns)
            doublings++;
        store_relaxed(&cpu_doublings, doublings);
        reviewed_cpu_ns = cpu_ns;
    }
    sample_budget_update();
}

void sample_budget_reset(void)
{
    charged_ns = reviewed_cpu_ns = cpu_doublings = 0;
    sample_budget_update();
}
