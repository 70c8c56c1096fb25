// PostgreSQL.
#include "programs/program.h"

const struct program postgres_program = {
    .file_prefixes = {"postgres", "postmaster"},
    .is_server = true,
};
