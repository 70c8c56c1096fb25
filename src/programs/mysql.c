// MySQL and MariaDB, with RocksDB.
#include "programs/program.h"

static const char *const wrappers[] = {"MEM_ROOT::",
                                       "my_internal_malloc",
                                       "my_raw_malloc",
                                       "strmake_root",
                                       "memdup_root",
                                       "multi_alloc_root",
                                       "ut::detail::",
                                       "mem_root_deque::",
                                       "Mem_root_array",
                                       "mem_heap_",
                                       "Binary_string::",
                                       "String::mem_realloc",
                                       NULL};

// A statement opens its tables, and an open table is instrumented, so the order matters.
static const struct subsystem subsystems[] = {
    {"the table cache", SUBSYSTEM_OF_THE_LOAD, "lower table_open_cache",
     "Each connection that uses a table at the same time keeps a copy of it open. A smaller cache "
     "opens tables more often; "
     "FLUSH TABLES empties it now.",
     .functions = {"open_table_from_share", "open_table_def", "tdc_acquire_share",
                   "get_table_share", "alloc_table_share", "read_statistics_for_tables"}},
    {"prepared statements", SUBSYSTEM_OF_A_SESSION,
     "close the statements; max_prepared_stmt_count caps them",
     "A client keeps each statement until it closes it or disconnects. Past the cap, PREPARE fails "
     "for every client.",
     .functions = {"Prepared_statement::prepare", "Prepared_statement::Prepared_statement",
                   "mysql_sql_stmt_prepare", "mysqld_stmt_prepare"}},
    {"performance_schema", SUBSYSTEM_FIXED, "lower its sizes, or set performance_schema=OFF",
     "It never gives memory back. SHOW ENGINE PERFORMANCE_SCHEMA STATUS lists its tables' sizes. A "
     "change takes a restart.",
     .functions = {"pfs_malloc", "PFS_", "initialize_performance_schema"}},
    {"RocksDB's index and filter blocks", SUBSYSTEM_OF_THE_LOAD,
     "set rocksdb_cache_index_and_filter_blocks=ON",
     "They then count against the block cache, and no longer grow with the number of open files.",
     .functions = {"rocksdb::BlockBasedTable::Open",
                   "rocksdb::BlockBasedTable::PrefetchIndexAndFilterBlocks"}},
    {"RocksDB's block cache", SUBSYSTEM_FIXED, "lower rocksdb_block_cache_size",
     "More reads then go to the page cache or the disk.",
     .functions = {"rocksdb::BlockFetcher::",
                   "rocksdb::BlockBasedTable::MaybeReadBlockAndLoadToCache",
                   "rocksdb::LRUCacheShard::"}},
    {"RocksDB's memtables", SUBSYSTEM_FIXED, "set rocksdb_db_write_buffer_size",
     "It caps them all together, at the price of more flushes.",
     .functions = {"rocksdb::MemTable::"}},
    {"temporary tables", SUBSYSTEM_OF_THE_LOAD, "lower tmp_table_size",
     "A larger one then goes to disk. In MySQL, temptable_max_ram caps them all together.",
     .functions = {"temptable::", "handler::ha_write_tmp_row", "create_tmp_table",
                   "instantiate_tmp_table"}},
    {"sort buffers", SUBSYSTEM_OF_THE_LOAD, "lower sort_buffer_size",
     "Each sort takes up to that much. Raise it only for the sessions that need it.",
     .functions = {"Filesort_buffer::", "filesort"}},
    {"join buffers", SUBSYSTEM_OF_THE_LOAD, "lower join_buffer_size",
     "Each join without an index takes up to that much, so an index helps more.",
     .functions = {"JOIN_CACHE", "hash_join_buffer::", "HashJoinIterator::BuildHashTable"}},
    {"MEMORY tables", SUBSYSTEM_OF_THE_LOAD, "lower max_heap_table_size",
     "It caps each table that is created from then on. DELETE gives nothing back; TRUNCATE does.",
     .functions = {"handler::ha_write_row", "ha_heap::write_row"}, .innermost = "my_"},
    {"the key cache", SUBSYSTEM_FIXED, "lower key_buffer_size", "Only MyISAM tables use it.",
     .functions = {"init_key_cache"}},
    {"Aria's page cache", SUBSYSTEM_FIXED, "lower aria_pagecache_buffer_size",
     "Temporary tables on disk use it too.", .functions = {"init_pagecache"}},
    {0},
};

#define BOTH_SERVERS                                                                               \
    .is_server = true, .wrappers = wrappers, .subsystems = subsystems,                             \
    .pool = {"the InnoDB buffer pool",                                                             \
             {.kind = CURE_ACTION,                                                                 \
              .setting = "lower innodb_buffer_pool_size",                                          \
              .note = "Only if the server must use less: InnoDB maps its pool itself, and a pool " \
                      "that has filled is doing its job."},                                        \
             {"buf_pool", "buf_chunk", "my_virtual_mem_", "my_large_virtual"}}

const struct program mysql_program = {
    BOTH_SERVERS,
    .file_prefixes = {"mysqld"},
    .find_connection = "SELECT * FROM performance_schema.threads WHERE THREAD_OS_ID = ",
};

const struct program mariadb_program = {
    BOTH_SERVERS,
    .file_prefixes = {"mariadbd"},
    .find_connection = "SELECT * FROM information_schema.processlist WHERE TID = ",
};
