#include "symbols/binary.h"

#include "symbols/debug_file.h"
#include "symbols/symbol_table.h"

struct binary {
    Elf *elf, *debug_elf; // at least one of them
    struct symbol_table *table;
    struct debug_info *info; // or NULL
    enum module_state state;
    GHashTable *texts; // those that were searched for -> whether it has them
};

static struct build_id build_id_of(const struct wire_module *module)
{
    return (struct build_id){module->build_id,
                             MIN(module->build_id_bytes, sizeof module->build_id)};
}

static bool is_the_one_that_ran(const struct wire_module *module, Elf *elf,
                                const struct stat *status)
{
    if (module->build_id_bytes)
        return elf_file_has_build_id(elf, build_id_of(module));
    uint64_t mtime_ns = (uint64_t)status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec;
    return (uint64_t)status->st_size == module->file_bytes && mtime_ns == module->mtime_ns;
}

// Sets `changed` if another ELF file is at the path.
static Elf *open_if_unchanged(const struct wire_module *module, const char *path, bool *changed)
{
    struct stat status;
    Elf *elf = elf_file_open(path, &status);
    if (!elf || is_the_one_that_ran(module, elf, &status))
        return elf;
    *changed = true;
    elf_end(elf);
    return NULL;
}

static Elf *open_through_process(const struct wire_module *module, pid_t pid, bool *changed)
{
    g_autofree char *inside = g_strdup_printf(
        "/proc/%d/%s/%s", pid, module->path[0] == '/' ? "root" : "cwd", module->path);
    Elf *elf = open_if_unchanged(module, inside, changed);
    if (elf)
        return elf;
    // This still leads to the program after an upgrade has replaced it.
    g_autofree char *program = g_strdup_printf("/proc/%d/exe", pid);
    bool is_another_module;
    return open_if_unchanged(module, program, &is_another_module);
}

static bool has_dwarf(Elf *elf)
{
    return elf_file_has_section(elf, ".debug_info") || elf_file_has_section(elf, ".zdebug_info");
}

static Elf *open_debug_file(const struct wire_module *module, Elf *elf, const char *root)
{
    Elf *debug_elf = debug_file_by_build_id(build_id_of(module), root);
    if (!debug_elf && elf)
        debug_elf = debug_file_by_link(elf, module->path, root);
    return debug_elf ? debug_elf : debug_file_from_debuginfod(build_id_of(module));
}

static void read_tables(struct binary *binary, const char *root)
{
    Elf *fullest = binary->debug_elf ? binary->debug_elf : binary->elf;
    binary->info = debug_info_new(fullest, root);
    if (binary->elf && !elf_file_has_section(fullest, ".symtab"))
        fullest = binary->elf;
    binary->table = symbol_table_new(fullest);
    if (binary->info)
        binary->state = MODULE_DEBUG_INFO;
    else if (elf_file_has_section(fullest, ".symtab"))
        binary->state = MODULE_SYMBOL_TABLE;
    else
        binary->state = MODULE_STRIPPED;
}

struct binary *binary_open(const struct wire_module *module, pid_t pid, enum module_state *state)
{
    g_autofree char *root = pid ? g_strdup_printf("/proc/%d/root", pid) : NULL;
    bool changed = false;
    Elf *elf = open_if_unchanged(module, module->path, &changed);
    if (!elf && pid)
        elf = open_through_process(module, pid, &changed);
    Elf *debug_elf = elf && has_dwarf(elf) ? NULL : open_debug_file(module, elf, root);
    if (!elf && !debug_elf) {
        *state = changed ? MODULE_CHANGED : MODULE_MISSING;
        return NULL;
    }
    struct binary *binary = g_new0(struct binary, 1);
    binary->elf = elf;
    binary->texts = g_hash_table_new(g_str_hash, g_str_equal);
    binary->debug_elf = debug_elf;
    read_tables(binary, root);
    *state = binary->state;
    return binary;
}

void binary_close(struct binary *binary)
{
    g_clear_pointer(&binary->info, debug_info_free);
    symbol_table_free(binary->table);
    g_hash_table_unref(binary->texts);
    elf_end(binary->debug_elf);
    elf_end(binary->elf);
    g_free(binary);
}

enum module_state binary_state(const struct binary *binary)
{
    return binary->state;
}

bool binary_has_text(struct binary *binary, const char *text)
{
    if (!g_hash_table_contains(binary->texts, text))
        g_hash_table_insert(binary->texts, (char *)text,
                            GINT_TO_POINTER(binary->elf && elf_file_has_text(binary->elf, text)));
    return g_hash_table_lookup(binary->texts, text);
}

size_t binary_find(struct binary *binary, uint64_t address,
                   struct source_place places[MAX_INLINE_DEPTH])
{
    size_t count = binary->info ? debug_info_find(binary->info, address, places) : 0;
    if (count == 0)
        places[count++] = (struct source_place){0};
    // DWARF lacks the qualified names of static C++ functions, and knows libc's by inner aliases.
    const char *name = symbol_table_find(binary->table, address);
    if (name)
        places[count - 1].name = name;
    return count;
}
