#include "plugin/libueguard/fault_survey.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "plugin/libueguard/fault_clock.h"
#include "plugin/libueguard/fault_names.h"
#include "plugin/libueguard/fault_report.h"
#include "predictor/fault/process.h"

/* A span also ends with time, so that a page can be lost at any instant with a short alarm. The
 * spans grow with the run, which keeps their number in the thousands. */
#define SHORTEST_SPAN_SECONDS 50e-6
#define SPAN_SHARE_OF_RUN (1.0 / 256)
/* Threads that only wait, as those of MPI do, leave the main one this share of the CPU time. */
#define BUSY_MAIN_SHARE 0.9

static struct fault_span told = {.stage = FAULT_NO_STAGE};
static struct fault_size told_size[FAULT_MOST_STRUCTURES];
static uint32_t told_owns;
static uint32_t stages_measured;
static struct fault_moment span_began;

static void tell_name(struct fault_report report, const char* name) {
  memcpy(report.name, name, FAULT_NAME_SIZE);
  fault_send(report);
}

static void tell_features(void) {
  for (; told_owns < fault_names.owns; ++told_owns) {
    tell_name((struct fault_report){.news = FAULT_FEATURE, .index = told_owns},
              fault_names.own_name[told_owns]);
  }
}

/* The kernel reads a lost page of a file again; only these kinds cost the program its data. */
static uint64_t resident_bytes(void) {
  return 1024 * (fault_status_field("RssAnon:") + fault_status_field("RssShmem:"));
}

static void tell_names(struct fault_span* span) {
  for (uint32_t i = 0; i < fault_names.structures; ++i) {
    const struct fault_structure* structure = &fault_names.structure[i];
    span->named |= (uint64_t)(structure->bytes > 0) << i;
    span->paged |= (uint64_t)(structure->paged_bytes > 0) << i;
    struct fault_size* most = &told_size[i];
    if (structure->bytes <= most->bytes && structure->paged_bytes <= most->paged_bytes) continue;
    if (structure->bytes > most->bytes) most->bytes = structure->bytes;
    if (structure->paged_bytes > most->paged_bytes) most->paged_bytes = structure->paged_bytes;
    tell_name((struct fault_report){.news = FAULT_NAMED, .index = i, .size = *most},
              structure->name);
  }
  tell_features();
}

void fault_survey(uint64_t first_call) {
  if (span_began.seconds == 0) span_began = fault_now();
  struct fault_span span = {.call = first_call, .stage = fault_names.stage};
  tell_names(&span);
  const double length = fault_wall_seconds() - span_began.seconds;
  if (span.stage == told.stage && span.named == told.named && span.paged == told.paged &&
      (length < SHORTEST_SPAN_SECONDS || length < told.seconds * SPAN_SHARE_OF_RUN)) {
    return;
  }
  span.seconds = told.seconds + fault_seconds_since(&span_began);
  if ((stages_measured >> span.stage & 1) == 0) {
    stages_measured |= 1U << span.stage;
    span.threads = (uint32_t)fault_status_field("Threads:");
    span.resident_bytes = resident_bytes();
  }
  told = span;
  fault_send((struct fault_report){.news = FAULT_SPAN, .span = span});
  /* The time that this took is not the program's. */
  span_began = fault_now();
}

void fault_send_sample(void) {
  struct timespec main_thread;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &main_thread);
  const double main_seconds = (double)main_thread.tv_sec + (double)main_thread.tv_nsec * 1e-9;
  const bool others_work = main_seconds < BUSY_MAIN_SHARE * fault_now().cpu_seconds;
  tell_features();
  fault_send((struct fault_report){.news = FAULT_SPAN,
                                   .span = {.resident_bytes = resident_bytes(),
                                            .seconds = fault_program_seconds(),
                                            .threads = others_work ? 2 : 1}});
}

void fault_start_sampling(void) {
  const double seconds = fault_program_seconds();
  fault_send_sample();
  fault_set_program_seconds(seconds);
  fault_set_alarm(FAULT_CPU_TICKS, seconds * SPAN_SHARE_OF_RUN, fault_start_sampling);
}

void fault_survey_output(int file, const char* folder) {
  struct stat status;
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return;
  struct fault_report report = {.news = FAULT_OUTPUT, .path = ""};
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  const ssize_t length = readlink(link, report.path, sizeof report.path - 1);
  if (length > 0 && strncmp(report.path, folder, strlen(folder)) != 0) fault_send(report);
}
