#include "tests/apps/app.h"

#include <err.h>
#include <math.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 64, MOST_COLUMNS = 4, MOST_ARRAYS = 64 };

static struct {
  char key[32];
  double value[MOST_COLUMNS];
  int columns;
} deck[MOST_LINES];
static int lines;
static struct {
  const char* name;
  void* address;
} arrays[MOST_ARRAYS];
static int array_count;
static bool checks;
static sigjmp_buf beginning;

static void read_deck(const char* path) {
  FILE* file = fopen(path, "r");
  if (file == NULL) err(2, "%s", path);
  for (char text[256]; fgets(text, sizeof text, file) != NULL;) {
    if (lines == MOST_LINES) errx(2, "%s: more than %d lines", path, MOST_LINES);
    double* value = deck[lines].value;
    deck[lines].columns = sscanf(text, "%31s %lf %lf %lf %lf", deck[lines].key, &value[0],
                                 &value[1], &value[2], &value[3]) -
                          1;
    if (deck[lines].columns > 0 && text[0] != '#') ++lines;
  }
  fclose(file);
}

int deck_lines(const char* key) {
  int count = 0;
  for (int i = 0; i < lines; ++i) count += strcmp(deck[i].key, key) == 0;
  return count;
}

double deck_value(const char* key, int line, int column) {
  for (int i = 0; i < lines; ++i) {
    if (strcmp(deck[i].key, key) == 0 && line-- == 0 && column < deck[i].columns) {
      return deck[i].value[column];
    }
  }
  errx(2, "the deck lacks a value for \"%s\"", key);
}

void* new_array(const char* name, size_t count, size_t size) {
  void* array = ueguard_allocate(name, count, size);
  if (array == NULL || array_count == MOST_ARRAYS) exit(1);
  arrays[array_count].name = name;
  arrays[array_count++].address = array;
  return array;
}

static void free_arrays(void) {
  while (array_count > 0) {
    ueguard_forget(arrays[--array_count].name);
    free(arrays[array_count].address);
  }
}

void report(const char* name, double value, double tolerance) {
  ueguard_result(name, value, tolerance);
  printf("%s %.12g\n", name, value);
}

void check_answer(double value, double known, double margin) {
  if (!checks) return;
  if (!(fabs(value - known) <= margin)) errx(1, "%.10g is not the known %.10g", value, known);
  printf("%.10g agrees with the known %.10g\n", value, known);
}

static int start_again(const struct ueguard_fault* fault, void* context) {
  (void)fault;
  (void)context;
  siglongjmp(beginning, 1);
}

int main(int argc, char** argv) {
  checks = argc == 3 && strcmp(argv[1], "--check") == 0;
  if (argc != 2 + checks) errx(2, "usage: %s [--check] DECK", argv[0]);
  read_deck(argv[argc - 1]);
  if (sigsetjmp(beginning, 1) != 0) {
    puts("recovering: starting again");
    free_arrays();
  }
  ueguard_survive(NULL, start_again, NULL);
  solve();
  return 0;
}
