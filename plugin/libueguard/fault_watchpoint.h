/* Finds the first touch of one word, with a debug register of the processor. */
#ifndef UEGUARD_FAULT_WATCHPOINT_H
#define UEGUARD_FAULT_WATCHPOINT_H

#include "plugin/libueguard/fault_signals.h"

#pragma GCC visibility push(hidden)

/* Takes its signal ahead of time, so that the program cannot block it. */
void fault_prepare_watchpoint(void);
/* Has a signal handler call `on_touch` just after the calling thread first reads or writes these 8
 * aligned bytes. Returns false if the kernel refuses. It is safe in a signal handler. */
bool fault_watch_word(char* word, void (*on_touch)(const struct fault_touch*));

#pragma GCC visibility pop

#endif
