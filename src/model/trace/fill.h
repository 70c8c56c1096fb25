// The parts of model_of_trace(). Each fills the members that one header of the model declares.
#pragma once

#include "model/model.h"
#include "trace/trace.h"

void fill_limits(struct model *model, const struct trace *trace);
void fill_readings(struct model *model, const struct trace *trace);
void fill_blocks(struct model *model, const struct trace *trace);
void fill_memory_limits(struct model *model, const struct trace *trace);
void fill_kernel(struct model *model, const struct trace *trace);

// These two also serve a look at an untraced process.
struct model_process model_process_of(const struct wire_header *header);
void model_limits_add(struct model_limits *limits, const struct wire_memory_limit *from,
                      const char *cgroup);

// Amends what the others have filled.
void fill_attachment(struct model *model, const struct trace *trace);

// In a designated initialiser: the member of `from` that has the same name.
#define SAME(member) .member = from->member

// Fills a table of `model` from the one of `trace` that has the same name.
#define FILL_EACH(table, item_of)                                    \
    do {                                                             \
        MODEL_TABLE_FILL(model->table, trace->table.count);          \
        for (size_t i = 0; i < model->table.count; i++)              \
            model->table.items[i] = item_of(&trace->table.items[i]); \
    } while (0)
