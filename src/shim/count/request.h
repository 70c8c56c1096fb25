// What a caller asked the allocator for.
#pragma once

#include "wire/stream.h"

#include <stddef.h>

struct request {
    size_t bytes;
    enum wire_stream_type type;
    size_t alignment;
};
