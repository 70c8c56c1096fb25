// What a caller asked the allocator for.
#pragma once

#include "wire/stream.h"

#include <stddef.h>

struct request {
    size_t bytes;
    enum wire_stream_type type;
    size_t alignment;
};

static inline unsigned request_alignment_log2(struct request request)
{
    return request.alignment > 1 ? 64 - __builtin_clzll(request.alignment - 1) : 0;
}
