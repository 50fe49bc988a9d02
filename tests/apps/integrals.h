/* Integrals over the STO-3G basis of hydrogen and helium: one s function an atom. */
#ifndef UEGUARD_TESTS_INTEGRALS_H
#define UEGUARD_TESTS_INTEGRALS_H

struct atom {
  int charge;
  double at[3]; /* in bohr */
};

/* The place of (i, j) in a packed symmetric matrix. */
static inline int pair_index(int i, int j) {
  return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

double nuclear_repulsion(const struct atom* atoms, int n);

/* Fills two n by n matrices, and (ij|kl) at pair_index(pair_index(i, j), pair_index(k, l)). */
void compute_integrals(const struct atom* atoms, int n, double* overlap, double* core,
                       double* repulsion);

#endif
