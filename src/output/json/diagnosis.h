// The doctor's diagnosis, for scripts.
#pragma once

#include "doctor/diagnosis.h"
#include "output/json/fields.h"

// Adds the diagnosis's fields to an object.
void diagnosis_json(json_object *parent, const struct diagnosis *diagnosis);
void diagnosis_json_recipe(json_object *object, const struct recipe *recipe);
