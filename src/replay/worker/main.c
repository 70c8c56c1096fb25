// The replay worker: makes the calls of a script (replay/script.h) on whichever allocator is
// preloaded. It links libc alone, and takes nothing from that allocator for itself.
#include "replay/script.h"
#include "replay/worker/clock.h"
#include "replay/worker/meter.h"
#include "replay/worker/system.h"
#include "replay/worker/threads.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INPUT_BYTES = 1 << 20 };

// glibc and jemalloc map a larger block afresh, so a sparse table costs calloc nothing. An
// allocator that clears it all the same is ended by the tool's watch.
enum { CLEARED_BYTES = 32 << 20 };

struct block {
    char *address;
    uint64_t touched_bytes;
};

static struct block *blocks;
static size_t page_bytes;

static struct {
    char *buffer;
    size_t done, length;
} input;

// False at the end of the script.
static bool refill(void)
{
    input.length -= input.done;
    memmove(input.buffer, input.buffer + input.done, input.length);
    input.done = 0;
    while (input.length < sizeof(struct script_step)) {
        ssize_t bytes = read(STDIN_FILENO, input.buffer + input.length, INPUT_BYTES - input.length);
        if (bytes <= 0)
            return false;
        input.length += bytes;
    }
    return true;
}

static struct script_step next_step(void)
{
    struct script_step step;
    if (input.length - input.done < sizeof step && !refill()) {
        meter_flush();
        _exit(0);
    }
    memcpy(&step, input.buffer + input.done, sizeof step);
    input.done += sizeof step;
    return step;
}

static void touch(struct block *block, uint64_t bytes)
{
    if (bytes <= block->touched_bytes)
        return;
    volatile char *address = block->address;
    for (uint64_t offset = block->touched_bytes; offset < bytes; offset += page_bytes) {
        meter_expect(bytes - offset < page_bytes ? bytes - offset : page_bytes);
        address[offset] = 1;
    }
    address[bytes - 1] = 1;
    block->touched_bytes = bytes;
}

static void *allocate_aligned(const struct script_step *step)
{
    size_t alignment = (size_t)1 << step->alignment_log2;
    void *address = NULL;
    alignment = alignment < sizeof address ? sizeof address : alignment;
    return posix_memalign(&address, alignment, step->bytes) == 0 ? address : NULL;
}

static void hold(const struct script_step *step, void *address, uint64_t touched_bytes)
{
    if (!address && step->bytes)
        give_up("the allocator refused a block of %" PRIu64 " bytes", step->bytes);
    struct block *block = &blocks[step->handle];
    *block = (struct block){address, touched_bytes < step->bytes ? touched_bytes : step->bytes};
    if (step->touch)
        touch(block, step->bytes);
}

static void perform(void)
{
    for (;;) {
        struct script_step step = next_step();
        struct block *block = &blocks[step.handle];
        switch ((enum script_code)step.code) {
        case SCRIPT_MALLOC:
            hold(&step, malloc(step.bytes), 0);
            break;
        case SCRIPT_CALLOC:
            meter_expect(step.bytes < CLEARED_BYTES ? step.bytes : CLEARED_BYTES);
            hold(&step, calloc(1, step.bytes), 0);
            break;
        case SCRIPT_ALIGNED:
            hold(&step, allocate_aligned(&step), 0);
            break;
        case SCRIPT_REALLOC:
            meter_expect(block->touched_bytes);
            hold(&step, realloc(block->address, step.bytes), block->touched_bytes);
            break;
        case SCRIPT_FREE:
            free(block->address);
            break;
        case SCRIPT_TOUCH:
            touch(block, step.bytes);
            break;
        case SCRIPT_TRIM:
            malloc_trim(step.bytes);
            break;
        case SCRIPT_SWITCH:
            threads_switch(step.handle);
            break;
        case SCRIPT_EXIT:
            return;
        case SCRIPT_CLOCK:
            clock_advance(step.bytes, step.hurries);
            break;
        }
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        give_up("this program is run by 'malltrace replay'");
    page_bytes = sysconf(_SC_PAGESIZE);
    blocks = own_memory((strtoull(argv[1], NULL, 10) + SCRIPT_THREADS) * sizeof *blocks);
    input.buffer = own_memory(INPUT_BYTES);
    meter_start(strtoull(argv[2], NULL, 10));

    free(malloc(1)); // an allocator that wants a thread of its own has started it after this
    clock_start(strcmp(argv[3], "real") == 0 || meter_count_threads() > 1);
    threads_run(perform);
}
