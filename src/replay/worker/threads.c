#include "replay/worker/threads.h"

#include "replay/script.h"
#include "replay/worker/old_glibc.h"
#include "replay/worker/system.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

USE_FIRST_VERSION(pthread_attr_setstack);
USE_FIRST_VERSION(pthread_create);
USE_FIRST_VERSION(pthread_join);
USE_FIRST_VERSION(sem_init);
USE_FIRST_VERSION(sem_post);
USE_FIRST_VERSION(sem_wait);

enum { STACK_BYTES = 1 << 20 };

struct thread {
    sem_t turn;
    pthread_t handle;
    void *stack; // kept for the next thread of this number
    bool is_alive;
};

static struct thread *threads;
static struct thread *current;
static struct thread *leaving; // for the main thread to join
static void (*body)(void);

// The allocator sees a thread out in key destructors, so the script goes on only after the join.
static void await_turn(struct thread *self)
{
    while (sem_wait(&self->turn) != 0)
        continue;
    current = self;
    if (leaving) {
        pthread_join(leaving->handle, NULL);
        leaving->is_alive = false;
        leaving = NULL;
    }
}

static void *live(void *self)
{
    await_turn(self);
    body();
    leaving = self;
    sem_post(&threads[0].turn);
    return NULL;
}

static void start(struct thread *thread)
{
    if (!thread->stack) {
        thread->stack = own_memory(STACK_BYTES);
        sem_init(&thread->turn, 0, 0);
    }
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, thread->stack, STACK_BYTES);
    errno = pthread_create(&thread->handle, &attributes, live, thread);
    if (errno)
        give_up("the worker cannot start a thread: %m");
    pthread_attr_destroy(&attributes);
    thread->is_alive = true;
}

void threads_run(void (*perform)(void))
{
    body = perform;
    current = threads = own_memory(SCRIPT_THREADS * sizeof *threads);
    sem_init(&current->turn, 0, 0);
    current->is_alive = true;
    body();
}

void threads_switch(unsigned number)
{
    struct thread *self = current, *next = &threads[number];
    if (!next->is_alive)
        start(next);
    sem_post(&next->turn);
    await_turn(self);
}
