/* What this process shares with others, as /proc tells it. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin/libueguard/fault_state.h"

/* The start of a line of /proc/self/maps: "START-END rwxp". */
struct mapping {
  uintptr_t bounds[2];
  uint32_t mode; /* its four letters, the first in the highest byte */
  int field;
};
#define MODE(letters) \
  ((uint32_t)(letters)[0] << 24 | (letters)[1] << 16 | (letters)[2] << 8 | (letters)[3])

static void take_character(struct mapping* mapping, char c) {
  if (c == ' ' || (c == '-' && mapping->field == 0)) {
    ++mapping->field;
  } else if (mapping->field < 2) {
    uintptr_t* bound = &mapping->bounds[mapping->field];
    *bound = *bound * 16 + (uintptr_t)(c <= '9' ? c - '0' : c - 'a' + 10);
  } else if (mapping->field == 2) {
    mapping->mode = mapping->mode << 8 | (unsigned char)c;
  }
}

/* 1 if a mapping of this mode touches the addresses from `low` to `high`, 0 if none does, and -1 if
 * there is no telling. It parses by hand because stdio is not safe in a signal handler. */
static int has_mapping(uintptr_t low, uintptr_t high, uint32_t mode) {
  const int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (maps < 0) return -1;
  struct mapping mapping = {0};
  bool found = false;
  char text[1024];
  ssize_t length = 0;
  while (!found && (length = read(maps, text, sizeof text)) > 0) {
    for (ssize_t i = 0; i < length; ++i) {
      take_character(&mapping, text[i]);
      if (text[i] != '\n') continue;
      found |= mapping.mode == mode && mapping.bounds[0] <= high && mapping.bounds[1] > low;
      mapping = (struct mapping){0};
    }
  }
  close(maps);
  return length < 0 ? -1 : found;
}

bool fault_is_private(const char* address) {
  return has_mapping((uintptr_t)address, (uintptr_t)address, MODE("rw-p")) == 1;
}

uint64_t fault_status_field(const char* key) {
  FILE* status = fopen("/proc/self/status", "re");
  if (status == NULL) return 0;
  uint64_t value = 0;
  for (char line[256]; fgets(line, sizeof line, status) != NULL;) {
    if (strncmp(line, key, strlen(key)) == 0) value = strtoull(line + strlen(key), NULL, 10);
  }
  fclose(status);
  return value;
}

/* The descriptors that a forked child must not share, as fault_may_fork() last found them. */
static int shared[256];
static size_t shared_count;

/* A child can read a file anew and discard its output. It cannot have a pipe or socket twice. */
static bool can_be_parted(int descriptor) {
  struct stat file;
  if (fstat(descriptor, &file) != 0) return false;
  if (S_ISCHR(file.st_mode) && file.st_rdev == makedev(1, 3)) return true; /* /dev/null */
  if (shared_count == sizeof shared / sizeof *shared) return false;
  shared[shared_count++] = descriptor;
  const int access = fcntl(descriptor, F_GETFL) & O_ACCMODE;
  return access == O_WRONLY || (access == O_RDONLY && S_ISREG(file.st_mode));
}

static bool can_part_descriptors(int own_descriptor) {
  DIR* folder = opendir("/proc/self/fd");
  if (folder == NULL) return false;
  shared_count = 0;
  bool can = true;
  for (const struct dirent* entry; can && (entry = readdir(folder)) != NULL;) {
    const int descriptor = (int)strtol(entry->d_name, NULL, 10);
    can = entry->d_name[0] == '.' || descriptor == own_descriptor || descriptor == dirfd(folder) ||
          can_be_parted(descriptor);
  }
  closedir(folder);
  return can;
}

bool fault_may_fork(int own_descriptor) {
  struct stat threads;
  siginfo_t child;
  /* A folder has a link for each folder in it, and two more. */
  return stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3 &&
         waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 && errno == ECHILD &&
         has_mapping(0, UINTPTR_MAX, MODE("rw-s")) == 0 && can_part_descriptors(own_descriptor);
}

void fault_part_descriptors(void) {
  for (size_t i = 0; i < shared_count; ++i) {
    const int access = fcntl(shared[i], F_GETFL) & O_ACCMODE;
    char path[32] = "/dev/null";
    if (access == O_RDONLY) snprintf(path, sizeof path, "/proc/self/fd/%d", shared[i]);
    const int copy = open(path, access);
    if (copy < 0) _exit(EXIT_FAILURE);
    lseek(copy, lseek(shared[i], 0, SEEK_CUR), SEEK_SET);
    dup3(copy, shared[i], fcntl(shared[i], F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
    close(copy);
  }
}
