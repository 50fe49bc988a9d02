/* Starts a trial or the handler in a program that makes no call of libueguard's. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "plugin/libueguard/fault_drill.h"
#include "plugin/libueguard/fault_handler.h"
#include "plugin/libueguard/fault_site.h"
#include "plugin/libueguard/fault_trial.h"
#include "predictor/fault/process.h"

enum { MOST_NUMBERS = 6 };

/* All that is known of the input: the size of the first file on the command line, the options, and
 * the numbers. The model passes nothing outside the range that it has seen of each. */
static void describe_input(int argc, char** argv) {
  double bytes = 0, numbers[MOST_NUMBERS] = {0};
  uint64_t options = 0;
  for (int i = 1, count = 0; i < argc; ++i) {
    char* end = NULL;
    const double number = strtod(argv[i], &end);
    struct stat file;
    if (bytes == 0 && stat(argv[i], &file) == 0 && S_ISREG(file.st_mode)) {
      bytes = (double)file.st_size;
    } else if (end != argv[i] && *end == '\0') {
      numbers[count < MOST_NUMBERS ? count++ : MOST_NUMBERS - 1] += number;
    } else if (argv[i][0] == '-') {
      const size_t length = strcspn(argv[i], "=");
      options = options * 31 + fault_hash(argv[i], length);
      if (argv[i][length] == '\0') continue;
      numbers[count < MOST_NUMBERS ? count++ : MOST_NUMBERS - 1] +=
          strtod(argv[i] + length + 1, NULL);
    }
  }
  fault_set_feature("size of the input file", bytes);
  /* A float holds 24 bits. */
  fault_set_feature("set of options", (double)(options & 0xffffff));
  for (int i = 0; i < MOST_NUMBERS; ++i) {
    char name[FAULT_NAME_SIZE];
    snprintf(name, sizeof name, "numeric argument %d", i + 1);
    fault_set_feature(name, numbers[i]);
  }
}

static bool is_trained_input(const struct fault_model* model) {
  for (uint32_t i = 0; i < fault_names.owns; ++i) {
    const char* name = fault_names.own_name[i];
    const uint32_t index = fault_find_range(model->owns, model->header.owns, name);
    if (index < model->header.owns && fault_is_within(&model->owns[index], fault_names.own[i])) {
      continue;
    }
    fault_say(
        "the %s is outside what the model was trained on; every memory fault will need "
        "recovery",
        name);
    return false;
  }
  return true;
}

/* glibc gives a constructor the program's arguments. */
__attribute__((constructor)) static void start(int argc, char** argv) {
  if (fault_in_campaign()) {
    describe_input(argc, argv);
    fault_begin_unmodified();
    return;
  }
  const struct fault_model* model = fault_load_model(NULL);
  fault_install_handler(NULL, NULL);
  if (model == NULL || model->header.program == 0) return;
  describe_input(argc, argv);
  fault_name_unmodified(&model->header.arena);
  if (is_trained_input(model)) fault_note_that_model_applies();
  fault_schedule_drill();
}

/* Only a bare system call can have replaced it. */
__attribute__((destructor)) static void finish(void) { fault_check_handler(); }
