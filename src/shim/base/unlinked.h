// Functions that the shim does not link, so that one file loads on every glibc from 2.28 on. Before
// 2.34, those of libdl and libpthread are there only if the program has loaded these. libgcc_s is
// there whenever an exception is thrown through it.
#pragma once

// The first definition past the shim, or NULL. It holds the loader's list still, so it may wait.
void *unlinked_find(const char *name);

#define UNLINKED(function) ((__typeof__(function) *)unlinked_find(#function))
