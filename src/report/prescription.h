// What to do: the findings' cures, priced and in one ranking, and the lines that apply the first
// that takes a restart.
#pragma once

#include "doctor/recipe.h"
#include "findings/finding.h"

struct prescription {
    // struct cure *, which are the findings': each once, best first, and last what to avoid. None
    // is for a finding that is over.
    GPtrArray *cures;
    const struct cure *applied; // by `recipes`; NULL if no cure takes a restart
    GArray *recipes;            // as restart_recipes() gives them; NULL likewise
};

// Also gives every cure of every finding its savings, and puts them in the same order. For a
// healthy process it does only that.
void prescription_write(struct prescription *prescription, const struct analysis *analysis,
                        struct finding *findings, size_t count, bool is_healthy);
void prescription_clear(struct prescription *prescription);

// "about 380 MiB now, and up to 20 MiB at the peak", or NULL if it has no figure.
char *prescription_saving_in_words(const struct analysis *analysis, const struct cure *cure);

// The first cure, if it is a variable or a command that works at once, and so can stand in a
// verdict.
static inline const struct cure *prescription_headline(const struct prescription *prescription)
{
    const struct cure *first = prescription->cures->len ? prescription->cures->pdata[0] : NULL;
    return first && (first == prescription->applied || (first->row && first->row->is_at_once))
               ? first
               : NULL;
}
