// Follows a recipe, and prints its true ledger after each step.
//
//   host HEADER_BYTES STEP...        a step is one argument: a verb, a site or "-", and numbers
//
// Time passes only in `serve` and `sleep`, and by a nanosecond for each byte that is filled.
#include "composed/own_clock.h"
#include "composed/truth.h"

#include <link.h>
#include <malltrace/malltrace.h>
#include <semaphore.h>
#include <sys/prctl.h>

// Each is a function that a report can name, and has a shelf for the blocks that it allocates.
#define SITES(X)     \
    X(hold_data)     \
    X(warm_cache)    \
    X(leak_record)   \
    X(run_burst)     \
    X(load_session)  \
    X(buffer_writes) \
    X(sort_rows)     \
    X(load_dump)     \
    X(reserve_table) \
    X(read_block)    \
    X(odd_size)      \
    X(map_pool)      \
    X(leak_mapping)

enum { SHELF_BLOCKS = 256 * 1024, MAX_DRIPS = 4, NUMBERS = 4 };
enum { REQUESTS_A_TURN = 6, REQUEST_BYTES = 24000 };
static const size_t STACK_BYTES = MIB;

struct site {
    const char *name;
    void *(*get)(size_t bytes, bool maps);
    struct block {
        void *address;
        size_t bytes;
    } *shelf;
    size_t count;
};

#define DEFINE_SITE(name)                                             \
    __attribute__((noipa)) static void *name(size_t bytes, bool maps) \
    {                                                                 \
        void *memory = maps ? own_mapping(bytes) : malloc(bytes);     \
        MUST(memory);                                                 \
        return memory;                                                \
    }
#define LIST_SITE(name) {#name, name, NULL, 0},
SITES(DEFINE_SITE)
static struct site sites[] = {SITES(LIST_SITE)};

struct step {
    void (*verb)(const struct step *);
    struct site *site;
    size_t numbers[NUMBERS];
};

static struct step drips[MAX_DRIPS];
static int drip_count;
static sem_t thread_is_done;

static size_t random_between(size_t low, size_t high)
{
    static unsigned short state[3];
    return low + (size_t)nrand48(state) % (high - low + 1);
}

static void touch(void *memory, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += PAGE)
        ((volatile char *)memory)[at] = 1;
    if (bytes)
        ((volatile char *)memory)[bytes - 1] = 1;
    ADD(busy_ns, bytes);
}

static struct block new_block(struct site *site, size_t bytes, size_t touched_percent)
{
    struct block block = {site->get(bytes, false), bytes};
    tally(block.address, bytes, 1);
    touch(block.address, bytes * touched_percent / 100);
    return block;
}

static void free_block(struct block block)
{
    tally(block.address, block.bytes, -1);
    free(block.address);
}

// fill SITE BYTES SMALLEST LARGEST TOUCHED_PERCENT
static void fill(const struct step *step)
{
    struct site *site = step->site;
    for (size_t bytes = 0; bytes < step->numbers[0]; bytes += site->shelf[site->count++].bytes) {
        MUST(site->count < SHELF_BLOCKS);
        size_t size = random_between(step->numbers[1], step->numbers[2]);
        site->shelf[site->count] = new_block(site, size, step->numbers[3]);
    }
}

// drop SITE KEPT_PERCENT
static void drop(const struct step *step)
{
    struct site *site = step->site;
    size_t kept = 0;
    for (size_t i = 0; i < site->count; i++)
        if (random_between(0, 99) < step->numbers[0])
            site->shelf[kept++] = site->shelf[i];
        else
            free_block(site->shelf[i]);
    site->count = kept;
}

// map SITE BYTES WRITTEN_BYTES READ_BYTES: a page that is only read is the kernel's zero page
static void map(const struct step *step)
{
    char *memory = step->site->get(step->numbers[0], true);
    touch(memory, step->numbers[1]);
    for (size_t at = 0; at < step->numbers[2]; at += PAGE)
        (void)((volatile char *)memory)[at];
}

// table - BYTES
static void table(const struct step *step)
{
    static char bytes[32 * MIB];
    MUST(step->numbers[0] <= sizeof bytes);
    touch(bytes, step->numbers[0]);
}

static void answer_requests(void)
{
    for (int i = 0; i < REQUESTS_A_TURN; i++)
        free(filled_block(1, REQUEST_BYTES));
}

static void *run_thread(void *argument)
{
    struct step step = *(const struct step *)argument;
    note_own_stack();
    touch(alloca(step.numbers[0] + 1), step.numbers[0]);
    answer_requests();
    for (size_t i = 0; step.site && i < step.site->count; i++) {
        free_block(step.site->shelf[i]);
        step.site->shelf[i] = new_block(step.site, step.site->shelf[i].bytes, 100);
    }
    sem_post(&thread_is_done);
    while (step.numbers[1])
        pause();
    return NULL;
}

// thread SITE STACK_BYTES STAYS: a new thread, which replaces each of the site's blocks
static void thread(const struct step *step)
{
    pthread_t started = start_with_stack(run_thread, (void *)step, STACK_BYTES);
    MUST(sem_wait(&thread_is_done) == 0);
    if (!step->numbers[1])
        join(started);
}

// serve - TURNS NS_EACH: answers requests, and takes the steps that drip, once a turn
static void serve(const struct step *step)
{
    for (size_t turn = 0; turn < step->numbers[0]; turn++) {
        ADD(idle_ns, step->numbers[1]);
        for (int i = 0; i < drip_count; i++)
            drips[i].verb(&drips[i]);
        answer_requests();
    }
}

// sleep - NS
static void stay_quiet(const struct step *step)
{
    ADD(idle_ns, step->numbers[0]);
}

// stop SITE: its step drips no more
static void stop(const struct step *step)
{
    for (int i = 0; i < drip_count; i++)
        if (drips[i].site == step->site)
            drips[i--] = drips[--drip_count];
}

// kill: as the OOM killer does
static void die(const struct step *step)
{
    (void)step;
    raise(SIGKILL);
}

// wait: tells the time, and stays until the input ends
static void wait_to_be_read(const struct step *step)
{
    (void)step;
    char line[64];
    int length = snprintf(line, sizeof line, "%lu waiting\n",
                          clock_start_ns[CLOCK_MONOTONIC] + busy_ns + idle_ns);
    MUST(write(STDERR_FILENO, line, length) == length);
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
        continue;
}

static struct step parse(const char *text)
{
    static const struct {
        const char *name;
        void (*verb)(const struct step *);
    } verbs[] = {{"fill", fill},           {"drop", drop},     {"map", map},
                 {"table", table},         {"thread", thread}, {"serve", serve},
                 {"sleep", stay_quiet},    {"stop", stop},     {"kill", die},
                 {"wait", wait_to_be_read}};
    struct step step = {0};
    char verb[16] = "", site[32] = "-";
    int length = 0;
    sscanf(text, "%15s %31s%n", verb, site, &length);
    char *rest = (char *)text + length;
    for (int i = 0; i < NUMBERS; i++)
        step.numbers[i] = strtoul(rest, &rest, 10);
    for (int i = 0; i < COUNT(verbs); i++)
        step.verb = strcmp(verb, verbs[i].name) == 0 ? verbs[i].verb : step.verb;
    for (int i = 0; i < COUNT(sites); i++)
        step.site = strcmp(site, sites[i].name) == 0 ? &sites[i] : step.site;
    CHECK(step.verb && (step.site || strcmp(site, "-") == 0), "'%s' is no step", text);
    return step;
}

// A step that begins with "drip" is not taken now, but in each turn of `serve`.
static void follow(const char *text)
{
    const char drip[] = "drip ";
    if (strncmp(text, drip, strlen(drip)) == 0) {
        MUST(drip_count < MAX_DRIPS);
        drips[drip_count++] = parse(text + strlen(drip));
        return;
    }
    struct step step = parse(text);
    step.verb(&step);
}

// The code that runs at the exit would otherwise add to RSS after the last truth.
static int read_in_files(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        for (size_t at = 0; part->p_type == PT_LOAD && at < part->p_filesz; at += 4 * KIB)
            (void)*(volatile char *)(object->dlpi_addr + part->p_vaddr + at);
    return 0;
}

int main(int argc, char **argv)
{
    MUST(argc > 1 && prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    dl_iterate_phdr(read_in_files, NULL);
    sem_init(&thread_is_done, 0, 0);
    start_truth(strtoul(argv[1], NULL, 10));
    for (int i = 0; i < COUNT(sites); i++)
        sites[i].shelf = own_mapping(SHELF_BLOCKS * sizeof(struct block));
    start_own_clock();
    // The only mark, since each brings a survey that a real program would not get.
    malltrace_mark("begin");
    uint64_t begin_ns = busy_ns;
    print_truth(0);
    for (int i = 2; i < argc; i++) {
        follow(argv[i]);
        print_truth(busy_ns + idle_ns - begin_ns);
    }
    return 0;
}
