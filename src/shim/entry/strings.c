// strdup and strndup. libc's call malloc, where their blocks are counted. An allocator's own, as
// mimalloc has from 2.1.4, do not.
#include "shim/entry/fast_path.h"

#include <string.h>

static bool is_allocators_own(enum entry entry)
{
    startup_if_needed();
    return backend.owns[entry] && !backend.in_libc[entry];
}

static char *end_copy(enum state outer, char *copy)
{
    return end_measured(outer, copy,
                        (struct request){copy ? strlen(copy) + 1 : 0, WIRE_STREAM_MALLOC, 0});
}

EXPORT char *strdup(const char *text)
{
    enum state outer = is_allocators_own(ENTRY_STRDUP) ? thread_enter(STATE_IN_MALLOC) : STATE_OFF;
    if (outer == STATE_OFF)
        return NEXT(STRDUP, strdup)(text);
    return end_copy(outer, NEXT(STRDUP, strdup)(text));
}

EXPORT char *strndup(const char *text, size_t most)
{
    enum state outer = is_allocators_own(ENTRY_STRNDUP) ? thread_enter(STATE_IN_MALLOC) : STATE_OFF;
    if (outer == STATE_OFF)
        return NEXT(STRNDUP, strndup)(text, most);
    return end_copy(outer, NEXT(STRNDUP, strndup)(text, most));
}
