#include "shim/entry/class_path.h"

__attribute__((noinline)) void *class_path_end_allocation(void *block, size_t bytes,
                                                          enum state outer)
{
    if (likely(block) &&
        unlikely(!(outer == STATE_FAST_HEADER ? count_allocation_by_header(block, bytes)
                                              : count_allocation_by_request(block, bytes))))
        return finish_allocation(block, bytes, outer);
    thread_set_state(outer);
    return block;
}

__attribute__((noinline)) void class_path_free(void *block, enum state outer)
{
    if (unlikely(!(outer == STATE_FAST_HEADER
                       ? count_free_by_header(block)
                       : count_free_by_size(block, backend_usable_bytes(block)))))
        return finish_free(block, outer);
    NEXT(FREE, free)(block);
    thread_set_state(outer);
}
