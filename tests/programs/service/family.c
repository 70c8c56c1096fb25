// usage: family MOOD WORKERS. A parent with 64 MiB of data and 64 MiB of shared memory, and workers
// that read both. It says "ready" once they have all done what the mood says:
//   calm       nothing more
//   hoard      the second worker keeps 48 MiB
//   rewrite    the parent writes to all its data
//   separate   the parent has no data until they are forked, and then each process makes its own
//   bloat      each worker frees 32 MiB below a block that stays
//   crowd      no data at all, for very many workers
//   restless   the same, and workers keep coming and going
#include "memory/scene.h"

#include <sys/prctl.h>

enum { DATA_BYTES = 64 * MIB, BLOCK_BYTES = 4088 };

SITE static void hoard_plans(void)
{
    for (size_t i = 0; i < 48 * MIB / BLOCK_BYTES; i++) {
        void *plan = malloc(BLOCK_BYTES);
        MUST(plan);
        keep(memset(plan, 1, BLOCK_BYTES));
    }
}

static void bloat(void)
{
    enum { BLOCKS = 32 * MIB / BLOCK_BYTES };
    void **blocks = table_of(BLOCKS);
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = filled_block(1, BLOCK_BYTES);
    keep(filled_block(1, BLOCK_BYTES));
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i]);
}

static void work(const char *mood, int number, const char *shared)
{
    MUST(!shared || is_filled(shared, 1, DATA_BYTES));
    if (strcmp(mood, "hoard") == 0 && number == 1)
        hoard_plans();
    if (strcmp(mood, "separate") == 0)
        keep(filled_block(1, DATA_BYTES));
    if (strcmp(mood, "bloat") == 0)
        bloat();
}

// As PostgreSQL does, over its arguments. Any that follow the second give it room.
static void set_title(int argc, char **argv, int number)
{
    size_t room = (size_t)(strchr(argv[argc - 1], '\0') - argv[0]);
    snprintf(memset(argv[0], 0, room), room, "family: <b>worker</b> %d \x1b[2J", number);
}

int main(int argc, char **argv)
{
    MUST(argc >= 3);
    char mood[16];
    int workers = atoi(argv[2]), done[2];
    snprintf(mood, sizeof mood, "%s", argv[1]);
    bool is_restless = strcmp(mood, "restless") == 0,
         is_bare = is_restless || strcmp(mood, "crowd") == 0;
    char *shared = is_bare ? NULL
                           : memset(mmap(NULL, DATA_BYTES, PROT_READ | PROT_WRITE,
                                         MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                                    1, DATA_BYTES);
    static char *data;
    data = is_bare || strcmp(mood, "separate") == 0 ? NULL : filled_block(1, DATA_BYTES);
    MUST(pipe(done) == 0);
    for (int number = 0; number < workers; number++) {
        if (fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            set_title(argc, argv, number);
            work(mood, number, shared);
            malltrace_mark("worked");
            MUST(write(done[1], "", 1) == 1);
            pause();
        }
        MUST(read(done[0], mood + sizeof mood - 1, 1) == 1);
    }
    if (strcmp(mood, "rewrite") == 0 && data)
        memset(data, 2, DATA_BYTES);
    if (strcmp(mood, "separate") == 0)
        data = filled_block(1, DATA_BYTES);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the first copy stays allocated too
    dprintf(STDOUT_FILENO, "ready %p\n", (void *)data);
    while (is_restless) {
        if (fork() == 0)
            _exit(usleep(1000));
        wait(NULL);
    }
    return pause();
}
