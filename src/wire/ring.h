// A thread's ring of its latest events. The owning thread writes; anyone may read a copy.
//
//      writer                                 reader
//      (A) number = head++                    copies head, then the events
//      (B) stores the event at number % N     keeps an event if its seal holds and its
//      (C) seals it                           number belongs at that place
//
// No barrier pairs with another: the seal (wire/seal.h) is what rejects an event that was copied
// between (B) and (C). Taking the number first lets a signal handler, or the other users of the
// shared slot, write their own event in between. Events written = head; events lost = head minus
// those that the reader kept.
#pragma once

#include "wire/seal.h"

enum { WIRE_RING_EVENTS = 352 };

enum wire_event_type {
    WIRE_EVENT_ALLOCATION = 1, // of a sampled block
    WIRE_EVENT_FREE,           // of a sampled block
    WIRE_EVENT_KERNEL_CALL,
    WIRE_EVENT_THREAD_START,
    WIRE_EVENT_THREAD_EXIT,
};

struct wire_event {
    uint64_t seal;
    uint64_t number;
    uint64_t time_ns; // like every time in a trace, since wire_process.start_monotonic_ns
    uint32_t tid;
    uint8_t type;   // enum wire_event_type
    uint8_t call;   // enum wire_kernel_call
    uint8_t origin; // enum wire_origin
    uint8_t inside; // enum wire_inside
    uint64_t address;
    union {
        struct {
            uint64_t requested_bytes;
            uint64_t lifetime_ns; // of a free
            uint32_t site;
            float weight; // the number of blocks that this one stands for
        } block;
        struct {
            // mremap: the new length. brk: the change of the break, as a signed number.
            uint64_t bytes;
            uint64_t duration_ns;
            int32_t argument; // madvise: the advice. mmap, mprotect: the protection. mremap: flags
            int32_t error;    // errno, or 0
        } kernel;
    };
};
_Static_assert(sizeof(struct wire_event) == 64, "an event fills one cache line");

struct wire_ring {
    uint64_t head;
    uint64_t reserved[7];
    struct wire_event events[WIRE_RING_EVENTS];
};

static inline uint64_t wire_ring_take_number(struct wire_ring *ring)
{
    return add_shared(&ring->head, 1) - 1;
}

static inline void wire_ring_write(struct wire_ring *ring, const struct wire_event *event)
{
    wire_write_sealed(&ring->events[event->number % WIRE_RING_EVENTS], event, sizeof *event);
}

// The event with this number in a reader's copy of a ring, or NULL if it is overwritten or torn.
static inline const struct wire_event *wire_ring_event(const struct wire_ring *copy,
                                                       uint64_t number)
{
    const struct wire_event *event = &copy->events[number % WIRE_RING_EVENTS];
    return event->number == number && wire_is_sealed(event, sizeof *event) ? event : NULL;
}
