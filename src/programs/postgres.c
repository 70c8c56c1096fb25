// PostgreSQL.
#include "programs/program.h"

static const char *const wrappers[] = {
    "palloc",          "repalloc",  "pstrdup", "MemoryContext", "AllocSet",
    "GenerationAlloc", "SlabAlloc", "lappend", "list_",         NULL};

// The planner reads the catalogs, whose caches outlive the plan.
static const struct subsystem subsystems[] = {
    {"catalog caches", SUBSYSTEM_OF_THE_LOAD, "have the pool reconnect now and then",
     "A backend keeps an entry for every table and partition that it has used, and no setting caps "
     "them.",
     .functions = {"SearchCatCache", "SearchSysCache", "RelationIdGetRelation"}},
    {"prepared plans", SUBSYSTEM_OF_A_SESSION, "have that client DEALLOCATE its statements",
     "A backend keeps the plan cache's entry for each until then, or until DISCARD ALL or a "
     "disconnect. pg_prepared_statements lists them.",
     .functions = {"CreateCachedPlan", "CompleteCachedPlan", "GetCachedPlan", "PrepareQuery",
                   "StorePreparedStatement"}},
    {"sorts and hash tables", SUBSYSTEM_OF_THE_LOAD, "lower work_mem",
     "Each sort or hash of each query may take that much, and a hash hash_mem_multiplier times it. "
     "Index builds follow maintenance_work_mem.",
     .functions = {"tuplesort_", "tuplestore_", "ExecHashTable", "LookupTupleHashEntry",
                   "MultiExecHash", "tbm_"}},
    {0},
};

const struct program postgres_program = {
    .file_prefixes = {"postgres", "postmaster"},
    .is_server = true,
    .wrappers = wrappers,
    .subsystems = subsystems,
    .find_connection = "SELECT * FROM pg_stat_activity WHERE pid = ",
    .forks_connections = true,
    .pool = {"the shared buffers",
             {.kind = CURE_ACTION,
              .setting = "lower shared_buffers",
              .note = "Only if the server must use less. All its processes share them, and each "
                      "counts the part that it has touched."},
             {"PGSharedMemoryCreate"}},
};
