/* The clocks and alarms of a campaign. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugin/libueguard/fault_state.h"

double fault_read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct fault_moment fault_now(void) {
  struct rusage usage;
  /* First, since it brings the CPU clock up to date, which lags by a tick while it has an alarm. */
  getrusage(RUSAGE_SELF, &usage);
  const double cpu_seconds = fault_read_clock(CLOCK_PROCESS_CPUTIME_ID);
  return (struct fault_moment){fault_read_clock(CLOCK_MONOTONIC), cpu_seconds, usage.ru_nvcsw};
}

/* A process that never slept was either running or kept waiting by others. */
double fault_seconds_since(const struct fault_moment* then) {
  const struct fault_moment now = fault_now();
  const double passed = now.seconds - then->seconds;
  const double ran = now.cpu_seconds - then->cpu_seconds;
  return now.sleeps == then->sleeps && ran < passed ? ran : passed;
}

timer_t fault_new_alarm(clockid_t clock, int signal_number) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal_number};
  timer_t timer;
  if (timer_create(clock, &event, &timer) != 0) {
    fault_refuse("cannot make a timer", strerror(errno));
    _exit(EXIT_FAILURE);
  }
  return timer;
}

void fault_set_alarm(timer_t timer, double seconds) {
  /* A time of zero would disarm it. */
  const int64_t ns = seconds > 1e-9 ? (int64_t)(seconds * 1e9) + 1 : 1;
  const struct itimerspec when = {.it_value = {ns / 1000000000, ns % 1000000000}};
  if (timer_settime(timer, 0, &when, NULL) != 0) _exit(EXIT_FAILURE);
}
