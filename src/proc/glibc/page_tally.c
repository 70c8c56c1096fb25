#include "proc/glibc/page_tally.h"

static void close_page(struct page_tally *tally, uint64_t page_bytes)
{
    struct glibc_usage *usage = tally->usage;
    uint64_t *bytes = tally->bytes;
    if (resident_memory_has(tally->memory, tally->at - 1)) {
        usage->resident_bytes += page_bytes;
        usage->used_bytes += bytes[PAGE_LIVE];
        usage->unread_bytes += bytes[PAGE_UNREAD];
        *(bytes[PAGE_FREE] == page_bytes ? &usage->retained_bytes : &usage->fragmented_bytes) +=
            bytes[PAGE_FREE];
    } else {
        usage->untouched_bytes += bytes[PAGE_LIVE];
        usage->absent_bytes += bytes[PAGE_UNREAD];
    }
    memset(tally->bytes, 0, sizeof tally->bytes);
}

void page_tally_add_pages(struct page_tally *tally, enum page_content content, uint64_t end)
{
    uint64_t page_bytes = UINT64_C(1) << tally->memory->page_shift;
    for (end = MIN(end, tally->end); tally->at < end;) {
        uint64_t page_end = (tally->at | (page_bytes - 1)) + 1, next = MIN(end, page_end);
        tally->bytes[content] += next - tally->at;
        tally->at = next;
        tally->page_end = page_end;
        if (next == page_end)
            close_page(tally, page_bytes);
    }
}
