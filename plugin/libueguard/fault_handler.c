/* From fault_handle() down, all is safe in a signal handler. */
#define _GNU_SOURCE
#include "plugin/libueguard/fault_handler.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "plugin/libueguard/fault_modules.h"
#include "plugin/libueguard/fault_site.h"
#include "plugin/libueguard/rank.h"
#include "predictor/fault/process.h"

static struct fault_model model;
/* NULL while there is a model to ask. */
static const char* _Atomic model_problem = "there is no usable model";
static pid_t model_owner;
static ueguard_recovery* recovery;
static void* recovery_context;
static char notes_folder[PATH_MAX];
static uint32_t own_rank;

/* One thread at a time judges a fault. */
static atomic_flag judging = ATOMIC_FLAG_INIT;
static char* replaced[64];
static size_t replaced_count;

/* A note appears whole. With a full disk it is empty, and still counts. Thousands of ranks may come
 * with the same one, so most only look. Returns false outside `ueguard fault run`. */
static bool leave_note(const char* name, const char* text, bool replaces) {
  if (notes_folder[0] == '\0') return false;
  char draft[PATH_MAX + FAULT_NAME_SIZE], path[PATH_MAX + FAULT_NAME_SIZE];
  snprintf(path, sizeof path, "%s/%s", notes_folder, name);
  if (!replaces && access(path, F_OK) == 0) return true;
  snprintf(draft, sizeof draft, "%s/%u-%ld", notes_folder, own_rank, syscall(SYS_gettid));
  const int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  while (write(file, text, strlen(text)) < 0 && errno == EINTR) continue;
  close(file);
  rename(draft, path);
  return true;
}

void fault_note_that_model_applies(void) {
  char process[16];
  snprintf(process, sizeof process, "%d", getpid());
  if (own_rank == 0) leave_note(FAULT_PROCESS_NOTE, process, true);
  leave_note(FAULT_MODEL_APPLIES_NOTE, "", false);
}

/* A script may be reading this process's standard error, and every rank has the same to say. */
static void warn(const char* subject, const char* problem) {
  char text[512];
  snprintf(text, sizeof text, "%s%s; every memory fault will need recovery", subject, problem);
  if (!leave_note(FAULT_WARNING_NOTE, text, false)) fault_say("%s", text);
}

void fault_refuse_input(const char* feature) {
  model_problem = "the input is outside what was trained";
  char subject[FAULT_NAME_SIZE + 8];
  snprintf(subject, sizeof subject, "the %s", feature);
  warn(subject, " is outside what the model was trained on");
}

/* NULL if the fault may be passed over, or else why not. */
static const char* ask_model(const struct fault_site* site, size_t size) {
  const char* problem = model_problem;
  if (problem != NULL) return problem;
  const struct fault_model_header* header = &model.header;
  if (header->program != 0 && getpid() != model_owner) return "a forked process was not trained";
  if (size != header->page_size) return "a loss of this size was not trained";
  struct fault_signature signature = site->signature;
  signature.structure = fault_find_range(model.structures, header->structures, site->structure);
  signature.instruction =
      fault_find_range(model.instructions, header->instructions, site->instruction);
  for (uint32_t i = 0; i < site->signature.owns; ++i) {
    const uint32_t index = fault_find_range(model.owns, header->owns, fault_names.own_name[i]);
    if (index == header->owns) return "a feature was not trained";
    signature.own[index] = site->signature.own[i];
  }
  const char* untrained = fault_model_untrained(&model, &signature);
  if (untrained != NULL) return untrained;
  return fault_model_passes(&model, &signature) ? NULL : "the model expects an error";
}

static bool replace_memory(const struct ueguard_fault* fault) {
  replaced[replaced_count++ % (sizeof replaced / sizeof *replaced)] = fault->address;
  return mmap(fault->address, fault->size, PROT_READ | PROT_WRITE,
              MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

/* Whether another thread has dealt with the same loss while this one waited. */
static bool is_replaced(const char* start) {
  for (size_t i = 0; i < sizeof replaced / sizeof *replaced; ++i) {
    if (replaced[i] == start) return fault_is_readable(start);
  }
  return false;
}

/* Fills in the structure, once its memory is replaced, and the reason for any recovery. */
static void assess(struct ueguard_fault* fault, struct fault_site* site,
                   const struct fault_touch* touch) {
  const unsigned edits = fault_names.edits;
  *site = fault_site_at(fault->address, fault->size);
  if (touch != NULL) fault_add_touch(site, touch);
  fault->reason = fault_why_irreplaceable(site, fault->address);
  if (fault->reason != NULL) return;
  fault->reason = ask_model(site, fault->size);
  if (edits % 2 != 0 || edits != fault_names.edits) {
    fault->reason = "a structure or feature was being set";
  } else if (fault->reason != NULL && recovery == NULL) {
    /* The page stays lost, so that no other thread reads zeros before the process ends. */
  } else if (!replace_memory(fault)) {
    fault->reason = "the page cannot be replaced";
  } else {
    const struct fault_structure* named = fault_find(site->structure);
    fault->structure = named != NULL ? named->name : site->structure;
  }
}

static void tell(const struct ueguard_fault* fault, const char* structure) {
  const bool is_known = strcmp(structure, FAULT_OTHER_MEMORY) != 0;
  char place[32] = "";
  if (fault->address != NULL) snprintf(place, sizeof place, " at %p", fault->address);
  fault_say("memory fault%s%s%s %s: %s", place, is_known ? " in " : "", is_known ? structure : "",
            fault->reason != NULL ? "needs recovery" : "passed over",
            fault->reason != NULL ? fault->reason : "the page is now zeros");
}

/* A launcher may not live to pass on what tell() has said, so the note says it too. */
static bool ask_for_recovery(const struct ueguard_fault* fault, const char* structure) {
  struct utsname node = {0};
  uname(&node);
  char text[256];
  snprintf(text, sizeof text, "in %s of rank %u on %s, %s", structure, own_rank, node.nodename,
           fault->reason);
  return leave_note(FAULT_RECOVERY_NOTE, text, false);
}

static void recover(const struct ueguard_fault* fault, const char* structure) {
  const bool mended = recovery != NULL && recovery(fault, recovery_context) == 1;
  if (mended && fault->structure != NULL) return;
  if (ask_for_recovery(fault, structure)) _exit(FAULT_RECOVERY_STATUS);
  fault_die_of(SIGBUS);
}

void fault_handle(char* start, size_t size, const struct fault_touch* touch, void* context) {
  struct ueguard_fault fault = {.address = start, .size = size};
  struct fault_site site;
  while (atomic_flag_test_and_set(&judging)) nanosleep(&(struct timespec){0, 100000}, NULL);
  if (!is_replaced(start)) {
    assess(&fault, &site, touch);
    tell(&fault, site.structure);
  }
  /* Before recovery, which may never return. */
  atomic_flag_clear(&judging);
  if (fault.reason == NULL) return;
  if (recovery != NULL) fault_restore_mask(context);
  recover(&fault, site.structure);
}

void fault_recover_from_system_call(const void* buffer) {
  const struct ueguard_fault fault = {.address = fault_page_of(buffer),
                                      .size = fault_page_size(),
                                      .reason = "a lost page cut a read or a write short"};
  tell(&fault, FAULT_OTHER_MEMORY);
  recover(&fault, FAULT_OTHER_MEMORY);
}

static void on_bus_error(int number, siginfo_t* info, void* context) {
  if (info->si_code != BUS_MCEERR_AR && info->si_code != BUS_MCEERR_AO) {
    return fault_hand_on(number, info, context);
  }
  const int saved_errno = errno;
  /* The kernel takes away all of a huge page. */
  size_t size = (size_t)1 << (info->si_addr_lsb & (8 * sizeof size - 1));
  if (size < fault_page_size()) size = fault_page_size();
  char* start = (char*)info->si_addr - (uintptr_t)info->si_addr % size;
  const struct fault_touch touch = fault_touch_of(info, context);
  if (info->si_code == BUS_MCEERR_AR) {
    fault_handle(start, size, &touch, context);
  } else if (model_problem == NULL && model.header.program != 0) {
    fault_say("memory fault at 0x%lx: it is judged if the page is touched", (unsigned long)start);
  } else {
    fault_handle(start, size, NULL, context);
  }
  errno = saved_errno;
}

void fault_install_handler(ueguard_recovery* recover_with, void* context) {
  recovery = recover_with;
  recovery_context = context;
  own_rank = process_rank();
  const char* folder = secure_getenv(FAULT_NOTES_VARIABLE);
  if (folder != NULL) snprintf(notes_folder, sizeof notes_folder, "%s", folder);
  fault_take_signal(SIGBUS, on_bus_error);
}

void fault_check_handler(void) {
  if (!fault_lost_signal(SIGBUS)) return;
  fault_say("the program had replaced the handler of memory faults; it is now put back");
  fault_take_signal(SIGBUS, on_bus_error);
}

/* A copy, since the file may change under a mapping. It is kept for good, because another thread's
 * handler may be reading it. */
static const char* read_model(int file) {
  struct stat status;
  if (fstat(file, &status) != 0) return strerror(errno);
  if (!S_ISREG(status.st_mode) || status.st_size > FAULT_LARGEST_MODEL)
    return "it is no fault model";
  const size_t size = (size_t)status.st_size;
  void* bytes = malloc(size + 1);
  if (bytes == NULL) return "out of memory";
  const char* problem = read(file, bytes, size) == status.st_size
                            ? fault_model_open(&model, bytes, size)
                            : "it cannot be read";
  if (problem == NULL) problem = fault_model_unfit(&model);
  if (problem != NULL) free(bytes);
  return problem;
}

const struct fault_model* fault_load_model(const char* path) {
  model_problem = "there is no usable model";
  if (path == NULL) path = secure_getenv(FAULT_MODEL_VARIABLE);
  if (path == NULL) return NULL;
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const char* problem = file < 0 ? strerror(errno) : read_model(file);
  if (file >= 0) close(file);
  if (problem != NULL) {
    char subject[400];
    snprintf(subject, sizeof subject, "%s: ", path);
    warn(subject, problem);
    return NULL;
  }
  /* A launcher or a shell is another program too, so this is told only at a fault. */
  const bool is_foreign =
      model.header.program != 0 && model.header.program != fault_program_identity();
  model_owner = getpid();
  model_problem = is_foreign ? "the model is for another program" : NULL;
  return is_foreign ? NULL : &model;
}
