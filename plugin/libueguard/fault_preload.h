/* The preloaded library replaces functions of the C library, and then calls the real ones. */
#ifndef UEGUARD_FAULT_PRELOAD_H
#define UEGUARD_FAULT_PRELOAD_H

#include <dlfcn.h>

/* The real function is looked up at load, since dlsym() is not safe in a signal handler, and ends
 * the life of the message that dlerror() has for the program. */
#define REPLACES(function)                                         \
  static __typeof__(function)* real_##function;                    \
  __attribute__((constructor)) static void find_##function(void) { \
    real_##function = dlsym(RTLD_NEXT, #function);                 \
  }

/* The function that the program would have called. Other libraries may call it before this one's
 * constructors have run. */
#define REAL(function) (real_##function == NULL ? find_##function() : (void)0, real_##function)

#endif
