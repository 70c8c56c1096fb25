#include "shim/base/unlinked.h"

#include "shim/base/lookup.h"

struct search {
    const char *name;
    void *address;
};

static int search_list(struct dl_phdr_info *first, size_t bytes, void *context)
{
    (void)first, (void)bytes;
    struct search *search = context;
    struct symbol symbol = lookup_from(lookup_program(), search->name);
    if (symbol.object == lookup_shim())
        symbol = lookup_from(symbol.object->l_next, search->name);
    search->address = symbol.address;
    return 1;
}

// libc is never unloaded, so what it has takes no lock.
void *unlinked_find(const char *name)
{
    struct search search = {name, lookup_in(lookup_libc(), name).address};
    if (!search.address)
        dl_iterate_phdr(search_list, &search);
    return search.address;
}
