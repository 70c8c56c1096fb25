// Prints the CPU time and the wall time that one allocation and its free take their thread, in
// nanoseconds, without the set-up.
//
// usage: pairs WORKLOAD PAIRS [THREADS [LIVE_BLOCKS]]
//
// Each thread replaces random ones among its 1,024 blocks; "spread" has 65,536 and "cache" 4M.
// LIVE_BLOCKS more stay allocated meanwhile.
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <thread>
#include <vector>

namespace
{

constexpr size_t SLOTS = 1024;

struct Random {
    uint64_t state;

    uint64_t next()
    {
        state = state * 6364136223846793005 + 1442695040888963407;
        return state >> 33;
    }
};

struct Block {
    void *address;
    size_t bytes;
};

template <size_t LEAST, size_t CHOICES, bool FILL> struct WithMalloc {
    static Block make(uint64_t random)
    {
        size_t bytes = LEAST + random % CHOICES;
        void *address = malloc(bytes);
        if (FILL)
            memset(address, 1, bytes);
        return {address, bytes};
    }

    static void drop(Block block)
    {
        free(block.address);
    }
};

using Small = WithMalloc<16, 512, false>;

struct WithNew {
    static Block make(uint64_t random)
    {
        size_t bytes = 16 + random % 512;
        return {operator new(bytes), bytes};
    }

    static void drop(Block block)
    {
#ifdef __cpp_sized_deallocation
        operator delete(block.address, block.bytes);
#else
        operator delete(block.address);
#endif
    }
};

struct WithRealloc : Small {
    static Block make(uint64_t random)
    {
        Block block = Small::make(random);
        return {realloc(block.address, 2 * block.bytes), 2 * block.bytes};
    }
};

struct WithAlignment : Small {
    static Block make(uint64_t random)
    {
        size_t bytes = 64 * (1 + random % 8);
        return {aligned_alloc(64, bytes), bytes};
    }
};

// Touches one page of each.
struct WithMmap {
    static Block make(uint64_t random)
    {
        size_t bytes = 4096 * (1 + random % 16);
        void *address =
            mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *static_cast<char *>(address) = 1;
        return {address, bytes};
    }

    static void drop(Block block)
    {
        munmap(block.address, block.bytes);
    }
};

pthread_barrier_t together;
std::atomic<uint64_t> cpu_ns, wall_ns;

uint64_t now_ns(clockid_t clock)
{
    timespec now{};
    clock_gettime(clock, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

template <class Work> void timed(Work work)
{
    pthread_barrier_wait(&together);
    uint64_t wall_start_ns = now_ns(CLOCK_MONOTONIC);
    uint64_t cpu_start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
    work();
    cpu_ns += now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start_ns;
    wall_ns += now_ns(CLOCK_MONOTONIC) - wall_start_ns;
    pthread_barrier_wait(&together);
}

template <class Kind, size_t BLOCKS = SLOTS> void replace_blocks(unsigned thread, size_t pairs)
{
    Random random{thread + 1};
    std::vector<Block> blocks(BLOCKS);
    for (Block &block : blocks)
        block = Kind::make(random.next());
    timed([&] {
        for (size_t i = 0; i < pairs; i++) {
            uint64_t bits = random.next();
            Block &block = blocks[bits % BLOCKS];
            Kind::drop(block);
            block = Kind::make(bits / BLOCKS);
        }
    });
    for (Block block : blocks)
        Kind::drop(block);
}

// Even threads fill batches, and the next thread frees them.
void hand_over(unsigned thread, size_t pairs)
{
    struct Batch {
        alignas(64) std::atomic<bool> full;
        void *blocks[SLOTS];
    };
    static Batch batches[64][8];
    Random random{thread + 1};
    bool produces = thread % 2 == 0;
    timed([&] {
        for (size_t turn = 0; turn < 2 * pairs / SLOTS; turn++) {
            Batch &batch = batches[thread / 2][turn % 8];
            while (batch.full == produces)
                sched_yield();
            for (void *&block : batch.blocks)
                if (produces)
                    block = Small::make(random.next()).address;
                else
                    free(block);
            batch.full = produces;
        }
    });
}

const struct Workload {
    const char *name;
    void (*run)(unsigned thread, size_t pairs);
} WORKLOADS[] = {
    {"small", replace_blocks<Small>},
    {"spread", replace_blocks<Small, size_t{1} << 16>},
    {"cache", replace_blocks<Small, size_t{4} << 20>},
    {"wide", replace_blocks<WithMalloc<0, 4096, true>>},
    {"fixed", replace_blocks<WithMalloc<128, 1, true>>},
    {"cxx", replace_blocks<WithNew>},
    {"realloc", replace_blocks<WithRealloc>},
    {"aligned", replace_blocks<WithAlignment>},
    {"mmap", replace_blocks<WithMmap>},
    {"handoff", hand_over},
    {"large", replace_blocks<WithMalloc<64 << 10, 1 << 20, false>>},
};

} // namespace

int main(int argc, char **argv)
{
    const Workload *workload = nullptr;
    for (const Workload &candidate : WORKLOADS)
        if (argc > 2 && strcmp(argv[1], candidate.name) == 0)
            workload = &candidate;
    size_t pairs = argc > 2 ? strtoul(argv[2], nullptr, 10) : 0;
    unsigned count = argc > 3 ? strtoul(argv[3], nullptr, 10) : 1;
    if (!workload || !count || pairs < count ||
        (workload->run == hand_over && (count % 2 || count > 128))) {
        fputs("usage: pairs WORKLOAD PAIRS [THREADS [LIVE_BLOCKS]]\nworkloads:", stderr);
        for (const Workload &candidate : WORKLOADS)
            fprintf(stderr, " %s", candidate.name);
        fputs("\nhandoff takes an even number of threads, up to 128\n", stderr);
        return 2;
    }

    Random random{0};
    std::vector<void *> live(argc > 4 ? strtoul(argv[4], nullptr, 10) : 0);
    for (void *&block : live)
        block = Small::make(random.next()).address;

    pthread_barrier_init(&together, nullptr, count);
    std::vector<std::thread> threads;
    for (unsigned thread = 1; thread < count; thread++)
        threads.emplace_back(workload->run, thread, pairs / count);
    workload->run(0, pairs / count);
    for (std::thread &thread : threads)
        thread.join();
    auto made = double(pairs - pairs % count);
    printf("cpu_ns %.3f\nwall_ns %.3f\n", double(cpu_ns) / made, double(wall_ns) / made);
}
