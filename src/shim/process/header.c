#include "shim/process/header.h"

#include "shim/backends/backend.h"
#include "shim/base/identity.h"
#include "shim/base/sections.h"
#include "shim/base/settings.h"
#include "shim/base/tracing.h"

#include <string.h>

void header_publish(bool forked)
{
    struct wire_header *header = trace.header;
    identity_describe(&header->process, forked);
    identity_read_host(header->host);
    header->backend = backend.description;
    // No replay can be made of a heap whose making was not seen.
    header->features =
        (tracing_is_late ? 0 : WIRE_FEATURE_HISTORY) | (settings.full ? WIRE_FEATURE_FULL : 0);
    trace.slots[WIRE_SHARED_SLOT].arena = WIRE_NO_ARENA;

    uint64_t magic;
    memcpy(&magic, WIRE_MAGIC, sizeof magic);
    store_release((wire_word *)header->magic, magic);
    store_release(tracing, true);
}
