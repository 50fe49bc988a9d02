/* The three faults that a trial can suffer. All of it is safe in a signal handler. */
#ifndef UEGUARD_FAULT_STRIKE_H
#define UEGUARD_FAULT_STRIKE_H

#include "plugin/libueguard/fault_names.h"
#include "plugin/libueguard/fault_signals.h"
#include "predictor/fault/protocol.h"

#pragma GCC visibility push(hidden)

struct fault_target {
  char* address; /* of the page or the word */
  size_t word_size;
  struct fault_site site;
};

/* These choose where an order strikes, and return false if there is nothing to strike. */
bool fault_aim_at_structure(const struct fault_order* order, struct fault_target* target);
bool fault_aim_at_random(const struct fault_order* order, struct fault_target* target);

/* Whether the target's page starts and ends in large blocks, and so holds no stream's buffer. */
bool fault_is_in_plain_data(const struct fault_target* target);

void fault_flip_bits(const struct fault_order* order, const struct fault_target* target);
/* These set the flipped bits again: at their address, or wherever their structure now lies. */
void fault_keep_stuck(void);
void fault_keep_stuck_in(const struct fault_structure* structure);

/* Reports the first touch of a flipped word, or with NULL that it cannot be watched. */
void fault_report_word_touch(uint32_t index, const struct fault_target* target,
                             const struct fault_touch* touch);
/* Reports the first touch of a lost page. */
void fault_report_touch(uint32_t index, const char* page, const struct fault_touch* touch);

#pragma GCC visibility pop

#endif
