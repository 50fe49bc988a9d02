#define _GNU_SOURCE
#include "plugin/libueguard/fault_fork.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/libueguard/fault_report.h"
#include "predictor/fault/process.h"

/* The descriptors that a forked child must not share, as fault_may_fork() last found them. */
static int shared[256];
static size_t shared_count;
static bool is_forked;

/* While a child runs, it has the run folder's name, which the program may have remembered. */
static char run_folder[PATH_MAX], parent_folder[PATH_MAX];

/* If the parent cannot go on, the campaign re-runs what is left. */
static void require(bool succeeded) {
  if (!succeeded) _exit(EXIT_FAILURE);
}

static void join(char path[PATH_MAX], const char* start, const char* separator, const char* end) {
  require(snprintf(path, PATH_MAX, "%s%s%s", start, separator, end) < PATH_MAX);
}

/* A child can read a file anew and discard its output. It cannot have a pipe or socket twice. */
static bool forbids_fork(const char* name, void* is_unmodified) {
  const int descriptor = (int)strtol(name, NULL, 10);
  struct stat file;
  if (descriptor == fault_report_descriptor() || fstat(descriptor, &file) != 0) return false;
  if (S_ISCHR(file.st_mode) && file.st_rdev == makedev(1, 3)) return false; /* /dev/null */
  if (shared_count == sizeof shared / sizeof *shared) return true;
  shared[shared_count++] = descriptor;
  const int access = fcntl(descriptor, F_GETFL) & O_ACCMODE;
  const bool is_input = access == O_RDONLY && (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode));
  return !*(bool*)is_unmodified && access != O_WRONLY && !is_input;
}

static bool is_shared_memory(const struct fault_mapping* mapping, void* unused) {
  (void)unused;
  return strncmp(mapping->mode, "rw-s", 4) == 0;
}

bool fault_may_fork(bool is_unmodified) {
  struct stat threads;
  siginfo_t child;
  shared_count = 0;
  /* A folder has a link for each folder in it, and two more. */
  return fault_in_main_thread() &&
         (is_unmodified || (stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3)) &&
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 && errno == ECHILD &&
         fault_each_mapping(is_shared_memory, NULL) == 0 &&
         fault_each_file("/proc/self/fd", forbids_fork, &is_unmodified) == 0;
}

static void copy_content(const char* path, int copy) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  require(file >= 0 && copy >= 0);
  for (ssize_t sent = 1; sent > 0;) require((sent = sendfile(copy, file, NULL, 1 << 30)) >= 0);
  close(file);
}

/* Copies `name`, in a folder that is `within` the parent's, into the run folder. */
static bool copy_entry(const char* name, void* within) {
  char inner[PATH_MAX], from[PATH_MAX], to[PATH_MAX];
  join(inner, within, "/", name);
  join(from, parent_folder, "", inner);
  join(to, run_folder, "", inner);
  struct stat file;
  require(lstat(from, &file) == 0);
  if (S_ISDIR(file.st_mode)) {
    require(mkdir(to, 0700) == 0 && fault_each_file(from, copy_entry, inner) == 0);
  } else if (S_ISLNK(file.st_mode)) {
    memset(inner, 0, sizeof inner);
    require(readlink(from, inner, sizeof inner - 1) > 0 && symlink(inner, to) == 0);
  } else if (S_ISREG(file.st_mode)) {
    const int copy = open(to, O_WRONLY | O_CREAT | O_CLOEXEC, file.st_mode & 0777);
    copy_content(from, copy);
    close(copy);
  }
  return false;
}

/* If a link in /proc leads into the parent's folder, gives the same place in the child's. */
static bool find_own_copy(const char* link, char copy[PATH_MAX]) {
  char path[PATH_MAX] = "";
  const size_t length = strlen(parent_folder);
  if (length == 0 || readlink(link, path, sizeof path - 1) < 0) return false;
  if (strncmp(path, parent_folder, length) != 0) return false;
  join(copy, run_folder, "", path + length);
  return access(copy, F_OK) == 0;
}

static int open_again(int descriptor, int flags, const struct stat* file) {
  char link[32], path[PATH_MAX];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (find_own_copy(link, path)) return open(path, flags);
  const bool is_file = S_ISREG(file->st_mode) || S_ISDIR(file->st_mode);
  if (!is_file || (flags & O_ACCMODE) == O_WRONLY) return open("/dev/null", flags & O_ACCMODE);
  if ((flags & O_ACCMODE) == O_RDONLY) return open(link, flags);
  const int copy = memfd_create("copy", 0);
  copy_content(link, copy);
  fcntl(copy, F_SETFL, flags);
  return copy;
}

static void part_from_parent(void) {
  char path[PATH_MAX];
  if (find_own_copy("/proc/self/cwd", path)) require(chdir(path) == 0);
  for (size_t i = 0; i < shared_count; ++i) {
    struct stat file;
    /* That of the listing itself is closed by now. */
    if (fstat(shared[i], &file) != 0) continue;
    const int flags = fcntl(shared[i], F_GETFL) & (O_ACCMODE | O_APPEND);
    const int copy = open_again(shared[i], flags, &file);
    require(copy >= 0);
    lseek(copy, lseek(shared[i], 0, SEEK_CUR), SEEK_SET);
    dup3(copy, shared[i], fcntl(shared[i], F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
    close(copy);
  }
}

static void lend_run_folder(const char* folder) {
  join(run_folder, folder, "/", FAULT_RUN_FOLDER);
  join(parent_folder, folder, "/", FAULT_PARENT_FOLDER);
  require(rename(run_folder, parent_folder) == 0 && mkdir(run_folder, 0700) == 0 &&
          fault_each_file(parent_folder, copy_entry, "") == 0);
}

static void take_back_run_folder(const char* folder, uint32_t index) {
  char number[16], trial_folder[PATH_MAX];
  snprintf(number, sizeof number, "%u", index);
  join(trial_folder, folder, "/" FAULT_TRIAL_PREFIX, number);
  require(rename(run_folder, trial_folder) == 0 && rename(parent_folder, run_folder) == 0);
}

/* glibc's fork() would wait for locks that the interrupted code may hold. This child also sends no
 * SIGCHLD, which the program is not expecting. */
bool fault_fork(uint32_t index, const char* folder) {
  if (folder != NULL) lend_run_folder(folder);
  const pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
  require(child >= 0);
  if (child == 0) {
    is_forked = true;
    fault_become_reporter();
    part_from_parent();
    fault_send((struct fault_report){.news = FAULT_FORKED, .index = index, .process = getpid()});
    return true;
  }
  struct fault_report ended = {.news = FAULT_ENDED, .index = index};
  while (waitpid(child, &ended.status, __WALL) < 0) require(errno == EINTR);
  if (folder != NULL) take_back_run_folder(folder, index);
  fault_send(ended);
  return false;
}

bool fault_is_forked(void) { return is_forked; }
