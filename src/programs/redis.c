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

static const char *const wrappers[] = {"zmalloc",        "zcalloc",         "zrealloc",   "ztry",
                                       "valkey_malloc",  "sdsnewlen",       "_sdsnewlen", "sdsdup",
                                       "sdsMakeRoomFor", "_sdsMakeRoomFor", NULL};

static const struct subsystem subsystems[] = {
    {"the replication buffer", SUBSYSTEM_OF_THE_LOAD,
     "lower repl-backlog-size, or the replicas' client-output-buffer-limit",
     "A replica that falls further behind then needs a full sync.",
     .functions = {"feedReplicationBuffer", "replicationFeed"}},
    {"clients' output buffers", SUBSYSTEM_OF_THE_LOAD, "set client-output-buffer-limit",
     "A client that does not read its replies is then disconnected. CLIENT LIST shows it, by omem.",
     .functions = {"addReply", "_addReply"}},
    {"cached Lua scripts", SUBSYSTEM_OF_THE_LOAD, "SCRIPT FLUSH, and pass values as arguments",
     "Each distinct text of EVAL is kept.", .functions = {"luaCreateFunction"}},
    {"keys and values", SUBSYSTEM_OF_THE_LOAD, "set maxmemory, with an eviction policy",
     "Or give the keys a time to live. If many have already gone and RSS has stayed, activedefrag "
     "moves the rest together.",
     .functions = {"dbAdd", "createObject", "createStringObject", "createRawStringObject",
                   "createEmbeddedStringObject", "rdbLoadObject", "setrangeCommand", "hashTypeSet",
                   "quicklistPush"}},
    {0},
};

const struct program redis_program = {
    .wrappers = wrappers,
    .subsystems = subsystems,
    .file_prefixes = {"redis-", "valkey-", "keydb-"},
    .is_server = true,
    .built_in_cures = built_in_cures,
};
