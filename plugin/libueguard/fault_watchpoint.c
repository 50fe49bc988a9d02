#define _GNU_SOURCE
#include "plugin/libueguard/fault_watchpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "predictor/fault/process.h"

static struct {
  int event;
  char* word;
  uint64_t value;
  void (*on_touch)(const struct fault_touch*);
} watched = {.event = -1};

/* It reads through the kernel, which the watchpoint does not see. */
static uint64_t watched_value(void) {
  uint64_t value = 0;
  fault_peek(watched.word, &value, sizeof value);
  return value;
}

static void on_watchpoint(int number, siginfo_t* info, void* context) {
  (void)number;
  if (watched.event < 0) return;
  const int saved_errno = errno;
  close(watched.event);
  watched.event = -1;
  watched.on_touch(&(struct fault_touch){.instruction = fault_touch_of(info, context).instruction,
                                         .address = watched.word,
                                         .wrote = watched_value() != watched.value});
  errno = saved_errno;
}

bool fault_watch_word(char* word, void (*on_touch)(const struct fault_touch*)) {
  struct perf_event_attr wanted = {.type = PERF_TYPE_BREAKPOINT,
                                   .size = sizeof wanted,
                                   .bp_type = HW_BREAKPOINT_RW,
                                   .bp_addr = (uintptr_t)word,
                                   .bp_len = HW_BREAKPOINT_LEN_8,
                                   .sample_period = 1,
                                   .wakeup_events = 1,
                                   .exclude_kernel = 1,
                                   .exclude_hv = 1};
  watched.word = word;
  watched.value = watched_value();
  watched.on_touch = on_touch;
  watched.event = (int)syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  return watched.event >= 0 && fcntl(watched.event, F_SETSIG, FAULT_WATCHPOINT_SIGNAL) == 0 &&
         fcntl(watched.event, F_SETOWN, getpid()) == 0 &&
         fcntl(watched.event, F_SETFL, O_ASYNC) == 0;
}

void fault_prepare_watchpoint(void) { fault_take_signal(FAULT_WATCHPOINT_SIGNAL, on_watchpoint); }
