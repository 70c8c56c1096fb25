#include "trace/header.h"

#include "trace/version_1.h"
#include "wire/secrets.h"
#include "words/arguments.h"

#include <inttypes.h>
#include <string.h>

static const uint32_t CAPACITIES[] = {
#define X(id, name, type, capacity) capacity,
    WIRE_SECTION_TABLE(X)
#undef X
};

static bool section_fits(const struct wire_header *header, enum wire_section_id id)
{
    const struct wire_section *section = &header->sections[id];
    if (!trace_is_convertible(header, id))
        return false;
    return section->count == 0 ||
           (section->record_bytes && section->count <= section->capacity &&
            section->offset % sizeof(wire_word) == 0 && section->offset <= header->file_bytes &&
            (uint64_t)section->count * section->record_bytes <=
                header->file_bytes - section->offset);
}

// No count may pass today's capacity, which is what bounds a reader's memory and time.
static bool check_sections(const struct wire_header *header, const char *path, GError **error)
{
    for (enum wire_section_id id = 0; id < WIRE_SECTIONS; id++) {
        if (!section_fits(header, id))
            return trace_fail(error, TRACE_ERROR_DAMAGED,
                              "%s is damaged: its %s section does not fit", path,
                              wire_section_name(id));
        if (header->sections[id].count > CAPACITIES[id])
            return trace_fail(error, TRACE_ERROR_NEWER,
                              "%s has %" PRIu32 " %s, and this malltrace reads up to %" PRIu32
                              ": use a newer malltrace",
                              path, header->sections[id].count, wire_section_name(id),
                              CAPACITIES[id]);
    }
    return true;
}

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')
#define TERMINATE_LIST(text) ((text)[sizeof(text) - 2] = TERMINATE(text))

// An earlier shim knew fewer secrets. Every output, and every packed trace, starts from this copy.
static void mask_arguments(struct wire_process *process)
{
    g_autofree char *stored = g_memdup2(process->arguments, sizeof process->arguments);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *word = stored; *word && arguments_are_kept(); word += strlen(word) + 1)
        g_ptr_array_add(words, word);
    g_ptr_array_add(words, NULL);
    wire_mask_list((char **)words->pdata, process->arguments, sizeof process->arguments);
    if (!arguments_are_kept())
        memset(process->title, 0, sizeof process->title);
}

static void mend(struct wire_header *header)
{
    TERMINATE(header->process.name);
    TERMINATE(header->process.executable);
    TERMINATE(header->process.cgroup);
    TERMINATE_LIST(header->process.title);
    TERMINATE_LIST(header->process.arguments);
    TERMINATE_LIST(header->process.settings);
    TERMINATE(header->host);
    TERMINATE(header->backend.version);
    TERMINATE(header->backend.path);
    mask_arguments(&header->process);
    if (!wire_allocator_info(header->backend.allocator))
        header->backend.allocator = WIRE_OTHER_ALLOCATOR;
}

bool trace_read_header(struct wire_header *header, const void *stored, uint64_t file_bytes,
                       const char *path, GError **error)
{
    *header = trace_upgrade_header(stored, MIN(file_bytes, sizeof *header));
    if (memcmp(header->magic, WIRE_MAGIC, MIN(file_bytes, sizeof header->magic)) != 0)
        return trace_fail(error, TRACE_ERROR_NOT_A_TRACE, "%s is not a malltrace trace", path);
    if (header->version > WIRE_VERSION)
        return trace_fail(error, TRACE_ERROR_NEWER,
                          "%s has format version %" PRIu32
                          ", and this malltrace reads up to version %d: use a newer malltrace",
                          path, header->version, WIRE_VERSION);
    uint64_t least_bytes = MAX(header->file_bytes, V1_HEADER_BYTES);
    if (file_bytes < least_bytes)
        return trace_fail(error, TRACE_ERROR_CUT_SHORT,
                          "%s is cut short: it has %" PRIu64 " bytes of at least %" PRIu64, path,
                          file_bytes, least_bytes);
    if (header->version == 0 || header->header_bytes < V1_HEADER_BYTES ||
        header->header_bytes > header->file_bytes)
        return trace_fail(error, TRACE_ERROR_DAMAGED, "%s is damaged: its header is wrong", path);
    mend(header);
    return check_sections(header, path, error);
}
