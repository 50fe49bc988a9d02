#include "tests/apps/samples.h"

#include <err.h>
#include <stdlib.h>

#include "tests/apps/app.h"

/* The classes lie either side of a plane, with some noise. POSIX fixes erand48's sequence. */
static void draw_sample(struct sample* sample, int longest, unsigned short* seed) {
  const int length = longest - (int)(erand48(seed) * longest / 2);
  double side = 0.5 * (erand48(seed) - 0.5);
  for (int column = 0; column < COLUMNS; ++column) {
    if (erand48(seed) * (COLUMNS - column) >= length - sample->length) continue;
    const double value = 2 * erand48(seed) - 1;
    sample->column[sample->length] = column;
    sample->value[sample->length++] = value;
    side += column % 2 == 0 ? value : -value;
  }
  sample->label = side > 0 ? 1 : -1;
}

struct sample* draw_samples(int* count, int* non_zeros) {
  const int longest = (int)deck_value("longest_row", 0, 0);
  unsigned short seed[3] = {0, 0, (unsigned short)deck_value("seed", 0, 0)};
  *count = (int)deck_value("samples", 0, 0);
  if (*count < 2 || longest < 1 || longest > COLUMNS) errx(2, "the deck's sizes are out of range");
  struct sample* samples = calloc((size_t)*count, sizeof *samples);
  if (samples == NULL) errx(1, "out of memory");
  *non_zeros = 0;
  for (int i = 0; i < *count; ++i) {
    draw_sample(&samples[i], longest, seed);
    *non_zeros += samples[i].length;
  }
  ueguard_feature("samples", *count);
  ueguard_feature("longest_row", longest);
  return samples;
}
