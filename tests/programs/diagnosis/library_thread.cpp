// A library whose thread fills a cache, with no frame outside its namespace.
#include "host.h"

#include <thread>

namespace store
{

__attribute__((noipa)) void *read_block()
{
    return memset(malloc(8 * KIB), 1, 8 * KIB);
}

__attribute__((noipa)) void fetch()
{
    MUST(read_block());
}

__attribute__((noipa)) void scan_table()
{
    for (int i = 0; i < 2000; i++)
        fetch();
}

__attribute__((noipa)) void *serve(void *result)
{
    scan_table();
    return result;
}

} // namespace store

int main(int, char **argv)
{
    if (strcmp(argv[1], "std::thread") == 0)
        std::thread(store::serve, nullptr).join();
    else
        join(start(store::serve, nullptr));
    return 0;
}
