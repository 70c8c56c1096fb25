// The payload of an event chunk, and the state that its encoder and decoder keep in step.
// Private to this folder.
//
// A chunk needs no other to be decoded. It holds its header, then five columns, each a zstd frame.
// Times are in the order of the merge. What happened is kept by lane, one lane to a stream, because
// a thread repeats itself and two interleaved threads do not.
#pragma once

#include "trace/full/events.h"

enum { FULL_CHUNK_EVENTS = 1 << 18, FULL_MAX_EVENT_BYTES = 32 };

// A chunk that compresses further is padded with zeros, so that the time and the memory that it
// takes to read a file are bounded by its length.
enum { FULL_MAX_EVENTS_PER_BYTE = 32 };

// Every number in a column is a LEB128 varint, except where a byte is named.
enum full_column {
    FULL_LANES,     // per lane: its stream, then its lengths in FULL_SHAPES and in FULL_ADDRESSES
    FULL_TURNS,     // per run of events from one lane: the lane, then the run's length
    FULL_TIMES,     // per event: steps since the one before
    FULL_SHAPES,    // per event: a code byte, [alignment byte], [distance byte], [bytes, rounding]
    FULL_ADDRESSES, // per event that is FULL_NEAR or FULL_FAR: its address
    FULL_COLUMNS
};

struct full_chunk_header {
    uint64_t start_step; // the time from which the first event counts
    uint32_t events, lanes;
    struct {
        uint32_t packed_bytes, raw_bytes;
    } columns[FULL_COLUMNS];
};
_Static_assert(sizeof(struct full_chunk_header) == 56, "the layout is part of the format");

// A code byte is a type, one way to find the address, and flags.
enum {
    FULL_TYPE_MASK = 0x0f,
    FULL_NO_ADDRESS = 0x00,
    FULL_RECENT = 0x10, // that of the lane's event `distance` + 1 events ago
    FULL_NEAR = 0x20,   // a zigzag count of 8-byte words from the lane's base for such events
    FULL_FAR = 0x30,    // in full
    FULL_ADDRESS_MASK = 0x30,
    FULL_SAME_SIZE = 0x40,     // bytes are the usable bytes of the recent event, and rounding is 0
    FULL_HAS_ALIGNMENT = 0x80, // its byte is the exponent of a power of two
};

enum { FULL_RECENT_EVENTS = 256 };

// All zeros at the start of a chunk.
struct full_history {
    struct full_recent {
        uint64_t address, usable_bytes;
    } recent[FULL_RECENT_EVENTS];
    uint64_t bases[2][WIRE_SIZE_CLASSES]; // the last NEAR or FAR address, by direction and size
    uint8_t next;                         // wraps with `recent`
};

static inline struct full_recent *full_history_recent(struct full_history *history,
                                                      uint8_t distance)
{
    return &history->recent[(uint8_t)(history->next - 1 - distance)];
}

static inline uint64_t *full_history_base(struct full_history *history,
                                          const struct full_event *event)
{
    unsigned size_class = wire_size_class(event->bytes + event->rounding_bytes);
    return &history->bases[full_is_allocation(event->type)][size_class];
}

static inline void full_history_add(struct full_history *history, const struct full_event *event)
{
    history->recent[history->next++] =
        (struct full_recent){event->address, event->bytes + event->rounding_bytes};
}
