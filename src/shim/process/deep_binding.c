#include "shim/process/deep_binding.h"

#include "shim/backends/backend.h"
#include "shim/base/redirect.h"
#include "shim/base/settings.h"
#include "shim/base/system.h"

#define X(id, symbol) ENTRY_##id,
static const enum entry ALLOCATOR_ENTRIES[] = {MALLOC_EXPORTS(X)};
#undef X

// If another library wraps even one of them, a deep-bound caller would not have reached that.
void deep_binding_start(void)
{
    struct redirection list[LENGTH_OF(ALLOCATOR_ENTRIES)];
    size_t count = 0;
    for (size_t i = 0; i < LENGTH_OF(ALLOCATOR_ENTRIES); i++) {
        enum entry entry = ALLOCATOR_ENTRIES[i];
        if (!backend.next[entry])
            continue;
        struct symbol first = lookup_from(lookup_program(), entry_names[entry]);
        if (!backend.in_libc[entry] || first.object != lookup_shim())
            return;
        list[count++] = (struct redirection){entry_names[entry], first.address};
    }
    if (!settings.without[FACILITY_REDIRECT])
        redirect_symbols(lookup_libc(), list, count);
}
