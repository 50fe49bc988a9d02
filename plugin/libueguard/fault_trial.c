#define _GNU_SOURCE
#include "plugin/libueguard/fault_trial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugin/libueguard/fault_clock.h"
#include "plugin/libueguard/fault_fork.h"
#include "plugin/libueguard/fault_modules.h"
#include "plugin/libueguard/fault_poison.h"
#include "plugin/libueguard/fault_report.h"
#include "plugin/libueguard/fault_site.h"
#include "plugin/libueguard/fault_strike.h"
#include "plugin/libueguard/fault_survey.h"
#include "plugin/libueguard/fault_watchpoint.h"
#include "plugin/libueguard/rank.h"
#include "predictor/fault/process.h"

#define STUCK_BIT_SECONDS 200e-6

/* A PARENT forks a trial for each order, and itself stays sound. */
static enum { UNASKED, NO_CAMPAIGN, SURVEY, PARENT, IN_TRIAL, BYSTANDER } role;
static char* folder;
static struct fault_orders orders;
static struct fault_order* order;
static uint32_t next_order;
/* Those of an unmodified program's orders. */
static struct fault_target targets[FAULT_MOST_POISONED];

static void join_campaign(void) {
  order = fault_open_campaign(folder, &orders);
  /* The kernel ignores a limit of 0 where cores go to a program, but takes 1 to mean none. */
  if (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) != 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  }
  fault_send((struct fault_report){.news = FAULT_STARTED});
  const bool is_program = !orders.is_unmodified || orders.program == fault_program_identity();
  role = orders.count == 0                              ? SURVEY
         : !is_program || orders.rank != process_rank() ? BYSTANDER
         : orders.forks                                 ? PARENT
                                                        : IN_TRIAL;
  if (role == SURVEY || !is_program) return;
  const double runs = role == PARENT ? orders.count + 1 : 1;
  fault_limit_cpu(runs * orders.most_cpu_seconds - fault_program_seconds());
}

bool fault_in_campaign(void) {
  if (role == UNASKED) {
    const char* named = secure_getenv(FAULT_FOLDER_VARIABLE);
    role = NO_CAMPAIGN;
    if (named != NULL && (folder = strdup(named)) != NULL) join_campaign();
  }
  return role != NO_CAMPAIGN;
}

/* Returns true in the child. */
static bool fork_trial(uint32_t index, double program_seconds) {
  if (!fault_may_fork(orders.is_unmodified)) {
    fault_send((struct fault_report){.news = FAULT_LEFT_OUT, .index = index});
    return false;
  }
  if (!fault_fork(index, orders.is_unmodified ? folder : NULL)) return false;
  role = IN_TRIAL;
  next_order = index;
  fault_clear_poison();
  fault_set_program_seconds(program_seconds);
  fault_limit_cpu(orders.most_cpu_seconds - program_seconds);
  return true;
}

static void keep_stuck_by_clock(void) {
  fault_keep_stuck();
  fault_set_alarm(FAULT_CPU_TIME, STUCK_BIT_SECONDS, keep_stuck_by_clock);
}

static void on_word_touch(const struct fault_touch* touch) {
  fault_report_word_touch(next_order, &targets[next_order], touch);
}

/* A watchpoint sees neither a system call nor other threads, which only a fork is sure to lack. */
static void flip_bits(uint32_t index, const struct fault_target* target, bool in_system_call) {
  fault_flip_bits(&order[index], target);
  if (!orders.is_unmodified) return;
  if (in_system_call || !fault_is_forked() || !fault_watch_word(target->address, on_word_touch)) {
    on_word_touch(NULL);
  }
  if (order[index].kind == FAULT_PERMANENT) keep_stuck_by_clock();
}

static bool is_zeros(const char* page) {
  return page[0] == 0 && memcmp(page, page + 1, fault_page_size() - 1) == 0;
}

/* Until its page is touched a trial is the same run as its parent, so only now need it fork. */
static void on_touch(uint32_t index, char* page, const struct fault_touch* touch, void* context) {
  if (!fault_is_reporter()) return;
  const double seconds = fault_program_seconds();
  const bool loses_page = order[index].kind == FAULT_PAGE_LOSS;
  const bool changes_nothing = loses_page && context != NULL && is_zeros(page);
  if (role == PARENT) {
    if (changes_nothing) fault_report_touch(index, page, touch);
    if (changes_nothing || !fork_trial(index, seconds)) return fault_set_program_seconds(seconds);
  }
  if (!loses_page) return flip_bits(index, &targets[index], context == NULL);
  memset(page, 0, fault_page_size());
  fault_report_touch(index, page, touch);
  /* A real system call would fail, which the handler answers with recovery. */
  if (context == NULL) _exit(EXIT_FAILURE);
}

static void strike(uint32_t index, const struct fault_target* target, bool at_first_touch) {
  fault_send((struct fault_report){.news = FAULT_STRUCK, .index = index, .site = target->site});
  if (!at_first_touch) return flip_bits(index, target, false);
  if (!fault_poison(fault_page_of(target->address), index, on_touch)) {
    fault_send((struct fault_report){.news = FAULT_LEFT_OUT, .index = index});
  }
}

/* An unmodified program is struck by the clock, in any page. */
static void strike_at_random(uint32_t index, double seconds) {
  struct fault_target* target = &targets[index];
  if (order[index].kind == FAULT_NONE) {
    if (role == PARENT) fork_trial(index, seconds);
    return;
  }
  if (!fault_aim_at_random(&order[index], target)) return;
  const char* page = fault_page_of(target->address);
  if (!fault_is_poisoned(page) && !fault_is_private(page)) {
    fault_send((struct fault_report){.news = FAULT_UNTRIED, .index = index, .site = target->site});
    return;
  }
  /* Any other page could fail a system call of the parent's, which has to stay sound. */
  const bool is_plain = fault_is_in_plain_data(target);
  if (role == PARENT && !is_plain && !fork_trial(index, seconds)) return;
  strike(index, target, is_plain || order[index].kind == FAULT_PAGE_LOSS);
}

static void on_orders_due(void) {
  const double seconds = fault_program_seconds();
  if (role != PARENT) {
    if (!fault_is_forked()) strike_at_random(0, seconds);
    return;
  }
  for (; next_order < orders.count && order[next_order].delay <= seconds; ++next_order) {
    strike_at_random(next_order, seconds);
    if (role != PARENT) return;
  }
  fault_set_program_seconds(seconds);
  if (next_order == orders.count) return;
  fault_set_alarm(FAULT_CPU_TIME, order[next_order].delay - seconds, on_orders_due);
}

void fault_begin_unmodified(void) {
  fault_name_unmodified(&orders.arena);
  if (role == SURVEY) fault_start_sampling();
  if (role != PARENT && role != IN_TRIAL) return;
  fault_prepare_poison();
  fault_prepare_watchpoint();
  fault_set_alarm(FAULT_CPU_TIME, order[0].delay - fault_program_seconds(), on_orders_due);
}

static void strike_structure(void) {
  struct fault_target target;
  const struct fault_order* own = &order[next_order];
  if (own->kind == FAULT_NONE || !fault_aim_at_structure(own, &target)) return;
  strike(next_order, &target, own->kind == FAULT_PAGE_LOSS);
}

static uint64_t continue_trial(void) {
  const struct fault_order* own = &order[next_order];
  const uint64_t call = own->call + own->warm_up;
  if (fault_names.calls > orders.most_calls) {
    fault_send((struct fault_report){.news = FAULT_OVERRAN});
    _exit(EXIT_FAILURE);
  }
  if (fault_names.calls < call) return call;
  if (fault_names.calls > call) {
    fault_keep_stuck_in(&fault_names.structure[own->structure]);
  } else if (own->delay > 0) {
    /* A real fault waits for no call, and an array that is idle at each may be vital in between. */
    fault_set_alarm(FAULT_RUN_TIME, own->delay, strike_structure);
  } else {
    strike_structure();
  }
  return own->kind == FAULT_PERMANENT ? 0 : orders.most_calls + 1;
}

static uint64_t fork_at_call(void) {
  const double seconds = fault_program_seconds();
  for (; next_order < orders.count && order[next_order].call == fault_names.calls; ++next_order) {
    if (fork_trial(next_order, seconds)) return continue_trial();
  }
  fault_set_program_seconds(seconds);
  return next_order < orders.count ? order[next_order].call : UINT64_MAX;
}

uint64_t fault_on_progress(void) {
  if (orders.is_unmodified || role == BYSTANDER || !fault_is_reporter()) return UINT64_MAX;
  if (role == PARENT) return fork_at_call();
  if (role == IN_TRIAL) return continue_trial();
  fault_survey(fault_names.calls);
  return 0;
}

void fault_on_result(const char* name, double value, double tolerance) {
  if (role == SURVEY && !orders.is_unmodified) fault_survey(fault_names.calls + 1);
  struct fault_report report = {.news = FAULT_RESULT, .result = {value, tolerance}};
  memcpy(report.name, name, strlen(name) + 1);
  fault_send(report);
}

void fault_on_close(int file) {
  if (role != SURVEY || !orders.is_unmodified) return;
  const int saved_errno = errno;
  const int flags = fcntl(file, F_GETFL);
  if (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) fault_survey_output(file, folder);
  errno = saved_errno;
}

void fault_on_rename(int within, const char* name) {
  if (role != SURVEY || !orders.is_unmodified) return;
  const int file = openat(within, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  fault_survey_output(file, folder);
  close(file);
}

static bool on_left_open(const char* descriptor, void* unused) {
  (void)unused;
  fault_on_close((int)strtol(descriptor, NULL, 10));
  return false;
}

/* For a program that goes on after its last result, or is a rank with none. */
__attribute__((destructor)) static void close_survey(void) {
  fault_names.stage = FAULT_NO_STAGE;
  if (role != SURVEY && role != PARENT) return;
  if (orders.is_unmodified) {
    fault_send_sample();
    fault_each_file("/proc/self/fd", on_left_open, NULL);
  } else if (role == SURVEY) {
    fault_survey(fault_names.calls + 1);
  }
}
