// Redis and its forks. Upstream builds in a jemalloc of its own, which tells Redis which keys to
// move; a build on the system's allocator cannot defragment.
#include "programs/program.h"

static const struct cure_row built_in_cures[] = {
    {.kind = CURE_ACTION,
     .setting = "redis-cli INFO memory",
     .note = "used_memory is the data, allocator_frag_bytes is free beside keys that live on, and "
             "allocator_rss_bytes is free in whole pages, which MEMORY PURGE gives back."},
    {.kind = CURE_ACTION,
     .setting = "redis-cli CONFIG SET activedefrag yes",
     .risk = RISK_SLOWER,
     .note = "If allocator_frag_bytes is large, as after many keys have expired or been evicted. "
             "It needs no restart, and starts once active-defrag-ignore-bytes are wasted."},
    {0},
};

const struct program redis_program = {
    .file_prefixes = {"redis-", "valkey-", "keydb-"},
    .is_server = true,
    .built_in_cures = built_in_cures,
};
