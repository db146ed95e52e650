// What a new race expects of each variant. `docs/variants.md` describes the static model.

#pragma once
#include "../race.h"

struct forecast {
  // As multiples of the original's.
  float speeds[MAX_VARIANTS];
  // A bit for each variant that may run before it has been timed.
  uint32_t preferred;
  // For the stats. A time that was not worked out is 0.
  uint64_t nanoseconds[MAX_VARIANTS];
};

// What was expected when the program was built, with no launch in view.
[[maybe_unused]] static void forecast_as_built(struct forecast *forecast, const struct contest *contest) {
  *forecast = (struct forecast){.preferred = contest->preferred};
  for (uint32_t variant = 0; variant < contest->variant_count; variant++)
    forecast->speeds[variant] = contest->variants[variant].speed;
}
