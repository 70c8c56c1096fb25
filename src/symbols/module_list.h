// A trace's modules, each with its files once they are asked for. Private to this folder.
#pragma once

#include "symbols/binary.h"
#include "trace/trace.h"

struct module {
    struct wire_module wire;
    const char *path;
    bool opened;
    enum module_state state;
    struct binary *binary; // or NULL; belongs to the list
};

struct module_list {
    GArray *modules;
    GHashTable *binaries; // by identity, so a file that is loaded under many names is read once
    pid_t pid;            // of the traced process while it runs, else 0
};

void module_list_init(struct module_list *list);
void module_list_clear(struct module_list *list);

// Both give NULL past the end. The second also opens the module's files, the first time.
struct module *module_list_at(const struct module_list *list, size_t index);
struct module *module_list_open(struct module_list *list, size_t index);

// Whether the trace starts with the modules that the list has.
bool module_list_leads_to(const struct module_list *list, const struct trace *trace);

// Adds the trace's modules past the list's end. Their paths are kept in `strings`.
void module_list_extend(struct module_list *list, const struct trace *trace, GStringChunk *strings);
