// Its floating-point flags, traps and rounding mode are its own: no call that the shim sees raises
// a flag, clears one, or traps.
// build: -lm
#include "host.h"
#include <dlfcn.h>
#include <fenv.h>
#include <malloc.h>
#include <malltrace/malltrace.h>

static int rounding, flags, traps;

static void check_state(const char *after)
{
    int raised = fetestexcept(FE_ALL_EXCEPT);
    CHECK(raised == flags, "the flags are %#x after %s, not %#x", raised, after, flags);
    CHECK(fegetround() == rounding, "the rounding mode changed in %s", after);
    CHECK(fegetexcept() == traps, "the traps changed in %s", after);
}

// fegetround reads only the x87 unit's mode, and this shows the one that arithmetic uses.
static double rounded_thirds(void)
{
    fenv_t saved;
    feholdexcept(&saved);
    volatile double one = 1, three = 3, ten = 10;
    volatile double thirds =
        (one / three + -one / three) + (one / ten + -one / ten) * 8 + one / ten;
    fesetenv(&saved);
    return thirds;
}

static void *use_everything(void *arg)
{
    for (size_t bytes = 16; bytes <= 64 * MIB; bytes *= 2)
        for (int i = 0; i < (bytes < 64 * KIB ? 200 : 2); i++)
            free(realloc(malloc(bytes + i), bytes * 2));
    check_state("malloc, realloc and free");
    malloc_trim(0);
    char *memory = mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(memory != MAP_FAILED);
    memset(memory, 1, 8 * MIB);
    malltrace_mark("a tick and a survey");
    MUST(madvise(memory, 8 * MIB, MADV_DONTNEED) == 0 && munmap(memory, 8 * MIB) == 0);
    check_state("a mark and kernel calls");
    execl("/nonexistent", "nonexistent", NULL);
    check_state("a failed exec");
    return arg;
}

static void use_everywhere(void)
{
    void *inherited = filled_block(1, 4 * MIB);
    double before = rounded_thirds();
    use_everything(NULL);
    join(start(use_everything, NULL));
    pid_t child = must_fork();
    check_state("fork");
    if (child == 0)
        exit(use_everything(NULL) != NULL);
    expect_child(child, 0, "the fork child");
    MUST(rounded_thirds() == before);
    free(inherited);
}

int main(void)
{
    static const int MODES[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    rounding = FE_TONEAREST;
    // tcmalloc computes with its release rate, as it starts and whenever it releases memory.
    void (*set_release_rate)(void *, double) =
        dlsym(RTLD_DEFAULT, "_ZN22TCMallocImplementation20SetMemoryReleaseRateEd");
    if (set_release_rate) {
        set_release_rate(NULL, 0);
        feclearexcept(FE_ALL_EXCEPT);
    }
    check_state("start-up");
    for (int i = 0; i < COUNT(MODES); i++) {
        fesetround(rounding = MODES[i]);
        use_everywhere();
    }

    volatile double zero = 0;
    zero = 1 / zero;
    flags = FE_DIVBYZERO;
    use_everywhere();

    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT); // most aarch64 processors have no traps
    flags = 0, traps = fegetexcept();
    use_everywhere();
    return 0;
}
