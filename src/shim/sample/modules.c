#include "shim/sample/modules.h"

#include "shim/backends/backend.h"
#include "shim/base/identity.h"
#include "shim/base/sections.h"
#include "shim/base/settings.h"
#include "shim/base/system.h"
#include "shim/pages/ranges.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

// The start of glibc 2.35's struct dl_find_object, which older headers lack.
struct found_object {
    unsigned long long flags;
    void *map_start, *map_end;
    const struct link_map *object;
    void *rest[12];
};

static int (*find_object)(void *address, struct found_object *found);

// The latest objects that were looked up. An entry counts while `generation` is unchanged.
static struct known {
    const struct link_map *object;
    uint64_t generation;
    struct module module;
} known[64];
static uint64_t generation = 1;

// Relocation writes to nearly all of a data segment as small as this, so it counts as anonymous,
// which is cheaper to ask about.
enum { SMALL_DATA_BYTES = 64 * 1024 };

static void add_segment(uint64_t start, const Elf64_Phdr *segment)
{
    struct wire_range range = {page_floor(start), page_ceiling(start + segment->p_memsz),
                               WIRE_NO_ARENA, WIRE_OWNER_STATIC, .accessible = true};
    ranges_put(range);
    range.end = page_ceiling(start + segment->p_filesz);
    range.is_file = true;
    if (segment->p_filesz > SMALL_DATA_BYTES)
        ranges_put(range);
}

static void add_static_data(const struct link_map *object)
{
    size_t count = 0;
    const Elf64_Phdr *segments = object != lookup_shim() ? lookup_segments(object, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && segments[i].p_flags & PF_W)
            add_segment(object->l_addr + segments[i].p_vaddr, &segments[i]);
}

static void read_build_id(const char *note, const char *end, size_t alignment,
                          struct wire_module *record)
{
    while (note + sizeof(Elf64_Nhdr) <= end) {
        const Elf64_Nhdr *header = (const Elf64_Nhdr *)note;
        const char *name = note + sizeof *header;
        const char *value =
            note + (sizeof *header + header->n_namesz + alignment - 1) / alignment * alignment;
        note = value + (header->n_descsz + alignment - 1) / alignment * alignment;
        if (note <= end && header->n_type == NT_GNU_BUILD_ID && header->n_namesz == sizeof "GNU" &&
            !memcmp(name, "GNU", sizeof "GNU") && header->n_descsz <= sizeof record->build_id) {
            record->build_id_bytes = header->n_descsz;
            memcpy(record->build_id, value, header->n_descsz);
        }
    }
}

static void read_path(const struct link_map *object, struct wire_module *record)
{
    const char *name = object == lookup_program() ? identity.executable : object->l_name;
    bool is_relative = name[0] != '/' && strchr(name, '/');
    size_t length = is_relative && system_call(getcwd, record->path, sizeof record->path - 1) > 0
                        ? strlen(record->path)
                        : 0;
    snprintf(record->path + length, sizeof record->path - length, "%s%s", length ? "/" : "", name);

    struct stat status = {0};
    if (!record->build_id_bytes &&
        system_call(newfstatat, AT_FDCWD, record->path, &status, 0) == 0) {
        record->file_bytes = status.st_size;
        record->mtime_ns = status.st_mtim.tv_sec * SECOND_NS + status.st_mtim.tv_nsec;
    }
}

static unsigned index_of(const struct wire_module *record)
{
    const size_t skipped = offsetof(struct wire_module, file_bytes);
    for (uint32_t index = 0; index < section_count(WIRE_MODULES); index++)
        if (!memcmp((char *)&trace.modules[index] + skipped, (const char *)record + skipped,
                    sizeof *record - skipped))
            return index;
    uint32_t index = section_append(WIRE_MODULES, 1);
    if (index == NO_RECORD)
        return WIRE_NO_MODULE;
    wire_write_sealed(&trace.modules[index], record, sizeof *record);
    return index;
}

static struct module describe(const struct link_map *object)
{
    struct wire_module record = {.bias = object->l_addr};
    struct module module = {.bias = object->l_addr, .extent = lookup_extent(object, 0)};
    size_t count;
    const Elf64_Phdr *segments = lookup_segments(object, &count);
    for (size_t i = 0; i < count; i++) {
        const char *start = (const char *)(object->l_addr + segments[i].p_vaddr);
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            module.eh_frame_header = start;
        if (segments[i].p_type == PT_NOTE && extent_holds(module.extent, (uintptr_t)start))
            read_build_id(start, start + segments[i].p_filesz, segments[i].p_align == 8 ? 8 : 4,
                          &record);
    }
    read_path(object, &record);
    module.index = index_of(&record);
    return module;
}

void modules_start(void)
{
    if (!settings.without[FACILITY_FIND_OBJECT])
        find_object = lookup_from(lookup_program(), "_dl_find_object").address;
    for (const struct link_map *object = lookup_program(); object; object = object->l_next)
        add_static_data(object);
    describe(lookup_program());
    describe(backend.object);
}

// Before glibc 2.35 the only lock-free way is the loader's list itself. The shim's dlclose keeps
// this out while it unlinks an object, and the loader's flag covers its own changes.
static const struct link_map *search_list(uintptr_t address)
{
    const struct link_map *best = NULL;
    const struct r_debug *loader = lookup_loader_state();
    for (const struct link_map *object = loader->r_map; object; object = object->l_next) {
        if (load_acquire(&loader->r_state) != RT_CONSISTENT)
            return NULL;
        if (object->l_addr <= address && (!best || object->l_addr > best->l_addr))
            best = object;
    }
    return best;
}

static const struct link_map *object_at(uintptr_t address)
{
    struct found_object found;
    if (!find_object)
        return search_list(address);
    return find_object((void *)address, &found) == 0 ? found.object : NULL;
}

bool modules_find(uintptr_t address, struct module *module)
{
    const struct link_map *object = object_at(address);
    if (!object)
        return false;
    struct known *entry = &known[((uintptr_t)object * 0x9e3779b97f4a7c15 >> 32) % LENGTH_OF(known)];
    uint64_t now = load_acquire(&generation);
    if (entry->object != object || entry->generation != now ||
        entry->module.bias != object->l_addr) {
        *entry = (struct known){object, now, describe(object)};
        add_static_data(object);
    }
    *module = entry->module;
    return extent_holds(module->extent, address);
}

void modules_forget(void)
{
    add_shared(&generation, 1);
}

bool modules_walks_loaders_list(void)
{
    return !find_object;
}
