/* This process and its memory, as /proc tells them. All of it is safe in a signal handler:
 * it allocates nothing, and glibc's snprintf() takes no lock. */
#ifndef UEGUARD_FAULT_PROCESS_H
#define UEGUARD_FAULT_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

/* Prints "libueguard: " and a line on standard error. */
__attribute__((format(printf, 1, 2))) void fault_say(const char* format, ...);

size_t fault_page_size(void);
char* fault_page_of(const void* address);
bool fault_in_main_thread(void);

/* A number from /proc/self/status, by a key such as "Threads:". */
uint64_t fault_status_field(const char* key);

struct fault_mapping {
  char* start;
  char* end;
  const char* mode; /* such as "rw-p", followed by more text */
  const char* path;
};

/* These two stop at the first visit that returns true, and then return 1. Otherwise they return 0,
 * or -1 if there is no reading. */
int fault_each_mapping(bool (*visit)(const struct fault_mapping*, void*), void* context);
int fault_each_file(const char* folder, bool (*visit)(const char* name, void*), void* context);

/* Whether the address is mapped "rw-p". */
bool fault_is_private(const char* address);

/* Copies memory that may be lost or unmapped, and returns false if it is. */
bool fault_peek(const void* address, void* copy, size_t size);
bool fault_poke(void* address, unsigned char value);
bool fault_is_readable(const void* address);

/* Whether a network card or a GPU might hold the physical address of any memory of the process
 * that has this folder, such as "/proc/self". */
bool fault_may_be_pinned(const char* process);

/* Whether the kernel has taken away a page in this range, which nothing has touched since. */
bool fault_holds_lost_page(uintptr_t low, uintptr_t high);

/* A random resident page that no file backs, or NULL. It changes `*seed`. */
char* fault_draw_page(uint64_t* seed);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
