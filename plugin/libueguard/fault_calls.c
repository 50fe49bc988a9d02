/* The calls with which a program describes itself. Outside a campaign they only store values. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/libueguard/fault_state.h"
#include "plugin/libueguard/ueguard_fault.h"

struct fault_state fault_state = {.stage = FAULT_NO_STAGE};

static pthread_mutex_t editing = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void learn_page_size(void) {
  fault_state.page_size = (size_t)sysconf(_SC_PAGESIZE);
}

static void begin_edit(void) {
  pthread_mutex_lock(&editing);
  ++fault_state.edits;
}

static void end_edit(void) {
  ++fault_state.edits;
  pthread_mutex_unlock(&editing);
}

int fault_refuse(const char* subject, const char* cause) {
  fprintf(stderr, "libueguard: %s: %s\n", subject, cause);
  return -1;
}

static bool is_name(const char* name) {
  if (name != NULL && name[0] != '\0' && strlen(name) < FAULT_NAME_SIZE) return true;
  fault_refuse(name != NULL ? name : "NULL", "a name must have 1 to 31 bytes");
  return false;
}

struct fault_structure* fault_find(const char* name) {
  for (uint32_t i = 0; name != NULL && i < fault_state.structures; ++i) {
    if (strcmp(fault_state.structure[i].name, name) == 0) return &fault_state.structure[i];
  }
  return NULL;
}

struct fault_signature fault_sign(const struct fault_structure* structure, const char* address) {
  const char* page = address - (uintptr_t)address % fault_state.page_size;
  const size_t offset = page > structure->address ? (size_t)(page - structure->address) : 0;
  /* Another thread may be forgetting it. */
  const size_t bytes = structure->bytes;
  struct fault_signature signature = {
      .bytes = bytes,
      .structure = (uint32_t)(structure - fault_state.structure),
      .stage = fault_state.stage,
      .place = bytes > 0 ? (uint32_t)(offset * FAULT_PLACES / bytes) : 0,
      .owns = fault_state.owns,
  };
  memcpy(signature.own, fault_state.own, sizeof signature.own);
  return signature;
}

/* `room` is the bytes from `address` on that belong to nothing else. */
static int name_structure(const char* name, char* address, size_t count, size_t size, size_t room) {
  const size_t page = fault_state.page_size;
  const size_t lead = -(uintptr_t)address % page;
  struct fault_structure named = {.address = address,
                                  .bytes = count * size,
                                  .element_size = size,
                                  .first_page = address + lead,
                                  .paged_bytes = room > lead ? (room - lead) / page * page : 0};
  memcpy(named.name, name, strlen(name) + 1);
  begin_edit();
  struct fault_structure* slot = fault_find(name);
  if (slot == NULL && fault_state.structures < FAULT_MOST_STRUCTURES) {
    slot = &fault_state.structure[fault_state.structures++];
  }
  if (slot != NULL) *slot = named;
  end_edit();
  return slot != NULL ? 0 : fault_refuse(name, "at most 64 structures can be named");
}

static bool is_array(const char* name, size_t count, size_t size) {
  if (!is_name(name)) return false;
  if (size > 0 && count <= SIZE_MAX / FAULT_PLACES / size) return true;
  fault_refuse(name, "no array has this count and element size");
  return false;
}

int ueguard_structure(const char* name, void* address, size_t count, size_t size) {
  if (!is_array(name, count, size)) return -1;
  if (address == NULL && count > 0) return fault_refuse(name, "its address is NULL");
  return name_structure(name, address, count, size, count * size);
}

void* ueguard_allocate(const char* name, size_t count, size_t size) {
  if (!is_array(name, count, size)) return NULL;
  const size_t page = fault_state.page_size;
  const size_t room = (count * size + page - 1) / page * page;
  char* address = aligned_alloc(page, room > 0 ? room : page);
  if (address == NULL) {
    fault_refuse(name, "out of memory");
  } else if (name_structure(name, memset(address, 0, room), count, size, room) != 0) {
    free(address);
    return NULL;
  }
  return address;
}

int ueguard_matrix(const char* name, size_t length) {
  if (!is_name(name)) return -1;
  begin_edit();
  struct fault_structure* structure = fault_find(name);
  if (structure != NULL) structure->row_length = length;
  end_edit();
  return structure != NULL ? 0 : fault_refuse(name, "no structure has this name");
}

void ueguard_forget(const char* name) {
  begin_edit();
  struct fault_structure* structure = fault_find(name);
  if (structure != NULL) structure->bytes = structure->paged_bytes = 0;
  end_edit();
}

int ueguard_feature(const char* name, double value) {
  if (!is_name(name)) return -1;
  begin_edit();
  uint32_t index = 0;
  while (index < fault_state.owns && strcmp(fault_state.own_name[index], name) != 0) ++index;
  if (index < FAULT_MOST_OWN) {
    memcpy(fault_state.own_name[index], name, strlen(name) + 1);
    fault_state.own[index] = (float)value;
    if (index == fault_state.owns) ++fault_state.owns;
  }
  end_edit();
  return index < FAULT_MOST_OWN ? 0 : fault_refuse(name, "at most 16 features can be set");
}

static void enter_stage(uint32_t stage) {
  atomic_store_explicit(&fault_state.stage, stage, memory_order_relaxed);
  if (++fault_state.calls >= fault_state.next_event) fault_on_progress();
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
  fault_state.stage = FAULT_NO_STAGE;
  fault_on_result(name, value, tolerance);
  return 0;
}
