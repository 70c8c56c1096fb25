#include "inject/x86_64/frame.h"

#include <cpuid.h>
#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
    RED_ZONE_BYTES = 128,
    SYSCALL_BYTES = 2,
    USER_CODE_SEGMENT = 0x33,
    MOST_EXTENDED_BYTES = 12 << 10, // AMX makes it 11,008
    MOST_FRAME_BYTES = MOST_EXTENDED_BYTES + 1024,
    MOST_STACK_BYTES = 8 << 20,
};

// XSAVE's area.
enum { SOFTWARE_BYTES_AT = 464, IN_USE_AT = 512, LEAST_XSAVE_BYTES = 576, XSAVE_ALIGNMENT = 64 };
enum { XSAVE_LEAF = 0xd, FIRST_EXTENDED_FEATURE = 2, TILE_DATA_FEATURE = 18 };

enum { HAS_XSTATE = 1, HAS_SS = 2, RESTORES_SS = 4 };

// The start of the kernel's rt_sigframe, which is all that rt_sigreturn reads.
struct signal_frame {
    uint64_t return_address;
    uint64_t flags, link;
    stack_t alternate_stack; // an empty one is refused, so the thread keeps its own
    struct sigcontext context;
    uint64_t mask;
};

static uint64_t find_near(const struct inject_target *target, const char *symbol, int64_t from,
                          size_t bytes, const char *code, size_t code_bytes)
{
    uint64_t start = inject_symbol(target, target->libc, symbol) + from;
    char *text = g_malloc(bytes);
    const char *found =
        inject_read(target, start, text, bytes) ? memmem(text, bytes, code, code_bytes) : NULL;
    uint64_t address = found ? start + (found - text) : 0;
    g_free(text);
    return address;
}

// Neither has a name. The second is in sigaction's source file.
bool frame_find_code(const struct inject_target *target, struct frame_code *code)
{
    static const char SYSTEM_CALL[] = "\x0f\x05\xc3",
                      SIGRETURN[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";
    code->system_call = find_near(target, "getppid", 0, 64, SYSTEM_CALL, sizeof SYSTEM_CALL - 1);
    code->sigreturn = find_near(target, "sigaction", -2048, 4096, SIGRETURN, sizeof SIGRETURN - 1);
    return code->system_call && code->sigreturn;
}

// 0 for a coroutine's stack or a signal stack, whose bounds are not known. A thread's descriptor
// lies at the top of its own.
static uint64_t top_of_own_stack(const struct inject_target *target, const struct tracee *tracee)
{
    uint64_t pointer = tracee->registers.rsp, descriptor = tracee->registers.fs_base;
    g_autoptr(GArray) mappings = proc_read_mappings(target->pid, PROC_MAPS, NULL);
    for (guint i = 0; mappings && i < mappings->len; i++) {
        const struct proc_mapping *mapping = &g_array_index(mappings, struct proc_mapping, i);
        if (pointer < mapping->start + MOST_FRAME_BYTES || pointer >= mapping->end)
            continue;
        if (g_str_equal(mapping->path, "[stack]"))
            return tracee->task.tid == tracee->task.pid ? mapping->end : 0;
        bool is_first = tracee->task.tid == tracee->task.pid && !target->process->status.is_fork;
        return !is_first && pointer < descriptor && descriptor < mapping->end ? descriptor : 0;
    }
    return 0;
}

// The return address tells nothing: Go has its own code there, as libpthread has before glibc 2.34.
// What is left of a handler that has returned can look the same, and then rules the thread out.
static bool is_kernels_frame(const struct signal_frame *frame, uint64_t address)
{
    return !frame->link && frame->context.cs == USER_CODE_SEGMENT &&
           (uint64_t)frame->context.fpstate - address < MOST_FRAME_BYTES;
}

bool frame_stack_is_safe(const struct inject_target *target, const struct tracee *tracee)
{
    uint64_t start = tracee->registers.rsp & -sizeof(uint64_t);
    uint64_t top = top_of_own_stack(target, tracee);
    if (!top || top - start > MOST_STACK_BYTES || tracee->registers.cs != USER_CODE_SEGMENT)
        return false;
    char *stack = g_malloc(top - start);
    bool is_safe = inject_read(target, start, stack, top - start);
    for (size_t at = 0; is_safe && at + sizeof(struct signal_frame) <= top - start;
         at += sizeof(uint64_t))
        is_safe = !is_kernels_frame((const void *)(stack + at), start + at);
    g_free(stack);
    return is_safe;
}

// ptrace gives all that the processor has. A frame has AMX's tiles only if the thread uses them.
static struct _fpx_sw_bytes describe_extended(const uint8_t *area)
{
    uint64_t features, in_use;
    memcpy(&features, area + SOFTWARE_BYTES_AT, sizeof features);
    memcpy(&in_use, area + IN_USE_AT, sizeof in_use);
    features &= in_use | ~(UINT64_C(1) << TILE_DATA_FEATURE);
    unsigned total = LEAST_XSAVE_BYTES, bytes, offset, unused;
    for (int i = FIRST_EXTENDED_FEATURE; i < 64; i++)
        if ((features >> i & 1) &&
            __get_cpuid_count(XSAVE_LEAF, i, &bytes, &offset, &unused, &unused))
            total = MAX(total, offset + bytes);
    return (struct _fpx_sw_bytes){.magic1 = FP_XSTATE_MAGIC1,
                                  .extended_size = total + FP_XSTATE_MAGIC2_SIZE,
                                  .xstate_bv = features,
                                  .xstate_size = total};
}

// Returns where it has put them, below `top`, or 0.
static uint64_t write_extended(const struct inject_target *target, const GByteArray *extended,
                               uint64_t top)
{
    struct _fpx_sw_bytes description = describe_extended(extended->data);
    if (description.xstate_size > extended->len)
        return 0;
    uint8_t area[MOST_EXTENDED_BYTES + FP_XSTATE_MAGIC2_SIZE];
    memcpy(area, extended->data, description.xstate_size);
    memcpy(area + SOFTWARE_BYTES_AT, &description, sizeof description);
    memcpy(area + description.xstate_size, &(uint32_t){FP_XSTATE_MAGIC2}, FP_XSTATE_MAGIC2_SIZE);
    uint64_t address = (top - description.extended_size) & -(uint64_t)XSAVE_ALIGNMENT;
    return inject_write(target, address, area, description.extended_size) ? address : 0;
}

static struct sigcontext context_before_call(const struct user_regs_struct *now, uint64_t extended)
{
#define SAME(name) .name = now->name
    return (struct sigcontext){
        SAME(r8),
        SAME(r9),
        SAME(r10),
        SAME(r11),
        SAME(r12),
        SAME(r13),
        SAME(r14),
        SAME(r15),
        SAME(rdi),
        SAME(rsi),
        SAME(rbp),
        SAME(rbx),
        SAME(rdx),
        SAME(rcx),
        SAME(rsp),
        SAME(eflags),
        SAME(cs),
        .__pad0 = now->ss,
        .rax = now->orig_rax,
        .rip = now->rip - SYSCALL_BYTES,
        .__fpstate_word = extended,
    };
#undef SAME
}

static bool read_extended(const struct tracee *tracee, GByteArray *extended)
{
    g_byte_array_set_size(extended, MOST_EXTENDED_BYTES);
    struct iovec area = {extended->data, extended->len};
    bool is_read = ptrace(PTRACE_GETREGSET, tracee->task.tid, (long)NT_X86_XSTATE, &area) == 0;
    g_byte_array_set_size(extended, area.iov_len);
    return is_read && area.iov_len >= LEAST_XSAVE_BYTES && area.iov_len < MOST_EXTENDED_BYTES;
}

bool frame_save(const struct inject_target *target, const struct tracee *tracee,
                const struct frame_code *code, struct frame *frame)
{
    *frame = (struct frame){.registers = tracee->registers, .extended = g_byte_array_new()};
    if (!tracee_get_mask(tracee, &frame->mask) || !read_extended(tracee, frame->extended))
        return false;
    uint64_t extended =
        write_extended(target, frame->extended, frame->registers.rsp - RED_ZONE_BYTES);
    struct signal_frame written = {
        .return_address = code->sigreturn,
        .flags = HAS_XSTATE | HAS_SS | RESTORES_SS,
        .link = UINT64_MAX, // not read; it keeps a later loan from taking this for a handler's
        .context = context_before_call(&frame->registers, extended),
        .mask = frame->mask,
    };
    frame->address = extended - sizeof(siginfo_t) - sizeof written;
    return extended && inject_write(target, frame->address, &written, sizeof written);
}

// The registers come last: until then the thread is still on its way home.
bool frame_restore(struct tracee *tracee, const struct frame *frame)
{
    struct iovec area = {frame->extended->data, frame->extended->len};
    return ptrace(PTRACE_SETREGSET, tracee->task.tid, (long)NT_X86_XSTATE, &area) == 0 &&
           tracee_set_mask(tracee, frame->mask) && tracee_set_registers(tracee, &frame->registers);
}

void frame_clear(struct frame *frame)
{
    g_clear_pointer(&frame->extended, g_byte_array_unref);
}
