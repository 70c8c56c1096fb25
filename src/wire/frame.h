// How a stack's frames are written down. Pure functions.
#pragma once

#include <stdint.h>

// A frame is a return address: a module's index in the top 16 bits, and below them the address
// minus that module's load bias, which is the address in the ELF file. In WIRE_NO_MODULE, as for
// generated code, the low bits are the address itself.
typedef uint64_t wire_frame;
enum { WIRE_NO_MODULE = 0xffff };

static inline wire_frame wire_frame_make(unsigned module, uint64_t address)
{
    return (uint64_t)module << 48 | (address & (UINT64_MAX >> 16));
}

static inline unsigned wire_frame_module(wire_frame frame)
{
    return frame >> 48;
}

static inline uint64_t wire_frame_address(wire_frame frame)
{
    return frame & (UINT64_MAX >> 16);
}
