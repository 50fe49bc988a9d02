/* It is C, and reports through the ueguard command, so that a program gains no library but this. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "plugin/host/variables.h"
#include "plugin/libueguard/rank.h"
#include "plugin/libueguard/request_file.h"
#include "plugin/libueguard/ueguard.h"
#include "predictor/fault/process.h"

extern char** environ;

static atomic_int requested;
static sigset_t checkpoint_signals;

static void note_request(int number) {
  (void)number;
  requested = 1;
}

static void listen_for(int number) {
  struct sigaction action;
  if (sigaction(number, NULL, &action) != 0) return;
  if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return;
  action.sa_handler = note_request;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, NULL);
  sigaddset(&checkpoint_signals, number);
}

/* At load, so that a request before the program's first question is not lost. */
__attribute__((constructor)) static void listen_for_requests(void) {
  find_request_file();
  sigemptyset(&checkpoint_signals);
  char* next = getenv(UEGUARD_SIGNAL_VARIABLE);
  for (long number; next != NULL && (number = strtol(next, &next, 10)) > 0;) {
    listen_for((int)number);
  }
}

/* Returns an error number. A second request must not kill the command, so it starts blocked. */
static int start_report(pid_t* pid, int next) {
  char* arguments[] = {"ueguard", "checkpointed", next == UEGUARD_REQUEUE ? "--requeue" : NULL,
                       NULL};
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &checkpoint_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  int failure = posix_spawnp(pid, "ueguard", NULL, &attributes, arguments, environ);
  if (failure != 0) {
    failure = posix_spawn(pid, UEGUARD_BINDIR "/ueguard", NULL, &attributes, arguments, environ);
  }
  posix_spawnattr_destroy(&attributes);
  return failure;
}

static int report(int next) {
  pid_t pid = 0;
  const int failure = start_report(&pid, next);
  if (failure != 0) {
    fprintf(stderr, "libueguard: cannot run ueguard: %s\n", strerror(failure));
    return -1;
  }
  /* A program that reaps its children itself, or ignores SIGCHLD, leaves the status at 0. */
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0 ? 0 : -1;
}

int ueguard_checkpoint_requested(void) { return requested || request_file_asks(); }

int ueguard_checkpoint_done(int next) {
  /* The kernel fails a write from a lost page with no signal, and not every program checks. */
  if (fault_holds_lost_page(0, UINTPTR_MAX)) {
    fault_say("a memory fault may have cut the checkpoint short, so it is not reported as saved");
    return -1;
  }
  requested = 0;
  const bool reports = process_rank() == 0;
  if (answer_request_file(reports, next == UEGUARD_REQUEUE)) return 0;
  return reports && getenv("SLURM_JOB_ID") != NULL ? report(next) : 0;
}
