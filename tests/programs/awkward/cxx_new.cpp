// Uses every form of new and delete, and handles failure through new_handler, bad_alloc and
// nothrow. build: -std=c++17 -fsized-deallocation
#include "host.h"
#include <new>

static constexpr std::align_val_t WIDE{256};
static volatile size_t huge = SIZE_MAX / 4;
static int handler_calls;

static void give_up_on_third_call()
{
    churn(500);
    if (++handler_calls == 3)
        std::set_new_handler(nullptr);
}

static void throw_at_once()
{
    throw std::bad_alloc();
}

template <class Call> static bool throws(Call call)
{
    try {
        void *volatile used = call(); // or the compiler may leave the call out
        (void)used;
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

template <class Call> static void check_throwing(const char *name, Call call)
{
    handler_calls = 0;
    std::set_new_handler(give_up_on_third_call);
    CHECK(throws(call), "%s did not throw bad_alloc", name);
    CHECK(handler_calls == 3, "%s called the handler %d times, not 3", name, handler_calls);
    std::set_new_handler(throw_at_once);
    CHECK(throws(call), "%s lost the handler's exception", name);
}

template <class Call> static void check_nothrow(const char *name, Call call)
{
    handler_calls = 0;
    std::set_new_handler(give_up_on_third_call);
    CHECK(!call(), "%s did not return null", name);
    CHECK(handler_calls == 3, "%s called the handler %d times, not 3", name, handler_calls);
    std::set_new_handler(throw_at_once);
    CHECK(!call(), "%s did not return null when the handler threw", name);
}

static void *use(void *block, size_t size, size_t alignment = 8)
{
    CHECK(block && (uintptr_t)block % alignment == 0, "new of %zu aligned to %zu gave %p", size,
          alignment, block);
    return memset(block, 'n', size);
}

int main()
{
    check_throwing("new", [] { return operator new(huge); });
    check_throwing("new[]", [] { return operator new[](huge); });
    check_throwing("aligned new", [] { return operator new(huge, WIDE); });
    check_throwing("aligned new[]", [] { return operator new[](huge, WIDE); });
    check_nothrow("nothrow new", [] { return operator new(huge, std::nothrow); });
    check_nothrow("nothrow new[]", [] { return operator new[](huge, std::nothrow); });
    check_nothrow("aligned nothrow new", [] { return operator new(huge, WIDE, std::nothrow); });
    check_nothrow("aligned nothrow new[]", [] { return operator new[](huge, WIDE, std::nothrow); });

    for (size_t size = 0; size < MIB; size += size / 8 + 1) {
        operator delete(use(operator new(size), size));
        operator delete(use(operator new(size), size), size);
        operator delete(use(operator new(size, std::nothrow), size), std::nothrow);
        operator delete(use(operator new(size, WIDE), size, 256), WIDE);
        operator delete(use(operator new(size, WIDE), size, 256), size, WIDE);
        operator delete(use(operator new(size, WIDE, std::nothrow), size, 256), WIDE, std::nothrow);
        operator delete[](use(operator new[](size), size));
        operator delete[](use(operator new[](size), size), size);
        operator delete[](use(operator new[](size, std::nothrow), size), std::nothrow);
        operator delete[](use(operator new[](size, WIDE), size, 256), WIDE);
        operator delete[](use(operator new[](size, WIDE), size, 256), size, WIDE);
        operator delete[](use(operator new[](size, WIDE, std::nothrow), size, 256), WIDE,
                          std::nothrow);
    }
    return 0;
}
