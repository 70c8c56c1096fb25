// Makes stacks readable: finds the frame that means something, past my_malloc, std::vector and
// their like, and groups the sites by it.
#pragma once

#include "analysis/sites.h"
#include "programs/program.h"

// Labels belong to the symbols.
struct attribution {
    const char *caller;  // never NULL
    const char *through; // the wrapper that it called, or NULL
    const char *via;     // what the caller was working for, or NULL
};

struct attribution callers_attribute(struct symbols *symbols, size_t site);

// For the stack of a kernel call, which may start inside the allocator.
struct attribution callers_attribute_kernel_call(const struct model *model, size_t site);

// Which subsystem of a known program a site allocates for, and the frame that shows it. With none,
// `function` is the site's caller.
struct subsystem_match {
    const struct subsystem *subsystem;
    const char *function;
};

struct subsystem_match callers_subsystem(const struct model *model, size_t site);

// Whether a function of this name only hands a request for memory on.
bool callers_is_wrapper(const char *label);

// Fills in sites->callers, and the `caller` of each site that is large enough to matter.
void callers_group(struct symbols *symbols, struct sites *sites);
