#define _GNU_SOURCE
#include "plugin/libueguard/fault_report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/libueguard/fault_modules.h"
#include "plugin/libueguard/rank.h"
#include "predictor/fault/process.h"

static int reports = -1;
static pid_t reporter;
static uint64_t program;

_Noreturn static void give_up(const char* path, const char* cause) {
  fault_say("%s: %s", path, cause);
  _exit(EXIT_FAILURE);
}

static struct fault_order* read_orders(const char* path, struct fault_orders* orders) {
  FILE* file = fopen(path, "re");
  if (file == NULL) give_up(path, strerror(errno));
  if (fread(orders, sizeof *orders, 1, file) != 1 || orders->version != FAULT_PROTOCOL_VERSION) {
    give_up(path, "the ueguard command and this library are of different releases");
  }
  struct fault_order* order = calloc(orders->count + 1, sizeof *order);
  if (order == NULL || fread(order, sizeof *order, orders->count, file) != orders->count) {
    give_up(path, "cannot read the orders");
  }
  fclose(file);
  return order;
}

struct fault_order* fault_open_campaign(const char* folder, struct fault_orders* orders) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/" FAULT_ORDERS_FILE, folder);
  struct fault_order* order = read_orders(path, orders);
  snprintf(path, sizeof path, "%s/" FAULT_RANK_PREFIX "%u", folder, process_rank());
  const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  /* Clear of the numbers that a shell script uses by name. */
  reports = file < 0 ? file : fcntl(file, F_DUPFD_CLOEXEC, 100);
  if (reports < 0) give_up(path, strerror(errno));
  close(file);
  if (orders->is_unmodified) program = fault_program_identity();
  fault_become_reporter();
  return order;
}

int fault_report_descriptor(void) { return reports; }

bool fault_is_reporter(void) { return getpid() == reporter; }

void fault_become_reporter(void) { reporter = getpid(); }

/* If the program has closed the descriptor, its trial lacks a report and so does not count. */
void fault_send(struct fault_report report) {
  if (!fault_is_reporter() && report.news != FAULT_OUTPUT) return;
  report.program = program;
  if (write(reports, &report, sizeof report) < 0 && errno != EBADF) _exit(EXIT_FAILURE);
}
