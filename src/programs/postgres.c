// PostgreSQL.
#include "programs/program.h"

const struct program postgres_program = {
    .file_prefixes = {"postgres", "postmaster"},
    .is_server = true,
    .pool = {"the shared buffers",
             {.kind = CURE_ACTION,
              .setting = "lower shared_buffers",
              .note = "Only if the server must use less. All its processes share them, and each "
                      "counts the part that it has touched."},
             {"PGSharedMemoryCreate"}},
};
