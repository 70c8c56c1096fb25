// A C++ type's name as people read it, from the one in its type_info. That may be any text.
#pragma once

// NULL unless it is a type's name. A long one is cut. The caller frees the result.
char *type_name_of(const char *mangled);
