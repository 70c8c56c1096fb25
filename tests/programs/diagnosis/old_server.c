// usage: old_server QUIET_DAYS LEAKING_DAYS MIB_A_DAY [OPTION]
// A server with a cache that it keeps replacing, which starts to leak and is then killed.
// With "nightly" it frees each day's entries; with "mended" it lives on for half as long again,
// and with "idle" it does nothing for that long. With "enlarged" it takes a pool near the end.
#include "fast_clock.h"

enum { STEPS_A_DAY = 12, ENTRY_BYTES = 43000, CACHED = 500 };

SITE static void *slow_leak(void)
{
    return memset(malloc(ENTRY_BYTES), 1, ENTRY_BYTES);
}

SITE static void refresh_cache(void)
{
    static void *cache[CACHED];
    static unsigned next;
    for (int i = 0; i < 20; i++, next++) {
        free(cache[next % CACHED]);
        cache[next % CACHED] = memset(malloc(ENTRY_BYTES), 1, ENTRY_BYTES);
    }
}

SITE static void enlarge_pool(void)
{
    static void *volatile pool;
    pool = memset(malloc(300 * MIB), 1, 300 * MIB);
    MUST(pool);
}

static void live(long days, long bytes_a_day)
{
    void **entries = table_of(days * bytes_a_day / ENTRY_BYTES + 1);
    for (long step = 0, count = 0, owed = 0; step < days * STEPS_A_DAY; step++) {
        while (option("nightly") && step % STEPS_A_DAY == 0 && count > 0)
            free(entries[--count]);
        pass_ms(DAY_MS / STEPS_A_DAY);
        refresh_cache();
        for (owed += bytes_a_day / STEPS_A_DAY; owed >= ENTRY_BYTES; owed -= ENTRY_BYTES)
            entries[count++] = slow_leak();
    }
}

int main(int argc, char **argv)
{
    MUST(argc >= 4);
    begin(argv);
    start_fast_clock();
    for (int i = 0; i < CACHED / 20; i++)
        refresh_cache();
    live(atol(argv[1]), 0);
    long last_days = option("enlarged") ? atol(argv[2]) / 6 : 0;
    live(atol(argv[2]) - last_days, atol(argv[3]) * MIB);
    if (last_days) {
        enlarge_pool();
        live(last_days, atol(argv[3]) * MIB);
    }
    live(option("mended") ? atol(argv[2]) / 2 : 0, 0);
    pass_ms(option("idle") ? atol(argv[2]) * DAY_MS / 2 : 0);
    raise(SIGKILL);
}
