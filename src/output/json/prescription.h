// Cures and the lines that apply one, for scripts.
#pragma once

#include "output/json/fields.h"
#include "report/prescription.h"

void json_cure(json_object *array, const struct cure *cure);

// Adds "cures" and "restart".
void json_prescription(json_object *parent, const struct prescription *prescription);
