/* host MODULE: a program in C that starts a helper, loads a module, and calls its work(). */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

static void catch_signal(int number) { caught = number; }

/* As Python's subprocess module does. */
static void start_helper(void) {
  /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
  if (vfork() != 0) return;
  signal(SIGBUS, SIG_DFL);
  _exit(0);
  /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
}

int main(int argc, char** argv) {
  if (argc < 2 || errno != 0 || dlerror() != NULL) return 2;
  signal(SIGBUS, catch_signal);
  start_helper();
  raise(SIGBUS);
  void* module = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  fflush(stdout);
  const char* (*work)(void) = module != NULL ? dlsym(module, "work") : NULL;
  printf("signal %d, %s\n", (int)caught, work != NULL ? work() : dlerror());
  return 0;
}
