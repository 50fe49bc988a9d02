/* The library's part in a campaign: it reads its orders, and carries each out in its turn. */
#ifndef UEGUARD_FAULT_TRIAL_H
#define UEGUARD_FAULT_TRIAL_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Joins the campaign that the environment names, if there is one. */
bool fault_in_campaign(void);
/* At the start of an unmodified program. */
void fault_begin_unmodified(void);
/* Returns the next call that it wants to hear of. */
uint64_t fault_on_progress(void);
void fault_on_result(const char* name, double value, double tolerance);

/* A run with no fault reports the files that it may have written outside its own folder. */
void fault_on_close(int file);
void fault_on_rename(int folder, const char* name);

#pragma GCC visibility pop

#endif
