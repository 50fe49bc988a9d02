/* A clean run's account of itself, from which a campaign is planned. */
#ifndef UEGUARD_FAULT_SURVEY_H
#define UEGUARD_FAULT_SURVEY_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* An annotated program's: what it does from this call on. */
void fault_survey(uint64_t first_call);

/* An unmodified program's: its features, and then its memory from time to time. */
void fault_start_sampling(void);
void fault_send_sample(void);

/* Reports the file, if it is a regular one that lies outside the campaign's folder. */
void fault_survey_output(int file, const char* folder);

#pragma GCC visibility pop

#endif
