/* Restricted Hartree-Fock by Roothaan's iteration, for clusters of hydrogen and helium. */
#include <err.h>
#include <math.h>
#include <string.h>

#include "tests/apps/app.h"
#include "tests/apps/integrals.h"

#define GRADIENT_TOLERANCE 1e-5
#define ENERGY_TOLERANCE 1e-6
enum { MOST_ATOMS = 32, MOST_ITERATIONS = 200, MOST_SWEEPS = 30 };

static int n;
static double *overlap, *core, *repulsion, *orthogonaliser, *fock, *density, *orbitals, *rotated;
/* It holds nothing at any report of progress, so if it were named, no flip in it could matter. */
static double work[MOST_ATOMS * MOST_ATOMS];

static double* new_matrix(const char* name) {
  double* matrix = new_array(name, (size_t)n * n, sizeof(double));
  ueguard_matrix(name, n);
  return matrix;
}

static void multiply(const double* a, const double* b, double* product) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      double sum = 0;
      for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
      product[i * n + j] = sum;
    }
  }
}

static void rotate(double* x, double* y, int stride, double cosine, double sine) {
  for (int k = 0; k < n * stride; k += stride) {
    const double old = x[k];
    x[k] = cosine * old - sine * y[k];
    y[k] = sine * old + cosine * y[k];
  }
}

/* Jacobi's method. The eigenvalues are left on the diagonal, and the vectors in the rows. */
static void diagonalise(double* a, double* vectors) {
  for (int i = 0; i < n * n; ++i) vectors[i] = i / n == i % n;
  for (int sweep = 0, turns = 1; turns > 0 && sweep < MOST_SWEEPS; ++sweep) {
    turns = 0;
    for (int p = 0; p < n; ++p) {
      for (int q = p + 1; q < n; ++q) {
        if (!(fabs(a[p * n + q]) > 1e-11)) continue;
        const double theta = (a[q * n + q] - a[p * n + p]) / (2 * a[p * n + q]);
        const double tangent = copysign(1, theta) / (fabs(theta) + sqrt(theta * theta + 1));
        const double cosine = 1 / sqrt(tangent * tangent + 1);
        rotate(a + p, a + q, n, cosine, tangent * cosine);
        rotate(a + p * n, a + q * n, 1, cosine, tangent * cosine);
        rotate(vectors + p * n, vectors + q * n, 1, cosine, tangent * cosine);
        ++turns;
      }
    }
  }
}

/* Loewdin's: the overlap to the power of -1/2. */
static void orthogonalise(void) {
  memcpy(rotated, overlap, sizeof(double) * n * n);
  diagonalise(rotated, work);
  for (int i = 0; i < n * n; ++i) {
    for (int k = 0; k < n; ++k) {
      orthogonaliser[i] += work[k * n + i / n] * work[k * n + i % n] / sqrt(rotated[k * n + k]);
    }
  }
}

static void find_orbitals(void) {
  multiply(fock, orthogonaliser, work);
  multiply(orthogonaliser, work, rotated);
  diagonalise(rotated, work);
  multiply(work, orthogonaliser, orbitals);
}

static void fill_lowest_orbitals(int occupied) {
  memset(density, 0, sizeof(double) * n * n);
  for (int k = 0; k < n; ++k) {
    int lower = 0;
    for (int other = 0; other < n; ++other) {
      const double gap = rotated[k * n + k] - rotated[other * n + other];
      lower += gap > 0 || (gap == 0 && other < k);
    }
    for (int i = 0; lower < occupied && i < n; ++i) {
      for (int j = 0; j < n; ++j)
        density[i * n + j] += 2 * orbitals[k * n + i] * orbitals[k * n + j];
    }
  }
}

static void build_fock(void) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      double sum = core[i * n + j];
      for (int k = 0; k < n; ++k) {
        for (int l = 0; l < n; ++l) {
          const double coulomb = repulsion[pair_index(pair_index(i, j), pair_index(k, l))];
          const double exchange = repulsion[pair_index(pair_index(i, k), pair_index(j, l))];
          sum += density[k * n + l] * (coulomb - 0.5 * exchange);
        }
      }
      fock[i * n + j] = fock[j * n + i] = sum;
    }
  }
}

/* The largest element of FDS - SDF, which vanishes at the solution. */
static double orbital_gradient(void) {
  multiply(density, overlap, work);
  multiply(fock, work, rotated);
  double largest = 0;
  for (int i = 0; i < n * n; ++i) {
    const double element = fabs(rotated[i] - rotated[i % n * n + i / n]);
    if (element > largest || isnan(element)) largest = element;
  }
  return largest;
}

static void set_up(const struct atom* atoms) {
  const int pairs = pair_index(n, 0);
  repulsion = new_array("repulsion", pair_index(pairs, 0), sizeof(double));
  overlap = new_matrix("overlap");
  core = new_matrix("core");
  orthogonaliser = new_matrix("orthogonaliser");
  fock = new_matrix("fock");
  density = new_matrix("density");
  orbitals = new_matrix("orbitals");
  rotated = new_matrix("rotated");
  compute_integrals(atoms, n, overlap, core, repulsion);
  orthogonalise();
  memcpy(fock, core, sizeof(double) * n * n);
  int small = 0;
  for (int i = 0; i < n * n; ++i) small += fabs(overlap[i]) < 1e-6;
  ueguard_feature("sparsity", (double)small / (n * n));
}

static void iterate(int occupied) {
  double gradient = 1;
  for (int iteration = 0; !(gradient <= GRADIENT_TOLERANCE); ++iteration) {
    if (iteration == MOST_ITERATIONS) errx(1, "no convergence");
    find_orbitals();
    ueguard_converging(gradient, GRADIENT_TOLERANCE);
    fill_lowest_orbitals(occupied);
    ueguard_converging(gradient, GRADIENT_TOLERANCE);
    build_fock();
    ueguard_converging(gradient, GRADIENT_TOLERANCE);
    gradient = orbital_gradient();
    ueguard_converging(gradient, GRADIENT_TOLERANCE);
  }
}

void solve(void) {
  struct atom atoms[MOST_ATOMS];
  int electrons = 0;
  n = deck_lines("atom");
  if (n < 1 || n > MOST_ATOMS) errx(2, "a deck has 1 to %d atoms", MOST_ATOMS);
  for (int i = 0; i < n; ++i) {
    electrons += atoms[i].charge = (int)deck_value("atom", i, 0);
    if (atoms[i].charge != 1 && atoms[i].charge != 2) errx(2, "an atom's charge is 1 or 2");
    for (int axis = 0; axis < 3; ++axis) atoms[i].at[axis] = deck_value("atom", i, 1 + axis);
  }
  if (electrons % 2 != 0) errx(2, "the electrons must pair up");
  set_up(atoms);
  iterate(electrons / 2);
  double energy = nuclear_repulsion(atoms, n);
  for (int i = 0; i < n * n; ++i) energy += 0.5 * density[i] * (core[i] + fock[i]);
  report("energy", energy, ENERGY_TOLERANCE);
  check_answer(energy, deck_value("known_energy", 0, 0), ENERGY_TOLERANCE);
}
