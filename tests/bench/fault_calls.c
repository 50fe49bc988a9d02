/* Prints the seconds that ueguard_step() and ueguard_converging() take with no campaign, each at
 * its slowest stage. */
#include <stdio.h>
#include <time.h>

#include "plugin/libueguard/ueguard_fault.h"

enum { CALLS = 20000000 };

static double time_call(void (*call)(double, double)) {
  const clock_t start = clock();
  for (int i = 0; i < CALLS; ++i) call(1, 1);
  return (double)(clock() - start) / CLOCKS_PER_SEC / CALLS;
}

int main(void) {
  printf("%g %g\n", time_call(ueguard_step), time_call(ueguard_converging));
  return 0;
}
