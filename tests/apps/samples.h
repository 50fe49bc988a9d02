/* The sparse, two-class samples that both support vector machines learn, drawn from a deck's seed.
 */
#ifndef UEGUARD_TESTS_SAMPLES_H
#define UEGUARD_TESTS_SAMPLES_H

enum { COLUMNS = 24 };
#define KERNEL_GAMMA 0.25
#define SOLVER_TOLERANCE 1e-3
#define OBJECTIVE_TOLERANCE 1e-3

struct sample {
  double label; /* 1 or -1 */
  int length;
  int column[COLUMNS]; /* rising */
  double value[COLUMNS];
};

/* Draws the deck's samples, and sets the features that describe them. Free the result. */
struct sample* draw_samples(int* count, int* non_zeros);

#endif
