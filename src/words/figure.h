// A number as the reader is promised it: exact, an estimate with its error, or not observed.
// Pure functions.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

// The true value lies within `error` of `value` 19 times in 20.
#define FIGURE_STANDARD_ERRORS 1.96

struct figure {
    double value; // NAN: not observed
    double error; // 0: exact
};

// A sum of weighted samples.
struct estimate {
    double sum, variance;
};

#define NOT_OBSERVED ((struct figure){NAN, 0})

static inline struct figure figure_exact(double value)
{
    return (struct figure){value, 0};
}

// Anything from 0 to `most`.
static inline struct figure figure_bound(double most)
{
    return (struct figure){most, most};
}

static inline bool figure_is_bound(struct figure figure)
{
    return figure.value > 0 && figure.error == figure.value;
}

static inline struct figure figure_estimated(struct estimate estimate)
{
    return (struct figure){fmax(estimate.sum, 0),
                           FIGURE_STANDARD_ERRORS * sqrt(fmax(estimate.variance, 0))};
}

// Bytes summed from samples that each stand for `step_bytes` more than themselves.
static inline struct figure figure_sampled(double bytes, double step_bytes)
{
    return figure_estimated((struct estimate){bytes, (bytes + step_bytes) * step_bytes});
}

static inline bool figure_is_observed(struct figure figure)
{
    return !isnan(figure.value);
}

// These two take the errors to be independent.
static inline struct figure figure_sum(struct figure a, struct figure b)
{
    return (struct figure){a.value + b.value, hypot(a.error, b.error)};
}

static inline struct figure figure_difference(struct figure a, struct figure b)
{
    return (struct figure){a.value - b.value, hypot(a.error, b.error)};
}

static inline struct figure figure_scaled(struct figure figure, double factor)
{
    return (struct figure){figure.value * factor, figure.error * fabs(factor)};
}

// A limit that was not observed does not apply.
static inline struct figure figure_at_most(struct figure figure, struct figure most)
{
    return most.value < figure.value ? most : figure;
}

// 0 if not observed: for sorting and thresholds, never for showing.
static inline double figure_or_zero(struct figure figure)
{
    return figure_is_observed(figure) ? figure.value : 0;
}
