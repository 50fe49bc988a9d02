/* Shows a campaign which files a run with no fault writes. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "plugin/libueguard/fault_preload.h"
#include "plugin/libueguard/fault_trial.h"

REPLACES(close)
REPLACES(rename)
REPLACES(renameat)
REPLACES(renameat2)

int close(int file) {
  fault_on_close(file);
  return REAL(close)(file);
}

static int after_rename(int status, int folder, const char* name) {
  if (status == 0) fault_on_rename(folder, name);
  return status;
}

int rename(const char* from, const char* to) {
  return after_rename(REAL(rename)(from, to), AT_FDCWD, to);
}

int renameat(int from_folder, const char* from, int to_folder, const char* to) {
  return after_rename(REAL(renameat)(from_folder, from, to_folder, to), to_folder, to);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  return after_rename(REAL(renameat2)(from_folder, from, to_folder, to, flags), to_folder, to);
}
