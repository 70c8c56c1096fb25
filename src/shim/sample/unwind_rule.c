// libunwind's local API is not safe inside a host: it keeps descriptors, takes the loader's lock
// and follows wild pointers. So it is given an imaginary machine instead. The two registers hold
// made-up addresses, and each word of the made-up stack reads as its own address with a tag. After
// one step, the registers tell where each value came from, and the real stack was never touched.
#include "shim/sample/unwind_rule.h"

#include "shim/base/sections.h"
#include "shim/base/system.h"
#include "shim/sample/libunwind.h"

// No real address has any of the top bits of these.
static const unw_word_t MADE_UP_SP = 0x4000000100000000, MADE_UP_FP = 0x4000000300000000;
static const unw_word_t MADE_UP_REACH = 1 << 30, LOADED_TAG = 0x1000000000000000;
static const unw_word_t MADE_UP_OTHER = 0x2000000000000000;

// The start of .eh_frame_hdr, as every linker writes it.
struct eh_frame_header {
    uint8_t version, pointer_encoding, count_encoding, table_encoding;
    int32_t eh_frame;
    uint32_t count;
    int32_t table[][2];
};
enum { UDATA4 = 0x03, PCREL_SDATA4 = 0x1b, DATAREL_SDATA4 = 0x3b };

// The libunwind that is found need not be the one of the headers, and its structures have changed
// under one soname. unw_dyn_info_t has gained a word before its table, so both forms are tried.
struct table {
    unw_word_t name, base, words, address;
};
struct table_info {
    void *next, *previous;
    unw_word_t start_ip, end_ip, gp;
    int32_t format, padding;
    union {
        struct table old;
        struct {
            unw_word_t load_offset;
            struct table new;
        };
    };
};
// The accessors have gained optional members, and the largest cursor so far has 512 words.
#define ROOMY(type)            \
    union {                    \
        type used;             \
        unw_word_t room[1024]; \
    }

static struct libunwind unw;
static unw_addr_space_t imaginary_machine;
static bool has_old_tables;

struct question {
    const struct module *module;
    unw_word_t ip;
};

static bool is_near(unw_word_t value, unw_word_t base)
{
    return value - base + MADE_UP_REACH < 2 * MADE_UP_REACH;
}

// Any other error would make libunwind guess at frame pointers.
static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_rules, void *context)
{
    const struct module *module = ((struct question *)context)->module;
    const struct eh_frame_header *header = module->eh_frame_header;
    if (!header || header->version != 1 || header->pointer_encoding != PCREL_SDATA4 ||
        header->count_encoding != UDATA4 || header->table_encoding != DATAREL_SDATA4)
        return -UNW_ESTOPUNWIND;
    struct table_info where = {.start_ip = module->extent.start,
                               .end_ip = module->extent.end,
                               .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                               .new = {0}};
    *(has_old_tables ? &where.old : &where.new) =
        (struct table){.base = (unw_word_t)header,
                       .words = header->count * sizeof *header->table / sizeof(unw_word_t),
                       .address = (unw_word_t)header->table};
    int result = unw.dwarf_search_unwind_table(space, ip, &where, info, need_rules, context);
    return result < 0 ? -UNW_ESTOPUNWIND : 0;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space, (void)info, (void)context;
}

// NOLINTNEXTLINE(readability-non-const-parameter): libunwind sets the signature
static int find_dynamic_code(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)list, (void)context;
    return -UNW_ENOINFO;
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                       void *context)
{
    struct extent real = ((struct question *)context)->module->extent;
    (void)space;
    if (!write && (is_near(address, MADE_UP_SP) || is_near(address, MADE_UP_FP)))
        *value = address | LOADED_TAG;
    else if (!write && address >= real.start && address + sizeof *value <= page_ceiling(real.end))
        memcpy(value, (const void *)address, sizeof *value);
    else
        return -UNW_EINVAL;
    return 0;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                         void *context)
{
    (void)space;
#ifdef __aarch64__
    bool is_ip = number == UNW_AARCH64_PC;
#else
    bool is_ip = number == UNW_REG_IP;
#endif
    *value = is_ip                   ? ((struct question *)context)->ip
             : number == UNW_REG_SP  ? MADE_UP_SP
             : number == ARCH_UNW_FP ? MADE_UP_FP
                                     : MADE_UP_OTHER;
    return write ? -UNW_EREADONLYREG : 0;
}

static unw_addr_space_t make_machine(void)
{
    ROOMY(unw_accessors_t) accessors = {.room = {0}};
    accessors.used.find_proc_info = find_procedure;
    accessors.used.put_unwind_info = release_procedure;
    accessors.used.get_dyn_info_list_addr = find_dynamic_code;
    accessors.used.access_mem = read_memory;
    accessors.used.access_reg = read_register;
    unw_addr_space_t space = unw.create_addr_space(&accessors.used, 0);
    if (space)
        unw.set_caching_policy(space, UNW_CACHE_NONE);
    return space;
}

// Where below the caller's stack pointer a value was loaded from, or 0.
static int16_t saved_at(unw_word_t value, unw_word_t caller_sp)
{
    int64_t offset = (int64_t)((value ^ LOADED_TAG) - caller_sp);
    return (int16_t)(offset < 0 && offset >= INT16_MIN ? offset : 0);
}

union rule unwind_rule_decode(const struct module *module, uintptr_t return_address)
{
    // The call, which may be a function's last instruction, is before the return address.
    struct question question = {module, return_address - 1};
    ROOMY(unw_cursor_t) cursor;
    unw_word_t ip = 0, sp = 0, fp = 0;
    int stepped = unw.init_remote(&cursor.used, imaginary_machine, &question) == 0
                      ? unw.step(&cursor.used)
                      : -1;
    if (stepped <= 0)
        return (union rule){.base = stepped == 0 ? RULE_OUTERMOST : RULE_UNKNOWN};
    unw.get_reg(&cursor.used, UNW_REG_IP, &ip);
    unw.get_reg(&cursor.used, UNW_REG_SP, &sp);
    unw.get_reg(&cursor.used, ARCH_UNW_FP, &fp);

    bool from_sp = is_near(sp, MADE_UP_SP);
    unw_word_t sp_offset = sp - (from_sp ? MADE_UP_SP : MADE_UP_FP);
    union rule rule = {.base = from_sp ? RULE_FROM_SP : RULE_FROM_FP,
                       .sp_offset = sp_offset,
                       .ip_offset = saved_at(ip, sp),
                       .fp_offset = saved_at(fp, sp)};
    bool fits = sp_offset < MADE_UP_REACH && rule.ip_offset && (rule.fp_offset || fp == MADE_UP_FP);
    return fits ? rule : (union rule){.base = RULE_UNKNOWN};
}

// Passes if it can decode the frame of this function's caller.
__attribute__((noinline)) static bool passes_trial(void)
{
    uintptr_t address = wire_frame_address((uintptr_t)__builtin_return_address(0));
    struct module shim;
    if (!modules_find(address, &shim))
        return false;
    has_old_tables = unwind_rule_decode(&shim, address).base < RULE_FROM_SP;
    return unwind_rule_decode(&shim, address).base >= RULE_FROM_SP;
}

static long start(void)
{
    long result = libunwind_load(&unw);
    if (result < 0)
        return result;
    imaginary_machine = make_machine();
    return imaginary_machine && passes_trial() ? 0 : -ELIBBAD;
}

// A lack of descriptors or of address space may be over by the next stack.
static bool may_pass(long result)
{
    return result == -EMFILE || result == -ENFILE || result == -ENOMEM || result == -EBADF;
}

bool unwind_rule_prepare(void)
{
    static long result = -EBADF;
    if (may_pass(result))
        result = start();
    if (result < 0)
        note_limit(WIRE_LIMIT_NO_LIBUNWIND, result);
    return result == 0;
}
