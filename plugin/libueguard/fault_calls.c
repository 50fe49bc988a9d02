/* The calls with which a program describes itself. Outside a campaign they only store values. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/libueguard/fault_drill.h"
#include "plugin/libueguard/fault_handler.h"
#include "plugin/libueguard/fault_names.h"
#include "plugin/libueguard/fault_trial.h"
#include "plugin/libueguard/ueguard_fault.h"
#include "predictor/fault/process.h"

/* The call from which a campaign, a drill or the handler wants to hear of progress. */
static uint64_t next_event;

static int refuse(const char* subject, const char* cause) {
  fault_say("%s: %s", subject, cause);
  return -1;
}

static bool is_name(const char* name) {
  if (name != NULL && name[0] != '\0' && strlen(name) < FAULT_NAME_SIZE) return true;
  refuse(name != NULL ? name : "NULL", "a name must have 1 to 31 bytes");
  return false;
}

/* `room` is the bytes from `address` on that belong to nothing else. */
static int name_structure(const char* name, char* address, size_t count, size_t size, size_t room) {
  const size_t page = fault_page_size();
  const size_t lead = -(uintptr_t)address % page;
  struct fault_structure named = {.address = address,
                                  .bytes = count * size,
                                  .element_size = size,
                                  .first_page = address + lead,
                                  .paged_bytes = room > lead ? (room - lead) / page * page : 0};
  memcpy(named.name, name, strlen(name) + 1);
  return fault_name_structure(&named) ? 0 : refuse(name, "at most 64 structures can be named");
}

static bool is_array(const char* name, size_t count, size_t size) {
  if (!is_name(name)) return false;
  if (size > 0 && count <= SIZE_MAX / FAULT_PLACES / size) return true;
  refuse(name, "no array has this count and element size");
  return false;
}

int ueguard_structure(const char* name, void* address, size_t count, size_t size) {
  if (!is_array(name, count, size)) return -1;
  if (address == NULL && count > 0) return refuse(name, "its address is NULL");
  return name_structure(name, address, count, size, count * size);
}

void* ueguard_allocate(const char* name, size_t count, size_t size) {
  if (!is_array(name, count, size)) return NULL;
  const size_t page = fault_page_size();
  const size_t room = (count * size + page - 1) / page * page;
  char* address = aligned_alloc(page, room > 0 ? room : page);
  if (address == NULL) {
    refuse(name, "out of memory");
  } else if (name_structure(name, memset(address, 0, room), count, size, room) != 0) {
    free(address);
    return NULL;
  }
  return address;
}

int ueguard_matrix(const char* name, size_t length) {
  if (!is_name(name)) return -1;
  return fault_set_row_length(name, length) ? 0 : refuse(name, "no structure has this name");
}

void ueguard_forget(const char* name) { fault_forget(name); }

int ueguard_feature(const char* name, double value) {
  if (!is_name(name)) return -1;
  return fault_set_feature(name, value) ? 0 : refuse(name, "at most 16 features can be set");
}

/* The handler is checked at ever longer intervals, so that it costs a long run nothing. */
static uint64_t hear_of_progress(void) {
  if (fault_in_campaign()) return fault_on_progress();
  fault_check_handler();
  const uint64_t next_drill = fault_drill_at_call();
  const uint64_t next_check = 2 * fault_names.calls;
  return next_drill < next_check ? next_drill : next_check;
}

static void enter_stage(uint32_t stage) {
  atomic_store_explicit(&fault_names.stage, stage, memory_order_relaxed);
  if (++fault_names.calls >= next_event) next_event = hear_of_progress();
}

/* The last stage is within twice the tolerance, and each before it twice as far, but the first. */
void ueguard_converging(double distance, double tolerance) {
  uint32_t stage = 0;
  double edge = tolerance * (1 << (FAULT_SOLVER_STAGES - 1));
  while (stage < FAULT_SOLVER_STAGES - 1 && fabs(distance) <= edge) {
    ++stage;
    edge /= 2;
  }
  enter_stage(isnan(distance) ? FAULT_NO_STAGE : stage);
}

void ueguard_step(double done, double total) {
  uint32_t stage = 0;
  while (stage < FAULT_STEP_STAGES - 1 && done * FAULT_STEP_STAGES >= total * (stage + 1)) ++stage;
  enter_stage(done >= 0 && total > 0 ? FAULT_SOLVER_STAGES + stage : FAULT_NO_STAGE);
}

int ueguard_result(const char* name, double value, double tolerance) {
  if (!is_name(name)) return -1;
  fault_names.stage = FAULT_NO_STAGE;
  fault_check_handler();
  if (fault_in_campaign()) fault_on_result(name, value, tolerance);
  return 0;
}

int ueguard_survive(const char* model, ueguard_recovery* recover, void* context) {
  /* A trial must show what a fault does when nothing recovers from it. */
  if (fault_in_campaign()) return 0;
  const struct fault_model* loaded = fault_load_model(model);
  fault_install_handler(recover, context);
  if (loaded != NULL && loaded->header.program == 0) fault_note_that_model_applies();
  return loaded != NULL ? 0 : -1;
}
