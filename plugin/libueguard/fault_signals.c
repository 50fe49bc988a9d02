#define _GNU_SOURCE
#include "plugin/libueguard/fault_signals.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "predictor/fault/process.h"

/* A program's own recovery runs on it too. Only what is used becomes resident. */
#define STACK_BYTES (1 << 20)
/* The handlers would overrun a stack of the usual SIGSTKSZ, and spoil what lies below it. */
#define LEAST_STACK_BYTES (1 << 18)

/* glibc's other name for sigaction(), which the preloaded library does not replace. */
int __sigaction(int number, const struct sigaction* action, struct sigaction* before);

static struct {
  fault_signal_handler* handler;
  struct sigaction wanted;
} taken[NSIG];
static pthread_key_t stack_key;
static pthread_once_t stack_key_once = PTHREAD_ONCE_INIT;
static _Thread_local __attribute__((tls_model("initial-exec"))) bool thread_is_ending;

/* The preloaded library replaces sigaltstack(). */
static long swap_stack(const stack_t* stack, stack_t* before) {
  return syscall(SYS_sigaltstack, stack, before);
}

static void release_stack(void* stack) {
  thread_is_ending = true;
  swap_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  munmap(stack, STACK_BYTES);
}

static void make_stack_key(void) { pthread_key_create(&stack_key, release_stack); }

void fault_provide_stack(void) {
  stack_t stack;
  if (thread_is_ending || swap_stack(NULL, &stack) != 0) return;
  if ((stack.ss_flags & SS_DISABLE) == 0 && stack.ss_size >= LEAST_STACK_BYTES) return;
  pthread_once(&stack_key_once, make_stack_key);
  void* memory = pthread_getspecific(stack_key);
  if (memory == NULL) {
    memory = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  }
  if (memory == MAP_FAILED) return;
  swap_stack(&(stack_t){.ss_sp = memory, .ss_size = STACK_BYTES}, NULL);
  pthread_setspecific(stack_key, memory);
}

void fault_set_mask(int how, const sigset_t* signals, sigset_t* before) {
  syscall(SYS_rt_sigprocmask, how, signals, before, NSIG / 8);
}

static void unblock(int number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  fault_set_mask(SIG_UNBLOCK, &one, NULL);
}

void fault_take_signal(int number, fault_signal_handler* handler) {
  fault_provide_stack();
  struct sigaction action = {.sa_sigaction = handler,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  struct sigaction before;
  __sigaction(number, &action, &before);
  if (before.sa_sigaction != handler) taken[number].wanted = before;
  taken[number].handler = handler;
  unblock(number);
}

bool fault_lost_signal(int number) {
  struct sigaction now;
  return taken[number].handler != NULL && __sigaction(number, NULL, &now) == 0 &&
         now.sa_sigaction != taken[number].handler;
}

struct sigaction* fault_program_action(int number) {
  const bool is_taken = number > 0 && number < NSIG && taken[number].handler != NULL;
  return is_taken ? &taken[number].wanted : NULL;
}

void fault_remove_taken_signals(sigset_t* signals) {
  const int numbers[] = {SIGBUS, SIGSEGV, FAULT_ALARM_SIGNAL, FAULT_WATCHPOINT_SIGNAL};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i) {
    if (taken[numbers[i]].handler != NULL) sigdelset(signals, numbers[i]);
  }
}

void fault_restore_mask(const void* context) {
  fault_set_mask(SIG_SETMASK, &((const ucontext_t*)context)->uc_sigmask, NULL);
}

void fault_die_of(int number) {
  __sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  unblock(number);
  raise(number);
  _exit(128 + number);
}

void fault_hand_on(int number, siginfo_t* info, void* context) {
  const struct sigaction action = taken[number].wanted;
  /* The kernel lets no program ignore its own bad access. */
  if (action.sa_handler == SIG_IGN && info->si_code <= 0) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) fault_die_of(number);
  if (action.sa_flags & SA_RESETHAND) taken[number].wanted.sa_handler = SIG_DFL;
  sigset_t mask;
  sigorset(&mask, &((ucontext_t*)context)->uc_sigmask, &action.sa_mask);
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, number);
  fault_set_mask(SIG_SETMASK, &mask, NULL);
  if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
}

/* NOLINTBEGIN(performance-no-int-to-ptr) */
struct fault_touch fault_touch_of(const siginfo_t* info, const void* context) {
  const mcontext_t* machine = &((const ucontext_t*)context)->uc_mcontext;
  struct fault_touch touch = {.address = info->si_addr};
#if defined(__x86_64__)
  enum { PAGE_FAULT = 14, BY_WRITE = 2 };
  touch.instruction = (const char*)machine->gregs[REG_RIP];
  /* A machine check, which only a read raises, leaves the registers of an earlier page fault. */
  touch.wrote = machine->gregs[REG_TRAPNO] == PAGE_FAULT &&
                fault_page_of((char*)machine->gregs[REG_CR2]) == fault_page_of(touch.address) &&
                (machine->gregs[REG_ERR] & BY_WRITE) != 0;
#elif defined(__aarch64__)
  touch.instruction = (const char*)machine->pc;
#else
  touch.instruction = (const char*)machine; /* in no module, so it gets no name */
#endif
  return touch;
}
/* NOLINTEND(performance-no-int-to-ptr) */
