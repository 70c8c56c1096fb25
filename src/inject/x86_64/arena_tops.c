#include "inject/arena_tops.h"

#include <sys/mman.h>

// One call, so that the lock is given up whatever becomes of the tool. It takes
//
//   rdi  the arena's lock          rdx  the arena
//   rsi  where it keeps its top    rcx  the heap that held the top a moment ago
//
// Nothing is advised unless the top is still in that heap, the heap is that arena's, and the two
// end together. The chunk keeps its first 32 bytes, so to glibc it is as it was.
extern const char release_top[], release_top_end[];
#define NUMBER(name) "$" G_STRINGIFY(name)
#define WAIT_PRIVATE 128
#define WAKE_PRIVATE 129
G_STATIC_ASSERT(GLIBC_HEAP_BYTES == 0x4000000);
// clang-format off
__asm__(".pushsection .rodata\n"
        "release_top:\n"
        "    push %rbx; push %rbp\n"
        "    mov %rdi, %rbx; mov %rsi, %rbp; mov %rdx, %r8; mov %rcx, %r9\n"
        "    xor %eax, %eax\n"
        "    mov $1, %edx\n"
        "    lock cmpxchg %edx, (%rbx)\n"
        "    jz .Llocked\n"
        ".Lcontended:\n"
        "    mov $2, %edx\n"
        "    mov %edx, %eax\n"
        "    xchg %eax, (%rbx)\n"
        "    test %eax, %eax\n"
        "    jz .Llocked\n"
        "    mov " NUMBER(WAIT_PRIVATE) ", %esi\n"
        "    xor %r10d, %r10d\n"
        "    mov " NUMBER(SYS_futex) ", %eax\n"
        "    syscall\n"
        "    jmp .Lcontended\n"
        ".Llocked:\n"
        "    mov (%rbp), %rdi\n"           // the top
        "    mov %rdi, %rax\n"
        "    and $-0x4000000, %rax\n"
        "    cmp %rax, %r9\n"
        "    jne .Lunlock\n"
        "    cmp (%r9), %r8\n"             // the heap's arena
        "    jne .Lunlock\n"
        "    mov 8(%rdi), %rsi\n"          // the top's size, and three flags
        "    and $-8, %rsi\n"
        "    add %rdi, %rsi\n"
        "    add 16(%r9), %rax\n"          // the heap's size
        "    cmp %rax, %rsi\n"
        "    jne .Lunlock\n"
        "    add $32 + 4095, %rdi\n"
        "    and $-4096, %rdi\n"
        "    and $-4096, %rsi\n"
        "    sub %rdi, %rsi\n"
        "    cmp $0x4000000, %rsi\n"       // unsigned, so also if there is no whole page
        "    jae .Lunlock\n"
        "    mov " NUMBER(MADV_DONTNEED) ", %edx\n"
        "    mov " NUMBER(SYS_madvise) ", %eax\n"
        "    syscall\n"
        ".Lunlock:\n"
        "    xor %eax, %eax\n"
        "    xchg %eax, (%rbx)\n"
        "    cmp $1, %eax\n"
        "    jle .Ldone\n"
        "    mov %rbx, %rdi\n"
        "    mov " NUMBER(WAKE_PRIVATE) ", %esi\n"
        "    mov $1, %edx\n"
        "    mov " NUMBER(SYS_futex) ", %eax\n"
        "    syscall\n"
        ".Ldone:\n"
        "    pop %rbp; pop %rbx\n"
        "    ret\n"
        "release_top_end:\n"
        ".popsection");
// clang-format on

// 0 unless the heap that holds the arena's top now begins where it should, and names that arena.
static uint64_t top_heap(const struct inject_target *target, const struct glibc_arena *arena)
{
    uint64_t top, owner;
    return !arena->is_main && inject_read(target, arena->top_address, &top, sizeof top) &&
                   inject_read(target, top & -GLIBC_HEAP_BYTES, &owner, sizeof owner) &&
                   owner == arena->address
               ? top & -GLIBC_HEAP_BYTES
               : 0;
}

bool arena_tops_release(const struct inject_target *target, struct inject_loan *loan,
                        const struct glibc_walk *walk, GError **error)
{
    g_assert(walk->is_writable);
    uint64_t function = inject_place_code(loan, release_top, release_top_end - release_top);
    for (guint i = 0; i < walk->arenas->len; i++) {
        const struct glibc_arena *arena = &g_array_index(walk->arenas, struct glibc_arena, i);
        uint64_t heap = top_heap(target, arena);
        if (heap && !inject_call(loan, function,
                                 INJECT_ARGUMENTS(arena->lock_address, arena->top_address,
                                                  arena->address, heap),
                                 NULL, error))
            return false;
    }
    return true;
}
