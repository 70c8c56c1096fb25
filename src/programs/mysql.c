// MySQL and MariaDB.
#include "programs/program.h"

const struct program mysql_program = {
    .file_prefixes = {"mysqld", "mariadbd"},
    .is_server = true,
    .pool = {"the InnoDB buffer pool",
             {.kind = CURE_ACTION,
              .setting = "lower innodb_buffer_pool_size",
              .note = "Only if the server must use less: InnoDB maps its pool itself, and a pool "
                      "that has filled is doing its job."},
             {"buf_pool", "buf_chunk", "my_virtual_mem_", "my_large_virtual"}},
};
