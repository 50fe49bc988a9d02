#define _GNU_SOURCE
#include "plugin/libueguard/fault_clock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "plugin/libueguard/fault_signals.h"
#include "predictor/fault/process.h"

/* It takes about as long to deliver a signal. */
#define SHORTEST_ALARM_SECONDS 10e-6
/* A timer of CPU time rings only at a tick, so one of real time covers the last stretch. */
#define LONGEST_TICK_SECONDS 10e-3

static double campaign_seconds;
static struct {
  pid_t owner; /* a forked child inherits no timer */
  int cpu_timer, wall_timer;
  enum fault_clock clock;
  double seconds;
  struct fault_moment set;
  void (*ring)(void);
} pending;

static double read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double fault_wall_seconds(void) { return read_clock(CLOCK_MONOTONIC); }

struct fault_moment fault_now(void) {
  struct rusage usage;
  /* First, since it brings the CPU clock up to date, which lags by a tick while it has an alarm. */
  getrusage(RUSAGE_SELF, &usage);
  const double cpu_seconds = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  return (struct fault_moment){fault_wall_seconds(), cpu_seconds, usage.ru_nvcsw};
}

/* A process that never slept was either running or kept waiting by others. */
double fault_seconds_since(const struct fault_moment* then) {
  const struct fault_moment now = fault_now();
  const double passed = now.seconds - then->seconds;
  const double ran = now.cpu_seconds - then->cpu_seconds;
  return now.sleeps == then->sleeps && ran < passed ? ran : passed;
}

double fault_program_seconds(void) { return fault_now().cpu_seconds - campaign_seconds; }

void fault_set_program_seconds(double seconds) {
  campaign_seconds = fault_now().cpu_seconds - seconds;
}

/* By the system call, since older glibc's timer_create() allocates. */
static int new_timer(clockid_t clock, int signal_number) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal_number};
  event._sigev_un._tid = getpid();
  int timer = 0;
  if (syscall(SYS_timer_create, clock, &event, &timer) != 0) {
    fault_say("cannot make a timer");
    _exit(EXIT_FAILURE);
  }
  return timer;
}

static void set_timer(int timer, double seconds) {
  /* A time of zero would disarm it. */
  const int64_t ns = seconds > 1e-9 ? (int64_t)(seconds * 1e9) + 1 : 1;
  const struct itimerspec when = {.it_value = {ns / 1000000000, ns % 1000000000}};
  if (syscall(SYS_timer_settime, timer, 0, &when, NULL) != 0) _exit(EXIT_FAILURE);
}

static void wait_for(double left) {
  static long sleeps;
  const long slept_before = sleeps;
  sleeps = fault_now().sleeps;
  /* A timer of real time would wake a sleeping program again and again. */
  const bool is_sleeping = left < pending.seconds && sleeps != slept_before;
  if (pending.clock == FAULT_CPU_TICKS || (pending.clock == FAULT_CPU_TIME && is_sleeping)) {
    set_timer(pending.cpu_timer, left);
  } else if (pending.clock == FAULT_CPU_TIME && left > LONGEST_TICK_SECONDS) {
    set_timer(pending.cpu_timer, left - LONGEST_TICK_SECONDS);
  } else {
    set_timer(pending.wall_timer, left);
  }
}

static void on_alarm(int number, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER) return fault_hand_on(number, info, context);
  const int saved_errno = errno;
  const double passed = pending.clock == FAULT_RUN_TIME
                            ? fault_seconds_since(&pending.set)
                            : fault_now().cpu_seconds - pending.set.cpu_seconds;
  void (*ring)(void) = pending.ring;
  if (ring != NULL && pending.seconds - passed > SHORTEST_ALARM_SECONDS) {
    wait_for(pending.seconds - passed);
  } else if (ring != NULL) {
    pending.ring = NULL;
    ring();
  }
  errno = saved_errno;
}

void fault_set_alarm(enum fault_clock clock, double seconds, void (*ring)(void)) {
  if (pending.owner == 0) fault_take_signal(FAULT_ALARM_SIGNAL, on_alarm);
  if (pending.owner != getpid()) {
    pending.owner = getpid();
    pending.cpu_timer = new_timer(CLOCK_PROCESS_CPUTIME_ID, FAULT_ALARM_SIGNAL);
    pending.wall_timer = new_timer(CLOCK_MONOTONIC, FAULT_ALARM_SIGNAL);
  }
  pending.clock = clock;
  pending.seconds = seconds;
  pending.set = fault_now();
  pending.ring = ring;
  wait_for(seconds);
}

void fault_limit_cpu(double seconds) {
  set_timer(new_timer(CLOCK_PROCESS_CPUTIME_ID, SIGKILL), seconds);
}
