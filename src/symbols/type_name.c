#include "symbols/type_name.h"

#include <glib.h>
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 // or libiberty declares its own, which clashes with libc's
#include <libiberty/demangle.h>

// A name can refer to its own earlier parts, so a short one can stand for gigabytes. The demangler
// keeps its state on the stack, so it can be left at any point.
struct sink {
    char text[512];
    jmp_buf full;
};

static void take(const char *piece, size_t length, void *context)
{
    struct sink *sink = context;
    size_t had = strlen(sink->text), room = sizeof sink->text - 1 - had;
    memcpy(sink->text + had, piece, MIN(length, room));
    if (length >= room)
        longjmp(sink->full, 1);
}

static gboolean demangle(const char *mangled, struct sink *sink)
{
    if (setjmp(sink->full))
        return TRUE;
    return cplus_demangle_v3_callback(mangled, DMGL_TYPES | DMGL_ANSI, take, sink);
}

// What make_shared makes is known by its control block, whose first argument is the type itself.
static char *without_control_block(const char *name)
{
    static const char PREFIX[] = "std::_Sp_counted_ptr_inplace<";
    if (!g_str_has_prefix(name, PREFIX))
        return g_strdup(name);
    const char *start = name + strlen(PREFIX), *end = start;
    for (int depth = 0; *end && (depth > 0 || *end != ','); end++)
        depth += (*end == '<' || *end == '(') - (*end == '>' || *end == ')');
    return g_strndup(start, (size_t)(end - start));
}

// gcc puts a star before the name of a type that is local to one file.
char *type_name_of(const char *mangled)
{
    struct sink sink = {.text = ""};
    return demangle(mangled + (*mangled == '*'), &sink) ? without_control_block(sink.text) : NULL;
}
