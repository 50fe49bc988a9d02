/* The SIGBUS handler: it passes over the faults that the model finds innocuous. */
#ifndef UEGUARD_FAULT_HANDLER_H
#define UEGUARD_FAULT_HANDLER_H

#include "plugin/libueguard/fault_signals.h"
#include "plugin/libueguard/ueguard_fault.h"
#include "predictor/fault/protocol.h"

#pragma GCC visibility push(hidden)

/* Reads the file, or with NULL that of $UEGUARD_FAULT_MODEL. Returns NULL if it cannot be used. */
const struct fault_model* fault_load_model(const char* path);
void fault_install_handler(ueguard_recovery* recover, void* context);
/* Says so, and takes the signal back, if the program has replaced the handler. */
void fault_check_handler(void);

/* Tells `ueguard fault run` that the model is for this process. */
void fault_note_that_model_applies(void);
/* From now on the model passes nothing, because of this feature of the input. */
void fault_refuse_input(const char* feature);

/* Passes over the loss of `size` bytes at `start`, or recovers. `touch` is NULL if nothing has
 * touched them yet. `context` is the signal handler's. */
void fault_handle(char* start, size_t size, const struct fault_touch* touch, void* context);
/* For a system call that has met a lost page, whose work is then undone or cut short. */
void fault_recover_from_system_call(const void* buffer);

#pragma GCC visibility pop

#endif
