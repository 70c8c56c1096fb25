#include "shim/process/wiring.h"

#include "shim/backends/backend.h"
#include "shim/base/redirect.h"
#include "shim/base/relink.h"
#include "shim/base/system.h"

#define X(id, ...) [ENTRY_##id] = true,
static const bool IS_ALLOCATORS[ENTRIES] = {MALLOC_EXPORTS(X) OTHER_NAME_TABLE(X)
                                                OPERATOR_TABLE(X, X)};
static const bool IS_ONLY_OURS[ENTRIES] = {OWN_EXPORTS(X)};
#undef X

static bool is_connected;

// Another library's operator new or strdup ends in the backend's malloc, where it is counted.
static bool is_wanted(enum entry entry)
{
    return backend.next[entry] && !IS_ONLY_OURS[entry] &&
           (backend.owns[entry] || !IS_ALLOCATORS[entry]);
}

// The symbols go first, so that no word is bound the old way behind the pass.
static long rewire(bool to_shim)
{
    const struct link_map *shim = lookup_shim();
    struct relink list[ENTRIES];
    size_t count = 0;
    long result = 0;
    for (enum entry entry = 0; entry < ENTRIES; entry++) {
        if (!is_wanted(entry))
            continue;
        const char *name = entry_names[entry];
        const void *ours = lookup_in(shim, name).address, *theirs = backend.next[entry];
        list[count] = (struct relink){name, to_shim ? theirs : ours, to_shim ? ours : theirs};
        long changed = redirect_symbols(lookup_from(lookup_program(), name).object,
                                        &(struct redirection){name, list[count++].to}, 1);
        result = result ? result : changed;
    }
    long relinked = relink_objects(list, count);
    return result ? result : relinked;
}

long wiring_connect(void)
{
    is_connected = true;
    return rewire(true);
}

long wiring_disconnect(void)
{
    long result = is_connected ? rewire(false) : 0;
    is_connected = result < 0;
    return result;
}
