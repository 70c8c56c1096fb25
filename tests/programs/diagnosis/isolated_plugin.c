// A plugin that finds malloc past any preloaded library: by "deepbind", or in a "namespace".
// With "leak" it forgets a block for each event. With "shared" it also frees one that libc made.
// build: -ldl
#include "memory/scene.h"

enum { EVENTS = 64000, STATE_BYTES = 1000 };

#ifdef LIBRARY

void handle_event(bool leaks, bool shares)
{
    if (shares)
        free(strdup("a string that libc allocates and the plugin frees, once for each event"));
    void *state = filled_block(1, STATE_BYTES);
    if (!leaks)
        free(state);
}

// Its libc may be a second one, with an errno and thread keys of its own.
void check_libc(void)
{
    pthread_key_t key;
    MUST(pthread_key_create(&key, NULL) == 0 && !pthread_getspecific(key));
    errno = 0;
    MUST(mmap(NULL, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    MUST(errno == EINVAL);
    join(start(churn_briefly, NULL));
}

#else

// By its bare name, so that the loader has to search this program's run path.
static void *open_plugin(void)
{
    const char *name = "libisolated_plugin.so";
    MUST(!dlmopen(LM_ID_NEWLM, "libmissing.so", RTLD_NOW) && dlerror());
    void *plugin = option("namespace") ? dlmopen(LM_ID_NEWLM, name, RTLD_NOW)
                                       : dlopen(name, RTLD_NOW | RTLD_DEEPBIND);
    CHECK(plugin, "%s", dlerror());
    return plugin;
}

int main(int argc, char **argv)
{
    (void)argc;
    begin(argv);
    MUST(dlclose(open_plugin()) == 0);
    void *plugin = open_plugin();
    ((void (*)(void))dlsym(plugin, "check_libc"))();
    void (*handle_event)(bool, bool) = dlsym(plugin, "handle_event");
    bool leaks = option("leak"), shares = option("shared");
    for (int i = 0; i < EVENTS; i++) {
        handle_event(leaks, shares);
        if (i % 320 == 0)
            usleep(10000);
    }
    dprintf(STDOUT_FILENO, "rss %ld\n", status_field("VmRSS:") * 1024);
    return 0;
}

#endif
