// A C program loads a C++ plugin, so libstdc++ arrives late and outside the global scope.
// build: -Wl,--as-needed -fno-exceptions
#include "host.h"
#include <dlfcn.h>

#ifdef LIBRARY
#include <new>
#include <string>
#include <vector>

extern "C" int plugin_work(void)
{
    struct alignas(256) wide {
        char bytes[256];
    };
    std::vector<std::string> texts(1000, std::string(100, 't'));
    std::vector<wide> aligned(100);
    MUST((uintptr_t)aligned.data() % alignof(wide) == 0);

    volatile size_t huge = SIZE_MAX / 4;
    MUST(!operator new(huge, std::nothrow));
    try {
        void *volatile used = operator new(huge); // or the compiler may leave the call out
        operator delete(used);
    } catch (const std::bad_alloc &) {
        return 42;
    }
    return 1;
}
#else
int main()
{
    for (int i = 0; i < 3; i++) {
        void *plugin = dlopen("libcxx_plugin.so", (i % 2 ? RTLD_NOW : RTLD_LAZY) | RTLD_LOCAL);
        CHECK(plugin, "dlopen: %s", dlerror());
        auto work = (int (*)())dlsym(plugin, "plugin_work");
        MUST(work && work() == 42);
        MUST(dlclose(plugin) == 0);
    }
    return 0;
}
#endif
