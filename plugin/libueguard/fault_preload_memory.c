/* Notes which code allocated each large block. The program keeps its own allocator. */
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>

#include "plugin/libueguard/fault_blocks.h"
#include "plugin/libueguard/fault_preload.h"

#define CALLER __builtin_return_address(0)

REPLACES(realloc)
REPLACES(aligned_alloc)
REPLACES(memalign)
REPLACES(posix_memalign)

static void* (*real_malloc)(size_t);
static void* (*real_calloc)(size_t, size_t);
static void (*real_free)(void*);

/* dlsym() uses these three itself, so they are looked up together, by the first allocation. Before
 * glibc 2.34 that calls calloc(), and does without it if it fails. */
static bool find_allocator(void) {
  static volatile bool is_looking;
  if (is_looking) return false;
  is_looking = true;
  real_free = dlsym(RTLD_NEXT, "free");
  real_malloc = dlsym(RTLD_NEXT, "malloc");
  real_calloc = dlsym(RTLD_NEXT, "calloc");
  return true;
}

static void* note_block(void* start, size_t bytes, const void* caller) {
  if (start != NULL && bytes >= FAULT_SMALLEST_BLOCK) {
    fault_add_block(&(struct fault_block){start, bytes, caller});
  }
  return start;
}

void* malloc(size_t bytes) {
  if (real_malloc == NULL && !find_allocator()) return NULL;
  if (bytes < FAULT_SMALLEST_BLOCK) return real_malloc(bytes);
  return note_block(real_malloc(bytes), bytes, CALLER);
}

void* calloc(size_t count, size_t size) {
  if (real_calloc == NULL && !find_allocator()) return NULL;
  return note_block(real_calloc(count, size), count * size, CALLER);
}

void* realloc(void* start, size_t bytes) {
  struct fault_block before;
  const bool was_noted = fault_remove_block(start, &before);
  void* moved = REAL(realloc)(start, bytes);
  if (moved == NULL && bytes > 0 && was_noted) fault_add_block(&before);
  return note_block(moved, bytes, CALLER);
}

void free(void* start) {
  struct fault_block removed;
  if (start == NULL || (real_free == NULL && !find_allocator())) return;
  fault_remove_block(start, &removed);
  real_free(start);
}

void* aligned_alloc(size_t alignment, size_t bytes) {
  return note_block(REAL(aligned_alloc)(alignment, bytes), bytes, CALLER);
}

void* memalign(size_t alignment, size_t bytes) {
  return note_block(REAL(memalign)(alignment, bytes), bytes, CALLER);
}

int posix_memalign(void** start, size_t alignment, size_t bytes) {
  const int failure = REAL(posix_memalign)(start, alignment, bytes);
  if (failure == 0) note_block(*start, bytes, CALLER);
  return failure;
}
