#include "programs/program.h"

#define X(name) &name##_program,
const struct program *const known_programs[] = {PROGRAM_TABLE(X) NULL};
#undef X

const struct program *program_by_file(const char *executable)
{
    static const struct program unknown;
    g_autofree char *file = g_path_get_basename(executable);
    for (const struct program *const *each = known_programs; *each; each++)
        for (const char *const *prefix = (*each)->file_prefixes; *prefix; prefix++)
            if (g_str_has_prefix(file, *prefix))
                return *each;
    return &unknown;
}

bool program_names(const char *const *prefixes, const char *name)
{
    for (; prefixes && *prefixes; prefixes++)
        if (g_str_has_prefix(name, *prefixes))
            return true;
    return false;
}
