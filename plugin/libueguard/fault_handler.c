/* The SIGBUS handler. From on_bus_error() down, all is safe in a signal handler. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "plugin/libueguard/fault_state.h"
#include "plugin/libueguard/ueguard_fault.h"

#define MODEL_VARIABLE "UEGUARD_FAULT_MODEL"
#define DRILL_VARIABLE "UEGUARD_FAULT_DRILL"
#define LARGEST_MODEL (1 << 28)

static struct fault_model model;
static atomic_bool has_model;
static ueguard_recovery* recovery;
static void* recovery_context;
static struct sigaction earlier_action;
static bool installed;

static void tell(const struct ueguard_fault* fault) {
  char digits[2 * sizeof(uintptr_t) + 1] = "";
  char* first = digits + sizeof digits - 1;
  for (uintptr_t rest = (uintptr_t)fault->address; rest != 0; rest /= 16) {
    *--first = "0123456789abcdef"[rest % 16];
  }
  char line[256];
  char* end = stpcpy(stpcpy(line, "libueguard: memory fault at 0x"), *first ? first : "0");
  if (fault->structure != NULL) end = stpcpy(stpcpy(end, " in "), fault->structure);
  if (fault->reason != NULL) {
    end = stpcpy(stpcpy(end, " needs recovery: "), fault->reason);
  } else {
    end = stpcpy(end, " passed over: the page is now zeros");
  }
  *end++ = '\n';
  while (write(STDERR_FILENO, line, (size_t)(end - line)) < 0 && errno == EINTR) continue;
}

/* The one structure that has all of the lost memory to itself. */
static const struct fault_structure* find_owner(const char* start, size_t size) {
  const struct fault_structure* owner = NULL;
  for (uint32_t i = 0; i < fault_state.structures; ++i) {
    const struct fault_structure* other = &fault_state.structure[i];
    if (other->bytes == 0 || other->address >= start + size) continue;
    if (other->address + other->bytes <= start) continue;
    if (owner != NULL) return NULL;
    owner = other;
  }
  if (owner == NULL || start < owner->first_page) return NULL;
  return start + size <= owner->first_page + owner->paged_bytes ? owner : NULL;
}

static uint32_t find_range(const struct fault_range* ranges, uint32_t count, const char* name) {
  uint32_t index = 0;
  while (index < count && strncmp(ranges[index].name, name, FAULT_NAME_SIZE) != 0) ++index;
  return index;
}

/* NULL if the fault may be passed over, or else why not. */
static const char* ask_model(const struct fault_structure* owner, const char* page, size_t size) {
  if (!has_model) return "there is no usable model";
  if (size != model.header->page_size) return "a loss of this size was not trained";
  const struct fault_signature own_order = fault_sign(owner, page);
  struct fault_signature signature = own_order;
  signature.structure = find_range(model.structures, model.header->structures, owner->name);
  for (uint32_t i = 0; i < own_order.owns; ++i) {
    const uint32_t index = find_range(model.owns, model.header->owns, fault_state.own_name[i]);
    if (index == model.header->owns) return "a feature was not trained";
    signature.own[index] = own_order.own[i];
  }
  const char* untrained = fault_model_untrained(&model, &signature);
  if (untrained != NULL) return untrained;
  return fault_model_passes(&model, &signature) ? NULL : "the model expects an error";
}

/* Fills in the structure, once its memory is replaced, and the reason for any recovery. */
static void assess(struct ueguard_fault* fault) {
  const unsigned edits = fault_state.edits;
  const struct fault_structure* owner = find_owner(fault->address, fault->size);
  const char* verdict = owner != NULL ? ask_model(owner, fault->address, fault->size) : NULL;
  if (edits % 2 != 0 || edits != fault_state.edits) {
    fault->reason = "a structure or feature was being set";
  } else if (owner == NULL) {
    fault->reason = "no named structure has the page to itself";
  } else if (!fault_is_private(fault->address)) {
    fault->reason = "the page is shared or read-only";
  } else if (mmap(fault->address, fault->size, PROT_READ | PROT_WRITE,
                  MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) {
    fault->reason = "the page cannot be replaced";
  } else {
    fault->structure = owner->name;
    fault->reason = verdict;
  }
}

static void die_of_bus_error(void) {
  signal(SIGBUS, SIG_DFL);
  raise(SIGBUS);
}

static void hand_on(siginfo_t* info, void* context) {
  if (earlier_action.sa_handler == SIG_IGN && info->si_code <= 0) return;
  if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN) {
    die_of_bus_error();
  } else if (earlier_action.sa_flags & SA_SIGINFO) {
    earlier_action.sa_sigaction(SIGBUS, info, context);
  } else {
    earlier_action.sa_handler(SIGBUS);
  }
}

static void on_bus_error(int signal_number, siginfo_t* info, void* context) {
  (void)signal_number;
  if (info->si_code != BUS_MCEERR_AR && info->si_code != BUS_MCEERR_AO) {
    hand_on(info, context);
    return;
  }
  const int saved_errno = errno;
  /* The kernel takes away all of a huge page. */
  size_t size = (size_t)1 << (info->si_addr_lsb & (8 * sizeof size - 1));
  if (size < fault_state.page_size) size = fault_state.page_size;
  char* start = (char*)info->si_addr - (uintptr_t)info->si_addr % size;
  struct ueguard_fault fault = {.address = start, .size = size};
  assess(&fault);
  tell(&fault);
  if (fault.reason != NULL) {
    const bool mended = recovery != NULL && recovery(&fault, recovery_context) == 1;
    if (!mended || fault.structure == NULL) die_of_bus_error();
  }
  errno = saved_errno;
}

/* A copy, since the file may change under a mapping. It is kept for good, because another thread's
 * handler may be reading it. */
static const char* read_model(int file) {
  struct stat status;
  if (fstat(file, &status) != 0) return strerror(errno);
  if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_MODEL) return "it is no fault model";
  const size_t size = (size_t)status.st_size;
  void* bytes = malloc(size + 1);
  if (bytes == NULL) return "out of memory";
  const char* problem = read(file, bytes, size) == status.st_size
                            ? fault_model_open(&model, bytes, size)
                            : "it cannot be read";
  if (problem == NULL &&
      (model.header->kind != FAULT_PAGE_LOSS || model.header->features != FAULT_HARDWARE)) {
    problem = "it was not trained on page loss, with the hardware's features";
  }
  if (problem != NULL) free(bytes);
  return problem;
}

static int load_model(const char* path) {
  has_model = false;
  if (path == NULL) path = secure_getenv(MODEL_VARIABLE);
  if (path == NULL) return -1;
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const char* problem = file < 0 ? strerror(errno) : read_model(file);
  if (file >= 0) close(file);
  has_model = problem == NULL;
  if (has_model) return 0;
  fprintf(stderr, "libueguard: %s: %s; every memory fault will need recovery\n", path, problem);
  return -1;
}

int ueguard_survive(const char* model_path, ueguard_recovery* recover, void* context) {
  /* A trial must show what a fault does when nothing recovers from it. */
  if (fault_in_campaign()) return 0;
  recovery = recover;
  recovery_context = context;
  const int status = load_model(model_path);
  const struct sigaction action = {.sa_sigaction = on_bus_error,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigaction(SIGBUS, &action, installed ? NULL : &earlier_action);
  installed = true;
  return status;
}

/* The kernel lets a thread send itself the very signal that a poisoned page would bring. */
static void signal_fault(char* address) {
  siginfo_t info = {.si_signo = SIGBUS, .si_code = BUS_MCEERR_AR};
  info.si_addr = address;
  info.si_addr_lsb = (short)__builtin_ctzl(fault_state.page_size);
  syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SIGBUS, &info);
}

uint64_t fault_drill(void) {
  const char* drill = secure_getenv(DRILL_VARIABLE);
  if (drill == NULL) return UINT64_MAX;
  char name[FAULT_NAME_SIZE] = "";
  unsigned long long call = 0;
  if (sscanf(drill, "%31[^@]@%llu", name, &call) != 2 || call == 0) {
    fault_refuse(DRILL_VARIABLE, "it must be STRUCTURE@CALL, such as density@20");
    return UINT64_MAX;
  }
  if (fault_state.calls < call) return call;
  /* Recovery may not come back here. */
  fault_state.next_event = UINT64_MAX;
  const struct fault_structure* structure = fault_find(name);
  if (structure == NULL || structure->bytes == 0) {
    fault_refuse(name, "the drill finds no structure of this name");
  } else {
    signal_fault(structure->address + structure->bytes / 2);
  }
  return UINT64_MAX;
}
