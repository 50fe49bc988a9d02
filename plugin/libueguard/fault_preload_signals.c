/* Keeps the library's signals handled, unblocked and on a stack of their own, in every thread. The
 * program's own handlers still get all that is not a memory fault. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "plugin/libueguard/fault_fork.h"
#include "plugin/libueguard/fault_preload.h"
#include "plugin/libueguard/fault_signals.h"

REPLACES(sigaction)
REPLACES(signal)
REPLACES(__sysv_signal)
REPLACES(sigaltstack)
REPLACES(sigprocmask)
REPLACES(pthread_sigmask)
REPLACES(pthread_create)
REPLACES(pthread_join)

static pid_t owner;

static void become_owner(void) { owner = getpid(); }

__attribute__((constructor)) static void follow_forks(void) {
  become_owner();
  pthread_atfork(NULL, NULL, become_owner);
}

/* A child of vfork() resets its signals before it execs, in memory that is still its parent's. */
static struct sigaction* kept_action(int number) {
  struct sigaction* wanted = fault_program_action(number);
  return wanted != NULL && (owner == getpid() || fault_is_forked()) ? wanted : NULL;
}

int sigaction(int number, const struct sigaction* action, struct sigaction* before) {
  struct sigaction* wanted = kept_action(number);
  struct sigaction next = {0};
  if (action != NULL) {
    next = *action;
    fault_remove_taken_signals(&next.sa_mask);
  }
  if (wanted == NULL) return REAL(sigaction)(number, action != NULL ? &next : NULL, before);
  if (before != NULL) *before = *wanted;
  if (action != NULL) *wanted = next;
  return 0;
}

static sighandler_t keep_handler(int number, sighandler_t handler, int flags) {
  struct sigaction before;
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &before);
  return before.sa_handler;
}

sighandler_t signal(int number, sighandler_t handler) {
  if (kept_action(number) == NULL) return REAL(signal)(number, handler);
  return keep_handler(number, handler, SA_RESTART);
}

/* What signal() means to a program that is compiled as strict ISO C. */
sighandler_t __sysv_signal(int number, sighandler_t handler) {
  if (kept_action(number) == NULL) return REAL(__sysv_signal)(number, handler);
  return keep_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

/* glibc's other names for these two. */
sighandler_t bsd_signal(int number, sighandler_t handler) { return signal(number, handler); }
sighandler_t ssignal(int number, sighandler_t handler) { return signal(number, handler); }
sighandler_t sysv_signal(int number, sighandler_t handler) {
  return __sysv_signal(number, handler);
}

/* The program sees the stack that it asked for, even where the library's larger one stays. */
int sigaltstack(const stack_t* stack, stack_t* before) {
  static _Thread_local __attribute__((tls_model("initial-exec")))
  stack_t wanted = {.ss_flags = SS_DISABLE};
  stack_t was = wanted, real;
  if (REAL(sigaltstack)(stack, &real) != 0) return -1;
  if (stack != NULL) {
    wanted = (stack->ss_flags & SS_DISABLE) != 0 ? (stack_t){.ss_flags = SS_DISABLE} : *stack;
    if (kept_action(SIGBUS) != NULL || kept_action(FAULT_ALARM_SIGNAL) != NULL)
      fault_provide_stack();
  }
  if (was.ss_flags != SS_DISABLE) was.ss_flags |= real.ss_flags & SS_ONSTACK;
  if (before != NULL) *before = was;
  return 0;
}

static const sigset_t* without_taken(int how, const sigset_t* signals, sigset_t* copy) {
  if (signals == NULL || how == SIG_UNBLOCK) return signals;
  *copy = *signals;
  fault_remove_taken_signals(copy);
  return copy;
}

int sigprocmask(int how, const sigset_t* signals, sigset_t* before) {
  sigset_t copy;
  return REAL(sigprocmask)(how, without_taken(how, signals, &copy), before);
}

int pthread_sigmask(int how, const sigset_t* signals, sigset_t* before) {
  sigset_t copy;
  return REAL(pthread_sigmask)(how, without_taken(how, signals, &copy), before);
}

struct thread_start {
  void* (*function)(void*);
  void* argument;
};

static void* start_thread(void* context) {
  const struct thread_start start = *(struct thread_start*)context;
  free(context);
  fault_provide_stack();
  return start.function(start.argument);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                   void* argument) {
  struct thread_start* start = malloc(sizeof *start);
  if (start == NULL) return EAGAIN;
  *start = (struct thread_start){function, argument};
  const int failure = REAL(pthread_create)(thread, attributes, start_thread, start);
  if (failure != 0) free(start);
  return failure;
}

/* A forked trial lacks its parent's idle threads, and would wait for their end for ever. */
int pthread_join(pthread_t thread, void** result) {
  clockid_t clock = 0;
  struct timespec unused;
  if (!fault_is_forked() || pthread_getcpuclockid(thread, &clock) != 0 ||
      clock_gettime(clock, &unused) == 0) {
    return REAL(pthread_join)(thread, result);
  }
  if (pthread_tryjoin_np(thread, result) != 0 && result != NULL) *result = NULL;
  return 0;
}
