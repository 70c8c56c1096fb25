// CPython. pymalloc serves objects of up to 512 bytes from arenas that it maps itself, and gives an
// arena back only when all of it is free.
#include "programs/program.h"

static const struct cure_row built_in_cures[] = {
    {.switches_to = &jemalloc_allocator,
     .setting = "PYTHONMALLOC=malloc MALLOC_CONF=background_thread:true",
     .risk = RISK_SLOWER,
     .note = "One surviving object keeps a whole arena of pymalloc, but only a few pages of "
             "jemalloc. Every object then goes through malloc, where a trace sees it."},
    {.kind = CURE_ACTION,
     .setting = "call sys._debugmallocstats()",
     .note = "It prints how much of the arenas is in allocated blocks, and needs no restart."},
    {0},
};

static const char *const wrappers[] = {
    "PyMem_", "_PyMem_", "_PyObject_GC_", "_PyObject_New", "PyType_GenericAlloc", NULL};

static const struct subsystem subsystems[] = {
    {"imported modules", SUBSYSTEM_FIXED, "import less", "python -X importtime lists them.",
     .functions = {"PyMarshal_ReadObjectFromString"}},
    {"parsed JSON", SUBSYSTEM_OF_THE_LOAD, "parse it a record at a time",
     "Its objects take several times the size of the text.", .functions = {"scan_once_unicode"}},
    {0},
};

const struct program python_program = {
    .wrappers = wrappers,
    .subsystems = subsystems,
    .file_prefixes = {"python"},
    .own_allocator = {"pymalloc", .text = "pymalloc_debug",
                      .functions =
                          "^(_PyObject_Arena|_PyMem_Arena|pymalloc_|_?PyObject_[MC]alloc$)"},
    .built_in_cures = built_in_cures,
};
