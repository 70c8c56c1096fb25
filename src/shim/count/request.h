// What a caller asked the allocator for.
#pragma once

#include "shim/backends/backend.h"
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

// Whether its block is as large as the others on its page, where the backend keeps one size to
// each.
static inline bool request_is_typical(struct request request)
{
    return request.type != WIRE_STREAM_ALIGNED || !backend.traits.aligns_within_blocks;
}
