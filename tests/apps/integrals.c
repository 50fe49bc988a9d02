#include "tests/apps/integrals.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

enum { PRIMITIVES = 3, PRODUCTS = PRIMITIVES * PRIMITIVES };

/* Hehre, Stewart and Pople's exponents, by nuclear charge, and coefficients. */
static const double exponents[2][PRIMITIVES] = {{3.42525091, 0.62391373, 0.16885540},
                                                {6.36242139, 1.15892300, 0.31364979}};
static const double coefficients[PRIMITIVES] = {0.15432897, 0.53532814, 0.44463454};

/* The product of two Gaussians is a Gaussian. */
struct product {
  double exponent, weight, kinetic, at[3];
};

static double distance_squared(const double* a, const double* b) {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
  return sum;
}

static double boys(double t) { return t < 1e-12 ? 1 : 0.5 * sqrt(M_PI / t) * erf(sqrt(t)); }

static void multiply_functions(const struct atom* one, const struct atom* other,
                               struct product* products) {
  const double apart = distance_squared(one->at, other->at);
  for (int k = 0; k < PRODUCTS; ++k) {
    const double a = exponents[one->charge - 1][k / PRIMITIVES];
    const double b = exponents[other->charge - 1][k % PRIMITIVES];
    const double reduced = a * b / (a + b);
    products[k].exponent = a + b;
    products[k].weight = coefficients[k / PRIMITIVES] * coefficients[k % PRIMITIVES] *
                         pow(4 * a * b / (M_PI * M_PI), 0.75) * exp(-reduced * apart);
    products[k].kinetic = reduced * (3 - 2 * reduced * apart);
    for (int axis = 0; axis < 3; ++axis) {
      products[k].at[axis] = (a * one->at[axis] + b * other->at[axis]) / (a + b);
    }
  }
}

static void one_electron(const struct product* products, const struct atom* atoms, int n,
                         double* overlap, double* core) {
  *overlap = *core = 0;
  for (const struct product* p = products; p < products + PRODUCTS; ++p) {
    const double part = p->weight * pow(M_PI / p->exponent, 1.5);
    *overlap += part;
    *core += part * p->kinetic;
    for (int c = 0; c < n; ++c) {
      *core -= atoms[c].charge * p->weight * 2 * M_PI / p->exponent *
               boys(p->exponent * distance_squared(p->at, atoms[c].at));
    }
  }
}

static double two_electron(const struct product* left, const struct product* right) {
  double sum = 0;
  for (const struct product* p = left; p < left + PRODUCTS; ++p) {
    for (const struct product* q = right; q < right + PRODUCTS; ++q) {
      if (p->weight * q->weight < 1e-15) continue;
      const double both = p->exponent * q->exponent, total = p->exponent + q->exponent;
      sum += p->weight * q->weight / (both * sqrt(total)) *
             boys(both / total * distance_squared(p->at, q->at));
    }
  }
  return 2 * pow(M_PI, 2.5) * sum;
}

double nuclear_repulsion(const struct atom* atoms, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) {
      sum += atoms[i].charge * atoms[j].charge / sqrt(distance_squared(atoms[i].at, atoms[j].at));
    }
  }
  return sum;
}

void compute_integrals(const struct atom* atoms, int n, double* overlap, double* core,
                       double* repulsion) {
  const int pairs = pair_index(n, 0);
  struct product(*products)[PRODUCTS] = calloc((unsigned)pairs, sizeof *products);
  if (products == NULL) errx(1, "out of memory");
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      multiply_functions(&atoms[i], &atoms[j], products[pair_index(i, j)]);
      one_electron(products[pair_index(i, j)], atoms, n, &overlap[i * n + j], &core[i * n + j]);
      overlap[j * n + i] = overlap[i * n + j];
      core[j * n + i] = core[i * n + j];
    }
  }
  for (int p = 0; p < pairs; ++p) {
    for (int q = 0; q <= p; ++q)
      repulsion[pair_index(p, q)] = two_electron(products[p], products[q]);
  }
  free(products);
}
