#include "collect/spool.h"

#include "collect/collector.h"
#include "collect/control.h"
#include "collect/delivery.h"
#include "collect/ending.h"
#include "collect/locate.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

// Most processes are gone before there is anything to see from outside.
static const uint64_t COLLECT_AFTER_NS = 30000000;

// Looking at the directory takes at most one part in this many of the time.
enum { SWEEP_PAUSE = 50, MAX_SWEEP_PAUSE_NS = 200000000 };

struct followed {
    struct trace_file *file; // NULL once it is finished, if it has to stay in the spool
    struct delivery *delivery;
    struct collector *collector;
    bool sought; // its process has been looked for
};

struct spool {
    char *root, *directory, *destination;
    int lock;
    GHashTable *by_name; // owns the struct followed
    GQueue turns;        // of the running ones, next first
    struct collector_pace pace;
    uint64_t sweep_at_ns;
    int64_t largest_bytes;
    struct spool_outcome outcome;
};

static char *make_root(GError **error)
{
    g_auto(GStrv) places = locate_directories();
    for (char **place = places; *place; place++) {
        g_autofree char *absolute = g_canonicalize_filename(*place, NULL);
        g_autofree char *root = g_build_filename(absolute, LOCATE_RUN_PREFIX "XXXXXX", NULL);
        if (g_mkdtemp(root))
            return g_steal_pointer(&root);
    }
    trace_fail_errno(error, "cannot make a directory in /dev/shm, /tmp or here");
    return NULL;
}

struct spool *spool_create(const char *destination, GError **error)
{
    g_autofree char *root = make_root(error);
    if (!root)
        return NULL;
    int lock = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *secret = g_uuid_string_random();
    g_autofree char *directory = g_build_filename(root, secret, NULL);
    if (lock < 0 || flock(lock, LOCK_EX) != 0 || mkdir(directory, 0700) != 0 ||
        chmod(directory, 01777) != 0 || chmod(root, 0711) != 0) {
        trace_fail_errno(error, "cannot make a directory in %s", root);
        rmdir(directory);
        rmdir(root);
        return NULL;
    }
    struct spool *spool = g_new0(struct spool, 1);
    spool->root = g_steal_pointer(&root);
    spool->directory = g_steal_pointer(&directory);
    spool->destination = g_strdup(destination);
    spool->lock = lock;
    spool->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return spool;
}

const char *spool_root(const struct spool *spool)
{
    return spool->root;
}

const char *spool_directory(const struct spool *spool)
{
    return spool->directory;
}

bool spool_is_in_use(const char *root)
{
    int fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool in_use = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return in_use;
}

static void note_trouble(struct spool *spool, GError **error)
{
    if (!spool->outcome.trouble)
        spool->outcome.trouble = g_steal_pointer(error);
    g_clear_error(error);
}

static void note_size(struct spool *spool, const struct trace_file *file, const char *path)
{
    if (spool->outcome.largest && file->header.peak_live_bytes < spool->largest_bytes)
        return;
    spool->largest_bytes = file->header.peak_live_bytes;
    g_free(spool->outcome.largest);
    spool->outcome.largest = g_strdup(path);
}

static void finish(struct spool *spool, struct followed *followed)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(TraceFile) file = g_steal_pointer(&followed->file);
    collector_free(followed->collector);
    ending_record(file);
    struct delivery_result result = delivery_finish(followed->delivery, spool->root, &error);
    note_trouble(spool, &error);
    note_size(spool, file, result.path);
    g_free(result.path);
    spool->outcome.delivered += result.place == DELIVERY_DONE;
    spool->outcome.kept += result.place == DELIVERY_KEPT;
    spool->outcome.running += result.place == DELIVERY_RUNNING;
    g_autofree char *name = g_path_get_basename(file->path);
    if (result.live_file_is_gone)
        g_hash_table_remove(spool->by_name, name);
}

// A file without its header yet is met again at the next sweep.
static void follow(struct spool *spool, const char *name, bool last_chance)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_build_filename(spool->directory, name, NULL);
    g_autoptr(TraceFile) file = trace_file_open(path, TRACE_WRITE, &error);
    if (!file || !control_claim(file, &error)) {
        if (last_chance && g_error_matches(error, TRACE_ERROR, TRACE_ERROR_NOT_A_TRACE))
            unlink(path);
        else if (last_chance)
            note_trouble(spool, &error);
        return;
    }
    struct followed *followed = g_new0(struct followed, 1);
    followed->file = g_steal_pointer(&file);
    followed->delivery = delivery_start(followed->file, spool->destination, &error);
    note_trouble(spool, &error);
    g_hash_table_insert(spool->by_name, g_strdup(name), followed);
    if (trace_file_is_held(followed->file))
        g_queue_push_head(&spool->turns, followed);
    else
        finish(spool, followed);
}

static void sweep(struct spool *spool, bool last_chance)
{
    for (guint left = spool->turns.length; left > 0; left--) {
        struct followed *followed = g_queue_pop_head(&spool->turns);
        if (trace_file_is_held(followed->file))
            g_queue_push_tail(&spool->turns, followed);
        else
            finish(spool, followed);
    }
    g_autoptr(GDir) entries = g_dir_open(spool->directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_suffix(name, WIRE_SUFFIX) && !g_hash_table_contains(spool->by_name, name))
            follow(spool, name, last_chance);
}

void spool_finish_ended(struct spool *spool)
{
    sweep(spool, false);
}

// False when the pace allows no more for now.
static bool collect(struct spool *spool, struct followed *followed)
{
    delivery_step(followed->delivery);
    if (!followed->sought &&
        trace_clock_ns() - followed->file->header.process.start_monotonic_ns > COLLECT_AFTER_NS) {
        pid_t pid = locate_process(followed->file);
        followed->collector = pid ? collector_new(followed->file, pid) : NULL;
        followed->sought = true;
    }
    g_autoptr(GError) error = NULL;
    bool stepped =
        !followed->collector || collector_step(followed->collector, &spool->pace, &error);
    stepped |= error != NULL;
    note_trouble(spool, &error);
    return stepped;
}

void spool_step(struct spool *spool)
{
    uint64_t start_ns = trace_clock_ns();
    if (start_ns >= spool->sweep_at_ns) {
        size_t delivered = spool->outcome.delivered;
        sweep(spool, false);
        uint64_t pause_ns = (trace_clock_ns() - start_ns) * SWEEP_PAUSE;
        bool busy = delivered != spool->outcome.delivered;
        spool->sweep_at_ns = busy ? 0 : start_ns + MIN(pause_ns, MAX_SWEEP_PAUSE_NS);
    }
    for (guint left = spool->turns.length; left > 0; left--) {
        if (!collect(spool, g_queue_peek_head(&spool->turns)))
            break;
        g_queue_push_tail(&spool->turns, g_queue_pop_head(&spool->turns));
    }
}

struct spool_outcome spool_close(struct spool *spool)
{
    sweep(spool, true);
    while (spool->turns.length)
        finish(spool, g_queue_pop_head(&spool->turns));
    if (rmdir(spool->directory) == 0)
        rmdir(spool->root);
    struct spool_outcome outcome = spool->outcome;
    close(spool->lock);
    g_hash_table_unref(spool->by_name);
    g_free(spool->root);
    g_free(spool->directory);
    g_free(spool->destination);
    g_free(spool);
    return outcome;
}
