/* What the program has told the library, shared by its calls, the trials and the handler. */
#ifndef UEGUARD_FAULT_STATE_H
#define UEGUARD_FAULT_STATE_H

#include <stdatomic.h>
#include <time.h>

#include "predictor/fault/protocol.h"

#pragma GCC visibility push(hidden)

struct fault_structure {
  char name[FAULT_NAME_SIZE];
  char* address;
  size_t bytes; /* 0 once forgotten */
  size_t element_size;
  size_t row_length; /* 0 unless it is a matrix */
  /* The pages that hold nothing else. */
  char* first_page;
  size_t paged_bytes;
};

struct fault_state {
  uint64_t calls;
  /* The call from which a campaign or a drill wants to hear of progress. */
  uint64_t next_event;
  _Atomic uint32_t stage;
  /* Odd while the tables change, since a signal handler cannot wait for a lock. */
  atomic_uint edits;
  size_t page_size;
  uint32_t structures;
  uint32_t owns;
  struct fault_structure structure[FAULT_MOST_STRUCTURES];
  char own_name[FAULT_MOST_OWN][FAULT_NAME_SIZE];
  float own[FAULT_MOST_OWN];
};
extern struct fault_state fault_state;

/* fault_calls.c. Both are safe in a signal handler. */
struct fault_structure* fault_find(const char* name);
struct fault_signature fault_sign(const struct fault_structure* structure, const char* address);
/* Prints "libueguard: SUBJECT: CAUSE" and returns -1. */
int fault_refuse(const char* subject, const char* cause);

/* fault_trial.c */
bool fault_in_campaign(void);
void fault_on_progress(void);
void fault_on_result(const char* name, double value, double tolerance);
void fault_send(const struct fault_report* report);

/* fault_survey.c: tells the campaign what a clean run does from here on. */
void fault_survey(uint64_t first_call);

/* fault_strike.c */
void fault_strike(const struct fault_order* order);
void fault_keep_stuck(void);

/* fault_clock.c. All but fault_new_alarm() are safe in a signal handler. */
struct fault_moment {
  double seconds;
  double cpu_seconds;
  long sleeps;
};
double fault_read_clock(clockid_t clock);
struct fault_moment fault_now(void);
/* Without the time spent waiting for a processor, where that can be told. On a busy machine it
 * would move timed faults to other parts of the run, and leave some parts untried. */
double fault_seconds_since(const struct fault_moment* then);
timer_t fault_new_alarm(clockid_t clock, int signal_number);
/* Sends its signal once its clock has gone on by so many seconds. */
void fault_set_alarm(timer_t timer, double seconds);

/* fault_process.c. The first is safe in a signal handler. */
bool fault_is_private(const char* address);
bool fault_may_fork(int own_descriptor);
/* In a forked child: parts its descriptors from the parent's. */
void fault_part_descriptors(void);
/* A number from /proc/self/status, by a key such as "Threads:". */
uint64_t fault_status_field(const char* key);

/* fault_handler.c: carries out $UEGUARD_FAULT_DRILL, and returns the call that it waits for. */
uint64_t fault_drill(void);

#pragma GCC visibility pop

#endif
