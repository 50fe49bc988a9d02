/* LIBSVM, unchanged, trained at four costs as in a search for the best. Only the arrays that its
 * caller owns can be named. */
#include <libsvm/svm.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/apps/app.h"
#include "tests/apps/samples.h"

enum { COSTS = 4 };

static int trained;
static double objectives[COSTS];

/* LIBSVM's messages are its only sign of progress, and the only place where it gives the objective.
 */
static void hear(const char* message) {
  static const char label[] = "obj = ";
  if (strncmp(message, label, strlen(label)) == 0) {
    objectives[trained] = strtod(message + strlen(label), NULL);
  }
  ueguard_step(trained, COSTS);
}

static struct svm_problem set_up(void) {
  struct svm_problem problem;
  int non_zeros = 0;
  struct sample* samples = draw_samples(&problem.l, &non_zeros);
  struct svm_node* node = new_array("nodes", non_zeros + problem.l, sizeof *node);
  problem.x = new_array("rows", problem.l, sizeof(struct svm_node*));
  problem.y = new_array("labels", problem.l, sizeof(double));
  for (int i = 0; i < problem.l; ++i) {
    problem.x[i] = node;
    problem.y[i] = samples[i].label;
    for (int k = 0; k < samples[i].length; ++k, ++node) {
      node->index = samples[i].column[k] + 1;
      node->value = samples[i].value[k];
    }
    node++->index = -1;
  }
  free(samples);
  return problem;
}

void solve(void) {
  const struct svm_problem problem = set_up();
  struct svm_parameter parameter = {.svm_type = C_SVC,
                                    .kernel_type = RBF,
                                    .gamma = KERNEL_GAMMA,
                                    .cache_size = 1,
                                    .eps = SOLVER_TOLERANCE,
                                    .shrinking = 1};
  svm_set_print_string_function(hear);
  for (trained = 0; trained < COSTS; ++trained) {
    ueguard_step(trained, COSTS);
    parameter.C = ldexp(deck_value("cost", 0, 0), trained);
    struct svm_model* model = svm_train(&problem, &parameter);
    svm_free_and_destroy_model(&model);
  }
  for (int i = 0; i < COSTS; ++i) report("objective", objectives[i], OBJECTIVE_TOLERANCE);
  check_answer(objectives[0], deck_value("known_objective", 0, 0), OBJECTIVE_TOLERANCE);
}
