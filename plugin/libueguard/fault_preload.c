/* Starts a trial or the handler in a program that makes no call of libueguard's. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/libueguard/fault_drill.h"
#include "plugin/libueguard/fault_handler.h"
#include "plugin/libueguard/fault_site.h"
#include "plugin/libueguard/fault_trial.h"
#include "predictor/fault/process.h"

enum { MOST_NUMBERS = 6 };
#define OPTIONS "set of options"
#define OTHER_FILES "size of the other files"

/* All that is known of the input. The model passes nothing outside what it has seen of each. */
struct input {
  double first_bytes, other_bytes, numbers[MOST_NUMBERS];
  int count;
  uint64_t options;
};

static void add_option(struct input* input, const char* text, size_t length) {
  input->options = input->options * 31 + fault_hash(text, length);
}

/* Returns whether it is the first. */
static bool add_file(struct input* input, const struct stat* file) {
  if (!S_ISREG(file->st_mode)) return false;
  const bool is_first = input->first_bytes == 0;
  *(is_first ? &input->first_bytes : &input->other_bytes) += (double)file->st_size;
  return is_first;
}

/* A word such as "gmres" chooses what the program does, and one such as "out.txt" does not. */
static void add_value(struct input* input, const char* word) {
  struct stat file;
  if (stat(word, &file) == 0 && add_file(input, &file)) return;
  char* end = NULL;
  const double number = strtod(word, &end);
  if (end != word && *end == '\0') {
    input->numbers[input->count < MOST_NUMBERS ? input->count++ : MOST_NUMBERS - 1] += number;
  } else if (word[0] == '-' || strpbrk(word, "./") == NULL) {
    add_option(input, word, strlen(word));
  }
}

static void describe_input(int argc, char** argv) {
  struct input input = {0};
  for (int i = 1; i < argc; ++i) {
    const char* mark = access(argv[i], F_OK) != 0 ? strchr(argv[i], '=') : NULL;
    if (mark != NULL) add_option(&input, argv[i], (size_t)(mark - argv[i]));
    add_value(&input, mark != NULL ? mark + 1 : argv[i]);
  }
  struct stat file;
  if (fstat(STDIN_FILENO, &file) == 0) add_file(&input, &file);
  fault_set_feature("size of the input file", input.first_bytes);
  fault_set_feature(OTHER_FILES, input.other_bytes);
  /* A float holds 24 bits. */
  fault_set_feature(OPTIONS, (double)(input.options & 0xffffff));
  for (int i = 0; i < MOST_NUMBERS; ++i) {
    char name[FAULT_NAME_SIZE];
    snprintf(name, sizeof name, "numeric argument %d", i + 1);
    fault_set_feature(name, input.numbers[i]);
  }
}

static bool is_trained_feature(const struct fault_model* model, const char* name, float value) {
  const uint32_t index = fault_find_range(model->owns, model->header.owns, name);
  if (index == model->header.owns) return false;
  const struct fault_range* range = &model->owns[index];
  /* What lies between two hashes was not trained. */
  if (strcmp(name, OPTIONS) == 0) return value == range->least || value == range->most;
  /* Files that no deck had are the outputs of an earlier run. */
  if (strcmp(name, OTHER_FILES) == 0 && range->most == 0) return fault_set_feature(OTHER_FILES, 0);
  return fault_is_within(range, value);
}

static void check_input(const struct fault_model* model) {
  for (uint32_t i = 0; i < fault_names.owns; ++i) {
    const char* name = fault_names.own_name[i];
    if (!is_trained_feature(model, name, fault_names.own[i])) return fault_refuse_input(name);
  }
  fault_note_that_model_applies();
}

static void start_handler(int argc, char** argv) {
  fault_install_handler(NULL, NULL);
  const struct fault_model* model = fault_load_model(NULL);
  if (model == NULL || model->header.program == 0) return;
  describe_input(argc, argv);
  fault_name_unmodified(&model->header.arena);
  check_input(model);
  fault_schedule_drill();
}

/* glibc gives a constructor the program's arguments. */
__attribute__((constructor)) static void start(int argc, char** argv) {
  const int saved_errno = errno;
  if (fault_in_campaign()) {
    describe_input(argc, argv);
    fault_begin_unmodified();
  } else {
    start_handler(argc, argv);
  }
  errno = saved_errno;
}

/* A bare system call, or the obsolete sigset(), may have replaced it. */
__attribute__((destructor)) static void finish(void) { fault_check_handler(); }
