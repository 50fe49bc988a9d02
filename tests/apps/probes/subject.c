/* subject HABIT SIZE: a program whose faults have known outcomes, for testing campaigns. Its result
 * depends on every bit of "vital" and on none of "idle". A habit adds one awkward thing. */
#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "plugin/libueguard/ueguard_fault.h"

enum { STEPS = 8, WORDS = 512, MARK = 7 };

static const char* habit;
static volatile int32_t* extra;

static bool has_habit(const char* name) { return strcmp(habit, name) == 0; }

static void* sleep_for_ever(void* unused) {
  for (;;) pause();
  return unused;
}

static void fill(volatile int32_t* words) {
  for (int i = 0; i < 2 * WORDS; ++i) words[i] = MARK;
}

static double sum(const volatile int32_t* words) {
  double total = 0;
  for (int i = 0; i < 2 * WORDS; ++i) total += words[i] * (i + 1.0);
  return total;
}

static void start_habit(void) {
  pthread_t thread;
  if (has_habit("thread")) pthread_create(&thread, NULL, sleep_for_ever, NULL);
  if (has_habit("shared")) {
    if (mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) {
      err(1, "mmap");
    }
  }
  if (has_habit("fail")) errx(3, "the deck is bad");
  if (has_habit("early-result")) ueguard_result("checksum", 5, 0);
  if (has_habit("input")) setvbuf(stdin, NULL, _IONBF, 0);
  const char* const with_extra[] = {"crash", "spin", "block", "dawdle", "scratch", "rewrite"};
  for (size_t i = 0; i < sizeof with_extra / sizeof *with_extra; ++i) {
    if (!has_habit(with_extra[i])) continue;
    extra = ueguard_allocate("extra", 2 * WORDS, sizeof *extra);
    fill(extra);
  }
}

/* What a fault in "extra" leads to. */
static void react(int* step) {
  if (has_habit("crash")) abort();
  if (has_habit("dawdle")) --*step;
  while (has_habit("spin")) continue;
  if (has_habit("block")) {
    if (fork() == 0) setsid();
    sleep_for_ever(NULL);
  }
}

static double pass_through_file(int step) {
  char last = 0;
  FILE* file = fopen("state", step == 0 ? "w+" : "r+");
  if (file == NULL) err(1, "state");
  if (fread(&last, 1, 1, file) == 1) rewind(file);
  fputc(step, file);
  fclose(file);
  return last;
}

/* Returns the step's part of the result. */
static double follow_habit(int* step) {
  if (has_habit("input")) return getchar();
  if (has_habit("file")) return pass_through_file(*step);
  if (has_habit("random")) return getpid();
  if (has_habit("nap")) nanosleep(&(struct timespec){0, 2000000}, NULL);
  if (has_habit("scratch")) {
    double total = 0;
    fill(extra);
    for (int i = 0; i < 100; ++i) total += sum(extra);
    return total;
  }
  if (extra != NULL && sum(extra) != MARK * WORDS * (2 * WORDS + 1.0)) react(step);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3) errx(2, "usage: subject HABIT SIZE");
  habit = argv[1];
  int32_t* vital = ueguard_allocate("vital", 2 * WORDS, sizeof *vital);
  fill(vital);
  fill(ueguard_allocate(has_habit("odd-name") ? "<b>&'" : "idle", 2 * WORDS, sizeof(int32_t)));
  ueguard_feature("size", strtod(argv[2], NULL));
  start_habit();
  double result = 0;
  for (int step = 0; step < STEPS; ++step) {
    /* Only a stuck bit outlasts this. */
    if (has_habit("rewrite")) fill(extra);
    ueguard_step(step, STEPS);
    result += follow_habit(&step) + sum(vital);
  }
  if (has_habit("rewrite")) {
    fill(extra);
    ueguard_step(STEPS, STEPS);
    result += sum(extra);
  }
  if (!has_habit("no-result")) ueguard_result("sum", result + sum(vital), 0.5);
  return 0;
}
