/* C++'s operator new would be the one site of all that it allocates, so its caller is noted. */
#define _GNU_SOURCE
#include <stdbool.h>
#include <stdlib.h>

#include "plugin/libueguard/fault_blocks.h"
#include "plugin/libueguard/fault_preload.h"

#define CALLER __builtin_return_address(0)

/* A program in C has none of these operators, but may load a module that has its own. That module
 * now finds this library's first. So they come as a whole set, which then uses malloc() and free().
 */
#define OPERATOR(name, fallback)                              \
  static void (*real##name)(void);                            \
  __attribute__((constructor)) static void find##name(void) { \
    if (real##name != NULL) return;                           \
    real##name = dlsym(RTLD_NEXT, #name);                     \
    if (real##name != NULL) return;                           \
    real##name = (void (*)(void))(fallback);                  \
    dlerror();                                                \
  }
#define REAL_OPERATOR(name) \
  ((__typeof__(name)*)(real##name == NULL ? find##name() : (void)0, real##name))

/* The caller's own operator new is left to throw, as C cannot. Its new[] would only come back here.
 */
static void* throw_out_of_memory(size_t bytes, const void* caller) {
  Dl_info module;
  void* library =
      dladdr(caller, &module) ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  void* (*own)(size_t) = library != NULL ? dlsym(library, "_Znwm") : NULL;
  if (own == NULL) abort();
  return own(bytes);
}

/* Only what malloc() has noted: an allocator with operators of its own would free a block unseen.
 */
static void* note_caller(void* start, size_t bytes, const void* caller) {
  struct fault_block block;
  if (bytes >= FAULT_SMALLEST_BLOCK && fault_remove_block(start, &block)) {
    fault_add_block(&(struct fault_block){start, bytes, caller});
  }
  return start;
}

/* As in the standard library, the other forms use these two, which the program may have replaced.
 */
void* _Znwm(size_t bytes);
void _ZdlPv(void* start);
static void* own_new(size_t bytes) __attribute__((alias("_Znwm")));

static void* plain_new(size_t bytes) {
  void* (*volatile in_use)(size_t) = _Znwm;
  return in_use == own_new ? malloc(bytes) : in_use(bytes);
}

static void* new_with_tag(size_t bytes, const void* tag) {
  (void)tag;
  return plain_new(bytes);
}

static void delete_with_hint(void* start, size_t hint) {
  (void)hint;
  _ZdlPv(start);
}

#define NEW(name, fallback)                                        \
  OPERATOR(name, fallback)                                         \
  void* name(size_t bytes) {                                       \
    void* start = REAL_OPERATOR(name)(bytes);                      \
    if (start == NULL) start = throw_out_of_memory(bytes, CALLER); \
    return note_caller(start, bytes, CALLER);                      \
  }
#define NEW_NOTHROW(name)                                               \
  OPERATOR(name, new_with_tag)                                          \
  void* name(size_t bytes, const void* tag) {                           \
    return note_caller(REAL_OPERATOR(name)(bytes, tag), bytes, CALLER); \
  }
#define DELETE(name, fallback) \
  OPERATOR(name, fallback)     \
  void name(void* start) { REAL_OPERATOR(name)(start); }
/* The hint is the size, or the address of std::nothrow. */
#define DELETE_WITH_HINT(name)     \
  OPERATOR(name, delete_with_hint) \
  void name(void* start, size_t hint) { REAL_OPERATOR(name)(start, hint); }

NEW(_Znwm, malloc)
NEW(_Znam, plain_new)
NEW_NOTHROW(_ZnwmRKSt9nothrow_t)
NEW_NOTHROW(_ZnamRKSt9nothrow_t)
DELETE(_ZdlPv, free)
DELETE(_ZdaPv, _ZdlPv)
DELETE_WITH_HINT(_ZdlPvm)
DELETE_WITH_HINT(_ZdaPvm)
DELETE_WITH_HINT(_ZdlPvRKSt9nothrow_t)
DELETE_WITH_HINT(_ZdaPvRKSt9nothrow_t)
