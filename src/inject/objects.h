// The loader's list of objects in another process. objects.c also looks their symbols up.
#pragma once

#include "inject/target.h"

// An array of struct inject_object, which owns the paths. Empty without glibc's loader.
GArray *objects_read(const struct inject_target *target);
