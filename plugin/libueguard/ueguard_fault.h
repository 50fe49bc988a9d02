/* libueguard: learn which memory faults a program survives, and survive them. See
 * ueguard_fault(3). A name has 1 to 31 bytes. Calls that return an int give 0, or -1 with the
 * reason on standard error. */
#ifndef UEGUARD_FAULT_H
#define UEGUARD_FAULT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names `count` elements of `size` bytes. Call it again if they move. */
int ueguard_structure(const char* name, void* address, size_t count, size_t size);

/* Allocates and names zeroed elements, on pages that they share with nothing else. Returns NULL on
 * failure. Release them with ueguard_forget() and free(). */
void* ueguard_allocate(const char* name, size_t count, size_t size);

/* Says that a named structure is a matrix, whose rows (in Fortran, columns) have this length. */
int ueguard_matrix(const char* name, size_t length);

/* Call it before a structure is freed. */
void ueguard_forget(const char* name);

/* Sets a feature of the program's own, such as the size of its problem. */
int ueguard_feature(const char* name, double value);

/* Report progress, from one thread, with one of these: a solver's distance from convergence and
 * the distance at which it stops, or the steps or time done out of the total. */
void ueguard_converging(double distance, double tolerance);
void ueguard_step(double done, double total);

/* Reports a result, which a fault may move by `tolerance` either way. */
int ueguard_result(const char* name, double value, double tolerance);

struct ueguard_fault {
  void* address; /* of the memory that was lost */
  size_t size;
  const char* structure; /* if not NULL, the memory is all this structure's, and is now zeros */
  const char* reason;    /* why the fault was not passed over */
};

/* It runs in a signal handler. It leaves by siglongjmp() or _exit(), or mends fault->structure and
 * returns 1. Otherwise the program dies of SIGBUS. */
typedef int ueguard_recovery(const struct ueguard_fault* fault, void* context);

/* Handles memory faults from now on: passes over those that the model finds innocuous, and calls
 * `recover`, which may be NULL, for the rest. A NULL `model` means $UEGUARD_FAULT_MODEL. If it
 * returns -1, every fault goes to recovery. */
int ueguard_survive(const char* model, ueguard_recovery* recover, void* context);

#ifdef __cplusplus
}
#endif

#endif
