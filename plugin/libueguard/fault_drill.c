#define _GNU_SOURCE
#include "plugin/libueguard/fault_drill.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "plugin/libueguard/fault_clock.h"
#include "plugin/libueguard/fault_handler.h"
#include "plugin/libueguard/fault_poison.h"
#include "plugin/libueguard/fault_site.h"
#include "predictor/fault/process.h"

#define DRILL_VARIABLE "UEGUARD_FAULT_DRILL"
#define MOST_DRAWS 2000

static struct {
  char structure[FAULT_NAME_SIZE];
  double when;
  bool is_timed;
} drill;

/* An allocation site's name has an @ of its own. */
static bool read_drill(void) {
  const char* text = secure_getenv(DRILL_VARIABLE);
  if (text == NULL) return false;
  const char* mark = strrchr(text, '@');
  if (mark != NULL && mark - text < FAULT_NAME_SIZE) {
    char* unit = NULL;
    memcpy(drill.structure, text, (size_t)(mark - text));
    drill.when = strtod(mark + 1, &unit);
    drill.is_timed = strcmp(unit, "s") == 0;
    if (drill.when > 0 && drill.when < 1e18 && (drill.is_timed || *unit == '\0')) return true;
  }
  fault_say(DRILL_VARIABLE ": it must be STRUCTURE@CALL, such as density@20, or like density@1.5s");
  return false;
}

/* The kernel lets a thread send itself the very signal that a poisoned page would bring. */
static void signal_fault(char* address) {
  siginfo_t info = {.si_signo = SIGBUS, .si_code = BUS_MCEERR_AR};
  info.si_addr = address;
  info.si_addr_lsb = (short)__builtin_ctzl(fault_page_size());
  syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SIGBUS, &info);
}

uint64_t fault_drill_at_call(void) {
  static bool is_done; /* recovery may not come back here */
  if (!is_done) is_done = !read_drill() || drill.is_timed;
  if (is_done) return UINT64_MAX;
  if ((double)fault_names.calls < drill.when) return (uint64_t)drill.when;
  is_done = true;
  const struct fault_structure* structure = fault_find(drill.structure);
  if (structure == NULL || structure->bytes == 0) {
    fault_say("%s: the drill finds no structure of this name", drill.structure);
  } else {
    signal_fault(structure->address + structure->bytes / 2);
  }
  return UINT64_MAX;
}

static void on_drill_touch(uint32_t tag, char* page, const struct fault_touch* touch,
                           void* context) {
  (void)tag;
  if (context == NULL) return fault_recover_from_system_call(page);
  fault_handle(page, fault_page_size(), touch, context);
}

static void lose_drill_page(void) {
  uint64_t seed = (uint64_t)(fault_wall_seconds() * 1e9);
  for (int draws = 0; draws < MOST_DRAWS; ++draws) {
    char* page = fault_draw_page(&seed);
    if (page == NULL) break;
    const struct fault_site site = fault_site_at(page, fault_page_size());
    if (drill.structure[0] != '\0' && strcmp(site.structure, drill.structure) != 0) continue;
    if (!fault_is_private(page)) continue;
    fault_say("the drill loses a page of %s", site.structure);
    fault_poison(page, 0, on_drill_touch);
    return;
  }
  fault_say("%s: the drill finds no structure of this name", drill.structure);
}

void fault_schedule_drill(void) {
  if (!read_drill() || !drill.is_timed) return;
  fault_prepare_poison();
  fault_set_alarm(FAULT_CPU_TIME, drill.when, lose_drill_page);
}
