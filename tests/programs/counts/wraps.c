// usage: wraps BITS
// Sets every counter of its own slot just below 2^BITS, drives each past that, and takes the head
// start off again. 0 leaves them alone.
#include "tally.h"
#include "wire/format.h"

enum { SHORT_OF = 3, LARGEST = 70000 };

static struct wire_slot *own_slot(void)
{
    char line[512];
    struct wire_header *header = NULL;
    FILE *maps = fopen("/proc/self/maps", "r");
    MUST(maps);
    while (!header && fgets(line, sizeof line, maps))
        if (strstr(line, WIRE_SUFFIX))
            header = (struct wire_header *)strtoul(line, NULL, 16);
    MUST(header && fclose(maps) == 0);
    struct wire_slot *slot = (void *)((char *)header + header->sections[WIRE_SLOTS].offset);
    MUST(slot[1].tid == (uint32_t)getpid());
    return &slot[1];
}

static void shift_counters(struct wire_slot *slot, uint64_t by)
{
    for (uint64_t *word = (void *)slot->classes; word < (uint64_t *)slot->reserved1; word++)
        *word += by;
    slot->allocated.until += by;
    slot->freed.until += by;
}

int main(int argc, char **argv)
{
    MUST(argc == 2);
    int bits = atoi(argv[1]);
    uint64_t head_start = bits ? (UINT64_C(2) << (bits - 1)) - SHORT_OF : 0;
    struct wire_slot *slot = own_slot();
    shift_counters(slot, head_start);
    for (size_t bytes = 1; bytes < LARGEST; bytes += 1 + bytes / 256)
        for (int i = 0; i < 8 * SHORT_OF; i++)
            free(given(got(malloc(bytes), bytes)));
    shift_counters(slot, -head_start);
    print_tallies();
    return 0;
}
