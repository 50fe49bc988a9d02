/* What the test applications share: the deck, and recovery by starting again. */
#ifndef UEGUARD_TESTS_APP_H
#define UEGUARD_TESTS_APP_H

#include <stddef.h>

#include "plugin/libueguard/ueguard_fault.h"

/* Each application defines this. It reads its deck, solves it and reports the result. */
void solve(void);

/* A deck has lines of a key and numbers. This is number `column` of the `line`-th line with the
 * key, both from 0. */
double deck_value(const char* key, int line, int column);
int deck_lines(const char* key);

/* ueguard_allocate(), or the end of the program. */
void* new_array(const char* name, size_t count, size_t size);

/* ueguard_result(), and a line of output. */
void report(const char* name, double value, double tolerance);

/* Fails the program unless `value` is within `margin` of the deck's known answer. */
void check_answer(double value, double known, double margin);

#endif
