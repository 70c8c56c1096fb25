// Figures in words, the same in findings and in every output. Pure functions.
//
// The macros give a string that lasts to the end of the statement: printf("%s", BYTES(n)).
#pragma once

#include "words/figure.h"

struct words {
    char text[48];
};

// A value that is NAN gives "not observed".
struct words bytes_in_words(double bytes);  // "512 B", "3.1 MiB", "547 MiB"
struct words size_in_words(uint64_t bytes); // of a block, to the byte if it is small: "8,119 B"
struct words figure_in_words(struct figure bytes);        // "~" marks an estimate, and "<" a bound
struct words figure_with_error(struct figure bytes);      // "254 MiB +/- 12 MiB"
struct words count_in_words(double count);                // "8,010"
struct words duration_in_words(double ns);                // "250 us", "1.5 s", "3 h 20 min"
struct words percent_in_words(double part, double whole); // "46%", "0.3%"

// Whether an estimate's error is large enough to show in three digits.
bool figure_looks_estimated(struct figure figure);

#define BYTES(bytes) (bytes_in_words((double)(bytes)).text)
#define FIGURE(figure) (figure_in_words(figure).text)
#define COUNT(count) (count_in_words((double)(count)).text)
#define DURATION(ns) (duration_in_words((double)(ns)).text)
#define PERCENT(part, whole) (percent_in_words((double)(part), (double)(whole)).text)
#define PLURAL(count) ((count) == 1 ? "" : "s")
