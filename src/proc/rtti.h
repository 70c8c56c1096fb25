// The C++ type of an object in another process, from the pointer to its virtual table. That needs
// no symbols, only the type information that the compiler leaves by default.
#pragma once

#include "proc/resident_memory.h"

struct rtti *rtti_new(const struct process *process, struct resident_memory *memory);
void rtti_free(struct rtti *rtti);

// NULL unless this word starts a whole object. Equal names are one pointer, which lasts as long as
// `rtti`. A name may hold any byte.
const char *rtti_type_of(struct rtti *rtti, uint64_t first_word);
