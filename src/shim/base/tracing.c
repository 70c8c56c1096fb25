#include "shim/base/tracing.h"

#include "shim/base/system.h"

#include <sys/mman.h>

static bool unwiped_flag;
bool *tracing = &unwiped_flag;

void tracing_move_to_wiped_page(void)
{
    long page = system_call(mmap, NULL, page_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (system_failed(page))
        return;
    system_call(madvise, page, page_bytes, MADV_WIPEONFORK);
    tracing = (bool *)page;
}
