#include "output/export/pprof.h"

#include "output/export/profile.pb-c.h"
#include "output/text/terminal.h"

#include <zlib.h>

// X(name, unit, value)
#define SAMPLE_TYPE_TABLE(X)                            \
    X(alloc_objects, count, usage->allocated_blocks)    \
    X(alloc_space, bytes, usage->allocated_bytes.value) \
    X(inuse_objects, count, usage->live_blocks)         \
    X(inuse_space, bytes, usage->live_bytes.value)      \
    X(peak_space, bytes, usage->peak_live_bytes.value)

enum table { STRINGS, TYPES, MAPPINGS, FUNCTIONS, LOCATIONS, SAMPLES, TABLES };

// Each table's array is what the message points to. Everything in them belongs to `owned`.
struct builder {
    GPtrArray *owned;
    GPtrArray *tables[TABLES];
    GHashTable *string_ids, *function_ids, *location_ids;
};

static void *own(struct builder *builder, void *memory)
{
    g_ptr_array_add(builder->owned, memory);
    return memory;
}

static void *add(struct builder *builder, GPtrArray *table, const ProtobufCMessageDescriptor *type)
{
    void *message = own(builder, g_malloc(type->sizeof_message));
    protobuf_c_message_init(type, message);
    if (table)
        g_ptr_array_add(table, message);
    return message;
}

// pprof prints these to a terminal as they are.
static int64_t string_id(struct builder *builder, const char *text)
{
    g_autofree char *printable = terminal_escape(text ? text : "");
    void *id;
    if (g_hash_table_lookup_extended(builder->string_ids, printable, NULL, &id))
        return GPOINTER_TO_UINT(id);
    g_hash_table_insert(builder->string_ids, printable,
                        GUINT_TO_POINTER(builder->tables[STRINGS]->len));
    g_ptr_array_add(builder->tables[STRINGS], own(builder, g_steal_pointer(&printable)));
    return builder->tables[STRINGS]->len - 1;
}

static Pprof__ValueType *value_type(struct builder *builder, GPtrArray *table, const char *name,
                                    const char *unit)
{
    Pprof__ValueType *type = add(builder, table, &pprof__value_type__descriptor);
    type->type = string_id(builder, name);
    type->unit = string_id(builder, unit);
    return type;
}

// A frame's value serves as its address: each module starts at a multiple of 2^48, so two
// libraries that were loaded at one address in turn stay apart.
static void add_mapping(struct builder *builder, const struct analysis *analysis, size_t index)
{
    const struct model_module *module = &analysis->model->modules.items[index];
    // Readers take the first mapping for the program.
    bool is_program = g_str_equal(module->path, analysis->model->process.executable);
    Pprof__Mapping *mapping = add(builder, NULL, &pprof__mapping__descriptor);
    g_ptr_array_insert(builder->tables[MAPPINGS], is_program ? 0 : -1, mapping);
    mapping->id = index + 1;
    mapping->memory_start = wire_frame_make(index, 0);
    mapping->memory_limit = wire_frame_make(index, UINT64_MAX);
    mapping->filename = string_id(builder, module->path);
    mapping->build_id = string_id(builder, module->build_id);
    // Or a reader would name the frames again, from whatever is at that path now.
    mapping->has_functions = mapping->has_filenames = true;
    mapping->has_line_numbers = mapping->has_inline_frames = true;
}

static uint64_t function_id(struct builder *builder, const struct symbol *symbol)
{
    int64_t name = string_id(builder, symbol->label);
    int64_t full_name = symbol->function ? string_id(builder, symbol->function) : name;
    int64_t file = string_id(builder, symbol->file);
    int64_t key = full_name << 32 | file;
    Pprof__Function *function = g_hash_table_lookup(builder->function_ids, &key);
    if (!function) {
        function = add(builder, builder->tables[FUNCTIONS], &pprof__function__descriptor);
        function->id = builder->tables[FUNCTIONS]->len;
        function->name = name;
        function->system_name = full_name;
        function->filename = file;
        int64_t *kept = own(builder, g_new(int64_t, 1));
        *kept = key;
        g_hash_table_insert(builder->function_ids, kept, function);
    }
    return function->id;
}

static uint64_t location_id(struct builder *builder, const struct analysis *analysis,
                            wire_frame frame)
{
    Pprof__Location *location = g_hash_table_lookup(builder->location_ids, &frame);
    if (location)
        return location->id;
    struct symbol_list chain = symbols_of_frame(analysis->model->symbols, frame);
    location = add(builder, builder->tables[LOCATIONS], &pprof__location__descriptor);
    location->id = builder->tables[LOCATIONS]->len;
    location->mapping_id = chain.items[0].module ? wire_frame_module(frame) + 1 : 0;
    location->address = frame;
    location->n_line = chain.count;
    location->line = own(builder, g_new(Pprof__Line *, chain.count));
    for (size_t i = 0; i < chain.count; i++) {
        location->line[i] = add(builder, NULL, &pprof__line__descriptor);
        location->line[i]->function_id = function_id(builder, &chain.items[i]);
        location->line[i]->line = chain.items[i].line;
    }
    g_hash_table_insert(builder->location_ids, &location->address, location);
    return location->id;
}

static void add_sample(struct builder *builder, const struct analysis *analysis,
                       const struct site *site)
{
    Pprof__Sample *sample = add(builder, builder->tables[SAMPLES], &pprof__sample__descriptor);
    struct symbol_list stack = symbols_of_site(analysis->model->symbols, site->index);
    sample->location_id = own(builder, g_new(uint64_t, stack.count));
    for (size_t i = 0; i < stack.count; i++) {
        if (!stack.items[i].inlined)
            sample->location_id[sample->n_location_id++] =
                location_id(builder, analysis, stack.items[i].frame);
    }
    const struct site_usage *usage = &site->usage;
    sample->value = own(builder, g_new(int64_t, builder->tables[TYPES]->len));
#define X(name, unit, figure) \
    sample->value[sample->n_value++] = llround(fmin(fmax(figure, 0), 0x1p62));
    SAMPLE_TYPE_TABLE(X)
#undef X
}

static void fill(struct builder *builder, Pprof__Profile *profile, const struct report *report)
{
    const struct model *model = report->model;
    string_id(builder, ""); // the format wants it first
#define X(name, unit, figure) value_type(builder, builder->tables[TYPES], #name, #unit);
    SAMPLE_TYPE_TABLE(X)
#undef X
    for (size_t i = 0; i < model->modules.count; i++)
        add_mapping(builder, report->analysis, i);
    for (size_t i = 0; i < report->analysis->sites.count; i++)
        add_sample(builder, report->analysis, &report->analysis->sites.items[i]);

    profile->time_nanos = (int64_t)model->process.start_realtime_ns;
    profile->duration_nanos = (int64_t)model->duration_ns;
    profile->period_type = value_type(builder, NULL, "space", "bytes");
    profile->period = (int64_t)model->sample_bytes;
    // A program that has exited has usually freed what mattered.
    profile->default_sample_type =
        string_id(builder, model->state == TRACE_EXITED ? "peak_space" : "inuse_space");
    profile->comment = own(builder, g_new(int64_t, 1));
    profile->comment[profile->n_comment++] = string_id(builder, report->headline);

#define ATTACH(field, table)                           \
    (profile->n_##field = builder->tables[table]->len, \
     profile->field = (void *)builder->tables[table]->pdata)
    ATTACH(sample_type, TYPES);
    ATTACH(sample, SAMPLES);
    ATTACH(mapping, MAPPINGS);
    ATTACH(location, LOCATIONS);
    ATTACH(function, FUNCTIONS);
    ATTACH(string_table, STRINGS);
#undef ATTACH
}

// With room for the worst case, zlib can fail only for lack of memory, which GLib treats as fatal.
static void write_gzipped(FILE *out, uint8_t *bytes, size_t length)
{
    enum { GZIP_WINDOW = 16 + MAX_WBITS };
    z_stream stream = {.next_in = bytes, .avail_in = length};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory while compressing a profile");
    stream.avail_out = deflateBound(&stream, length);
    g_autofree Bytef *gzipped = stream.next_out = g_malloc(stream.avail_out);
    deflate(&stream, Z_FINISH);
    fwrite(gzipped, 1, stream.total_out, out);
    deflateEnd(&stream);
}

void pprof_write(FILE *out, const struct report *report)
{
    struct builder builder = {
        .owned = g_ptr_array_new_with_free_func(g_free),
        .string_ids = g_hash_table_new(g_str_hash, g_str_equal),
        .function_ids = g_hash_table_new(g_int64_hash, g_int64_equal),
        .location_ids = g_hash_table_new(g_int64_hash, g_int64_equal),
    };
    for (size_t i = 0; i < TABLES; i++)
        builder.tables[i] = g_ptr_array_new();
    Pprof__Profile profile = PPROF__PROFILE__INIT;
    fill(&builder, &profile, report);

    g_autofree uint8_t *packed = g_malloc(pprof__profile__get_packed_size(&profile));
    write_gzipped(out, packed, pprof__profile__pack(&profile, packed));

    for (size_t i = 0; i < TABLES; i++)
        g_ptr_array_unref(builder.tables[i]);
    g_hash_table_unref(builder.location_ids);
    g_hash_table_unref(builder.function_ids);
    g_hash_table_unref(builder.string_ids);
    g_ptr_array_unref(builder.owned);
}
