// Delivers a signal at chosen instructions of the shim. Arguments: what the handler does (fork,
// bare_fork, exit or calls), then the instructions' offsets in hexadecimal. x86-64 only.
//
// Each round runs the same work in a new worker, with a breakpoint on every instruction that has
// not had its turn. The first that is reached gets the signal. Every process must end well, and the
// worker's trace must count what it does without a signal. Prints how many instructions were
// reached, and at how many the handler forked.
// build: -Wl,-z,now
#include "host.h"
#include "wire/format.h"
#include <dlfcn.h>
#include <execinfo.h>
#include <malloc.h>
#include <malltrace/malltrace.h>
#include <sys/ptrace.h>
#include <sys/single_threaded.h>
#include <sys/user.h>

enum { BREAKPOINT = 0xcc, MAX_CODE_BYTES = 1 << 20, ROUND_SECONDS = 60 };

void *_Znwm(size_t bytes) __attribute__((weak));
void _ZdlPvm(void *block, size_t bytes) __attribute__((weak));

static const char *action;
static unsigned char *shim, armed[MAX_CODE_BYTES];
static size_t first_offset = SIZE_MAX, end_offset, fired_offset;
static bool locks_across_fork;
static volatile bool is_forking, is_handlers_child;
static int *handler_forks;

static void use_mapping(void)
{
    char *memory = mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(memory != MAP_FAILED);
    for (int i = 0; i < 2; i++) {
        memory[0] = 1;
        MUST(madvise(memory, 8 * MIB, MADV_DONTNEED) == 0 && memory[0] == 0);
    }
    MUST(mprotect(memory, 64 * KIB, PROT_READ) == 0);
    memory = mremap(memory + MIB, 7 * MIB, 9 * MIB, MREMAP_MAYMOVE);
    MUST(memory != MAP_FAILED && munmap(memory, 9 * MIB) == 0);
}

static void make_other_calls(void)
{
    use_mapping();
    malltrace_mark("a tick and a survey");
    execl("/nonexistent", "nonexistent", NULL);
}

static void *use_heap(void *arg)
{
    static const size_t SIZES[] = {24, 24, 500, 500, 3000, 3000, 30000, 300 * KIB, 3 * MIB};
    for (int i = 0; i < COUNT(SIZES); i++) {
        check_and_free(filled_block(i, SIZES[i]), i, SIZES[i]);
        free(realloc(calloc(1, SIZES[i]), 2 * SIZES[i]));
        free(aligned_alloc(64, 64 * (i + 1)));
        _ZdlPvm(_Znwm(SIZES[i]), SIZES[i]);
    }
    return arg;
}

static void end_if_handlers_child(void)
{
    if (!is_handlers_child)
        return;
    use_heap(NULL);
    use_mapping();
    exit(0);
}

static void work(void)
{
    void *kept = filled_block(7, 100 * KIB);
    use_heap(NULL);
    malloc_trim(0);
    make_other_calls();
    dlclose(dlopen(NULL, RTLD_NOW));
    end_if_handlers_child();

    is_forking = true;
    pid_t child = must_fork();
    is_forking = false;
    if (child == 0)
        exit(use_heap(NULL) != NULL);
    end_if_handlers_child();
    expect_child(child, 0, "the worker's child");

    pthread_t thread = start(use_heap, NULL);
    end_if_handlers_child();
    join(thread);
    check_and_free(kept, 7, 100 * KIB);
    exit(0);
}

static const void *object_of(const void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

// fork takes the allocator's locks, with or without the shim. glibc has none with one thread.
static bool may_hold_allocator_locks(void)
{
    void *frames[64];
    int count = backtrace(frames, COUNT(frames)), entries_to_shim = 0;
    for (int i = 1; i < count; i++) {
        const void *object = object_of(frames[i]);
        if (object != shim && object != object_of(backtrace) && object != object_of(work))
            return true;
        entries_to_shim += object == shim && object_of(frames[i - 1]) != shim;
    }
    return (entries_to_shim > 1 && !__libc_single_threaded) || (is_forking && locks_across_fork);
}

static void on_signal(int number)
{
    (void)number;
    int before = errno;
    bool is_bare = !strcmp(action, "bare_fork");
    if (!strcmp(action, "exit"))
        _exit(0);
    if (is_bare || (!strcmp(action, "fork") && !may_hold_allocator_locks())) {
        ADD(*handler_forks, 1);
        pid_t child = is_bare ? _Fork() : fork();
        is_handlers_child = child == 0;
        if (child != 0)
            expect_child(child, 0, "the handler's child");
    } else {
        make_other_calls();
    }
    errno = before;
}

static void write_code(pid_t tid, const unsigned char *code)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    int fd = open(path, O_WRONLY);
    ssize_t bytes = end_offset - first_offset;
    MUST(pwrite(fd, code + first_offset, bytes, (off_t)(shim + first_offset)) == bytes);
    close(fd);
}

// Returns the signal to go on with. A child may have inherited breakpoints from before the first.
static int pass_breakpoint(pid_t tid)
{
    struct user_regs_struct registers;
    MUST(ptrace(PTRACE_GETREGS, tid, NULL, &registers) == 0);
    registers.rip--;
    MUST(ptrace(PTRACE_SETREGS, tid, NULL, &registers) == 0);
    write_code(tid, shim);
    if (fired_offset)
        return 0;
    fired_offset = registers.rip - (uintptr_t)shim;
    armed[fired_offset] = shim[fired_offset];
    return SIGUSR1;
}

static void follow_until_all_end(void)
{
    int status;
    for (pid_t tid; (tid = waitpid(-1, &status, __WALL)) > 0;) {
        if (!WIFSTOPPED(status)) {
            CHECK(status == 0, "status %#x after a signal at %#zx", status, fired_offset);
            continue;
        }
        long number = WSTOPSIG(status);
        if (status >> 16 || number == SIGSTOP)
            number = 0;
        ptrace(PTRACE_CONT, tid, NULL, number == SIGTRAP ? pass_breakpoint(tid) : number);
    }
}

static struct wire_class_counts counts_in_trace(pid_t worker)
{
    static struct wire_header header;
    static struct wire_slot slot;
    struct wire_class_counts sum = {0}, classes[WIRE_SIZE_CLASSES] = {0};
    char path[4096];
    snprintf(path, sizeof path, "%s/interrupted.%d.mtrace", getenv("MALLTRACE_DIR"), worker);
    int fd = open(path, O_RDONLY);
    MUST(read(fd, &header, sizeof header) == sizeof header);
    CHECK(header.process.state == WIRE_EXITED, "no end after a signal at %#zx", fired_offset);
    const struct wire_section *slots = &header.sections[WIRE_SLOTS];
    for (uint32_t i = 0; i < slots->count; i++) {
        MUST(pread(fd, &slot, sizeof slot, slots->offset + i * sizeof slot) == sizeof slot);
        wire_add_slot(classes, &slot, header.backend.block_overhead_bytes);
    }
    for (int size_class = 0; size_class < WIRE_SIZE_CLASSES; size_class++)
        wire_add_counts(&sum, &classes[size_class]);
    close(fd);
    return sum;
}

static struct wire_class_counts run_round(const unsigned char *code)
{
    fired_offset = 0;
    alarm(ROUND_SECONDS);
    pid_t worker = must_fork();
    if (worker == 0) {
        MUST(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0);
        work();
    }
    long options = PTRACE_O_TRACEFORK | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL;
    MUST(waitpid(worker, NULL, 0) == worker);
    MUST(ptrace(PTRACE_SETOPTIONS, worker, NULL, options) == 0);
    write_code(worker, code);
    MUST(ptrace(PTRACE_CONT, worker, NULL, NULL) == 0);
    follow_until_all_end();
    return counts_in_trace(worker);
}

static void on_alarm(int number)
{
    (void)number;
    fail(__func__, "a hang after a signal at %#zx", fired_offset);
}

static void arm(char **offsets, int count)
{
    for (int i = 0; i < count; i++) {
        size_t offset = strtoul(offsets[i], NULL, 16);
        first_offset = offset < first_offset ? offset : first_offset;
        end_offset = offset >= end_offset ? offset + 1 : end_offset;
    }
    MUST(count && end_offset <= MAX_CODE_BYTES);
    memcpy(armed + first_offset, shim + first_offset, end_offset - first_offset);
    for (int i = 0; i < count; i++)
        armed[strtoul(offsets[i], NULL, 16)] = BREAKPOINT;
}

int main(int argc, char **argv)
{
    action = argv[1];
    shim = (unsigned char *)object_of(malltrace_record_mark);
    locks_across_fork = dlsym(RTLD_DEFAULT, "mallctl") || dlsym(RTLD_DEFAULT, "tc_version");
    handler_forks = shared_memory(sizeof *handler_forks);
    arm(argv + 2, argc - 2);
    may_hold_allocator_locks(); // the first backtrace loads a library
    use_heap(NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);

    struct wire_class_counts expected = run_round(shim);
    int reached = -1;
    do {
        struct wire_class_counts counts = run_round(armed);
        CHECK(!strcmp(action, "exit") ||
                  (counts.allocations == expected.allocations && counts.frees == expected.frees &&
                   counts.requested_bytes == expected.requested_bytes),
              "other counts after a signal at %#zx", fired_offset);
        reached++;
    } while (fired_offset);
    printf("%d %d\n", reached, *handler_forks);
    return 0;
}
