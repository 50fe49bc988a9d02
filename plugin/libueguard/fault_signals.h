/* The signals that the library takes for itself, and what the program had wanted of them. */
#ifndef UEGUARD_FAULT_SIGNALS_H
#define UEGUARD_FAULT_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

#define FAULT_ALARM_SIGNAL (SIGRTMAX - 3)
#define FAULT_WATCHPOINT_SIGNAL (SIGRTMAX - 4)

typedef void fault_signal_handler(int number, siginfo_t* info, void* context);

/* The handler runs with every signal blocked, on the thread's alternate stack. The calling thread
 * gets one, and stops blocking the signal. */
void fault_take_signal(int number, fault_signal_handler* handler);
/* Whether something has replaced the handler of a signal that was taken. */
bool fault_lost_signal(int number);
/* The program's own action for a signal that was taken, and NULL for any other. */
struct sigaction* fault_program_action(int number);
void fault_remove_taken_signals(sigset_t* signals);

/* Gives the calling thread an alternate stack, until it ends, unless it has a large one. */
void fault_provide_stack(void);

/* These may block the signals that were taken. */
void fault_set_mask(int how, const sigset_t* signals, sigset_t* before);
/* In a handler: lets through the signals that the interrupted code did. */
void fault_restore_mask(const void* context);
/* In a handler: does what the program had wanted. */
void fault_hand_on(int number, siginfo_t* info, void* context);
_Noreturn void fault_die_of(int number);

/* The first access to a lost page or a flipped word. With no instruction, a system call made it. */
struct fault_touch {
  const char* instruction;
  char* address;
  bool wrote;
};
struct fault_touch fault_touch_of(const siginfo_t* info, const void* context);

#pragma GCC visibility pop

#endif
