/* A support vector machine with a Gaussian kernel, by sequential minimal optimisation on the pair
 * that most violates the optimality conditions. */
#include <math.h>
#include <stdlib.h>

#include "tests/apps/app.h"
#include "tests/apps/samples.h"

static int count;
static double cost;
/* The samples, as compressed rows. */
static int *row_start, *columns;
static double *values, *labels, *norms;
/* error[i] is the machine's output for sample i, less its bias and the label. */
static double *alpha, *error, *kernel;

static void set_up(void) {
  int non_zeros = 0;
  struct sample* samples = draw_samples(&count, &non_zeros);
  cost = deck_value("cost", 0, 0);
  row_start = new_array("row_start", count + 1, sizeof(int));
  columns = new_array("columns", non_zeros, sizeof(int));
  values = new_array("values", non_zeros, sizeof(double));
  labels = new_array("labels", count, sizeof(double));
  norms = new_array("norms", count, sizeof(double));
  alpha = new_array("alpha", count, sizeof(double));
  error = new_array("error", count, sizeof(double));
  kernel = new_array("kernel", 2 * (size_t)count, sizeof(double));
  for (int i = 0; i < count; ++i) {
    row_start[i + 1] = row_start[i] + samples[i].length;
    for (int k = 0; k < samples[i].length; ++k) {
      columns[row_start[i] + k] = samples[i].column[k];
      values[row_start[i] + k] = samples[i].value[k];
      norms[i] += samples[i].value[k] * samples[i].value[k];
    }
    labels[i] = samples[i].label;
    error[i] = -labels[i];
  }
  free(samples);
}

static void kernel_row(int sample, double* row) {
  double dense[COLUMNS] = {0};
  for (int k = row_start[sample]; k < row_start[sample + 1]; ++k) dense[columns[k]] = values[k];
  for (int i = 0; i < count; ++i) {
    double product = 0;
    for (int k = row_start[i]; k < row_start[i + 1]; ++k) product += values[k] * dense[columns[k]];
    row[i] = exp(-KERNEL_GAMMA * (norms[sample] + norms[i] - 2 * product));
  }
}

/* How far label * alpha may move in a direction, 1 or -1. */
static double room(int i, double direction) {
  return labels[i] * direction > 0 ? cost - alpha[i] : alpha[i];
}

/* Returns the violation. */
static double choose_pair(int* up, int* down) {
  double least = INFINITY, most = -INFINITY;
  for (int i = 0; i < count; ++i) {
    if (error[i] < least && room(i, 1) > 0) least = error[*up = i];
    if (error[i] > most && room(i, -1) > 0) most = error[*down = i];
  }
  return most - least;
}

static void optimise_pair(int up, int down, double violation) {
  const double curvature = fmax(kernel[up] + kernel[count + down] - 2 * kernel[down], 1e-12);
  const double step = fmin(violation / curvature, fmin(room(up, 1), room(down, -1)));
  alpha[up] += labels[up] * step;
  alpha[down] -= labels[down] * step;
  for (int i = 0; i < count; ++i) error[i] += step * (kernel[i] - kernel[count + i]);
}

void solve(void) {
  set_up();
  int up = 0, down = 0;
  for (double violation; (violation = choose_pair(&up, &down)) > SOLVER_TOLERANCE;) {
    kernel_row(up, kernel);
    kernel_row(down, kernel + count);
    ueguard_converging(violation, SOLVER_TOLERANCE);
    optimise_pair(up, down, violation);
    ueguard_converging(violation, SOLVER_TOLERANCE);
  }
  double objective = 0;
  for (int i = 0; i < count; ++i) objective += alpha[i] * (labels[i] * error[i] - 1) / 2;
  report("objective", objective, OBJECTIVE_TOLERANCE);
  check_answer(objective, deck_value("known_objective", 0, 0), OBJECTIVE_TOLERANCE);
}
