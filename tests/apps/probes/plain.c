/* plain SIZE [HABIT]: a program with no call of libueguard's, whose faults have known outcomes. Its
 * sum depends on all of "vital". It only ever writes "scratch", and never looks at "idle"
 * again. A habit adds one awkward thing; $HABIT gives one that no model sees. */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STEPS = 24, WORDS_PER_SIZE = 8192 };

static const char* habit = "";
static size_t words;
static volatile long *vital, *scratch, *idle;

static bool has_habit(const char* name) { return strcmp(habit, name) == 0; }

__attribute__((noinline)) static void allocate_vital(void) { vital = malloc(words * sizeof(long)); }

__attribute__((noinline)) static void allocate_others(void) {
  scratch = malloc(words * sizeof(long) / 4);
  idle = malloc(words * sizeof(long));
}

/* The layout of `--arena 0,32,40`. */
struct header {
  char name[32];
  volatile long* data;
  size_t bytes;
};

static volatile long* carve(char** arena, const char* name, size_t count) {
  struct header* header = (struct header*)*arena;
  snprintf(header->name, sizeof header->name, "%s", name);
  header->data = (long*)(header + 1);
  header->bytes = sizeof *header + count * sizeof(long);
  *arena += header->bytes;
  return header->data;
}

static void allocate_in_arena(void) {
  char* arena = malloc(3 * words * sizeof(long) + (1 << 20));
  vital = carve(&arena, "vital", words);
  scratch = carve(&arena, "scratch", words / 4);
  idle = carve(&arena, "idle", words);
}

static long sum(const volatile long* values, size_t count) {
  long total = 0;
  for (size_t i = 0; i < count; ++i) total += values[i];
  return total;
}

static void fill(volatile long* values, size_t count) {
  for (size_t i = 0; i < count; ++i) values[i] = 1;
}

static void on_own_signal(int number) { _exit(number == SIGBUS ? 43 : 44); }

static void* wait_for_end(void* pipe_end) {
  char byte = 0;
  return read(*(int*)pipe_end, &byte, 1) < 0 ? pipe_end : NULL;
}

/* It keeps a count in a file that it holds open, and in one that it finds by its whole path. */
static long count_in_files(void) {
  static int file = -1;
  static char path[4096];
  if (file < 0) {
    file = open("held", O_RDWR | O_CREAT | O_EXCL, 0600);
    if (file < 0 || getcwd(path, sizeof path - 8) == NULL) err(1, "held");
    memcpy(path + strlen(path), "/found", sizeof "/found");
  }
  const int found = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
  if (write(file, "x", 1) != 1 || write(found, "x", 1) != 1) err(1, "write");
  const long count = lseek(file, 0, SEEK_END) + lseek(found, 0, SEEK_END);
  close(found);
  return count;
}

static void wait_for_file(const char* name) {
  while (access(name, F_OK) != 0) usleep(100000);
}

/* It changes once the file "change" is there, and ends once "end" is. */
static void linger(void) {
  wait_for_file("change");
  if (has_habit("pin") && mlock(&words, sizeof words) != 0) err(1, "mlock");
  while (has_habit("toil") && clock() < CLOCKS_PER_SEC) sum(vital, words);
  wait_for_file("end");
}

/* As much as SIGSTKSZ long was, with nothing below it. */
static void use_small_signal_stack(void) {
  enum { GUARD = 1 << 20, SMALL = 8192 };
  char* memory = mmap(NULL, GUARD + SMALL, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const stack_t stack = {.ss_sp = memory + GUARD, .ss_size = SMALL};
  stack_t before, now;
  if (mprotect(stack.ss_sp, SMALL, PROT_READ | PROT_WRITE) != 0 ||
      sigaltstack(&stack, &before) != 0 || sigaltstack(NULL, &now) != 0) {
    err(1, "sigaltstack");
  }
  if (before.ss_flags != SS_DISABLE || now.ss_sp != stack.ss_sp) errx(1, "not its own stack");
}

/* The child sends itself the signal of a lost page. */
static void lose_page_in_child(void) {
  if (fork() != 0) return (void)wait(NULL);
  siginfo_t info = {.si_signo = SIGBUS, .si_code = BUS_MCEERR_AR};
  info.si_addr = (void*)&scratch[words / 8];
  syscall(SYS_rt_tgsigqueueinfo, getpid(), getpid(), SIGBUS, &info);
  _exit(0);
}

int main(int argc, char** argv) {
  if (argc < 2) errx(2, "usage: plain SIZE [HABIT]");
  if (argc > 2) habit = argv[2];
  if (getenv("HABIT") != NULL) habit = getenv("HABIT");
  words = strtoul(argv[1], NULL, 10) * WORDS_PER_SIZE;
  signal(SIGBUS, on_own_signal);
  signal(SIGSEGV, on_own_signal);
  if (has_habit("bus-error")) raise(SIGBUS);
  if (has_habit("small-stack")) use_small_signal_stack();
  pthread_t thread;
  int ends[2];
  const bool has_thread = has_habit("thread") && pipe(ends) == 0 &&
                          pthread_create(&thread, NULL, wait_for_end, &ends[0]) == 0;
  if (has_habit("arena")) {
    allocate_in_arena();
  } else {
    allocate_vital();
    allocate_others();
  }
  fill(vital, words);
  fill(idle, words);
  long total = 0;
  for (int step = 0; step < STEPS; ++step) {
    fill(scratch, words / 4);
    for (int turn = 0; turn < 4; ++turn) total += sum(vital, words);
    if (has_habit("files")) total += count_in_files();
  }
  if (has_thread && (close(ends[1]) != 0 || pthread_join(thread, NULL) != 0)) err(1, "thread");
  if (has_habit("fork")) lose_page_in_child();
  if (has_habit("pin") || has_habit("toil")) linger();
  FILE* output = has_habit("files") ? fopen("result", "w") : stdout;
  fprintf(output, "sum = %ld\n", total);
  printf("process %d\n", getpid());
  return 0;
}
