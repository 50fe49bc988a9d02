/* The kernel sends no signal when it meets a lost page in a read or a write: the call is cut short
 * or fails. A program that does not check would go on, and take a broken checkpoint for a whole
 * one. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "plugin/libueguard/fault_handler.h"
#include "plugin/libueguard/fault_poison.h"
#include "plugin/libueguard/fault_preload.h"
#include "plugin/libueguard/fault_trial.h"
#include "predictor/fault/process.h"

REPLACES(read)
REPLACES(pread)
REPLACES(pread64)
REPLACES(write)
REPLACES(pwrite)
REPLACES(pwrite64)
REPLACES(writev)
REPLACES(fread)
REPLACES(fwrite)
REPLACES(fflush)
REPLACES(fclose)

/* With no buffer, a lost page anywhere counts. */
static void recover_if_lost(const char* buffer, size_t size) {
  /* The search reads files too. */
  static _Thread_local __attribute__((tls_model("initial-exec"))) bool is_searching;
  if (is_searching) return;
  const int saved_errno = errno;
  is_searching = true;
  const bool is_lost = fault_holds_lost_page(
      (uintptr_t)buffer, buffer != NULL ? (uintptr_t)buffer + size : UINTPTR_MAX);
  is_searching = false;
  if (is_lost) fault_recover_from_system_call(buffer);
  errno = saved_errno;
}

/* A read that meets a lost page stops exactly at its start. */
static ssize_t check_read(const char* buffer, size_t size, ssize_t done) {
  if (done < 0 && errno == EFAULT) recover_if_lost(buffer, size);
  if (done > 0 && (size_t)done < size && fault_page_of(buffer + done) == buffer + done) {
    recover_if_lost(buffer + done, 1);
  }
  return done;
}

/* Short writes to pipes and sockets are common, and the next one fails if a page is lost. */
static ssize_t check_write(int file, const char* buffer, size_t size, ssize_t done) {
  struct stat status;
  if (done < 0 ? errno == EFAULT
               : (size_t)done < size && fstat(file, &status) == 0 && S_ISREG(status.st_mode)) {
    recover_if_lost(buffer, size);
  }
  return done;
}

ssize_t read(int file, void* buffer, size_t size) {
  fault_touch_buffer(buffer, size);
  return check_read(buffer, size, REAL(read)(file, buffer, size));
}

ssize_t pread(int file, void* buffer, size_t size, off_t offset) {
  fault_touch_buffer(buffer, size);
  return check_read(buffer, size, REAL(pread)(file, buffer, size, offset));
}

ssize_t pread64(int file, void* buffer, size_t size, off64_t offset) {
  fault_touch_buffer(buffer, size);
  return check_read(buffer, size, REAL(pread64)(file, buffer, size, offset));
}

ssize_t write(int file, const void* buffer, size_t size) {
  fault_touch_buffer((void*)buffer, size);
  return check_write(file, buffer, size, REAL(write)(file, buffer, size));
}

ssize_t pwrite(int file, const void* buffer, size_t size, off_t offset) {
  fault_touch_buffer((void*)buffer, size);
  return check_write(file, buffer, size, REAL(pwrite)(file, buffer, size, offset));
}

ssize_t pwrite64(int file, const void* buffer, size_t size, off64_t offset) {
  fault_touch_buffer((void*)buffer, size);
  return check_write(file, buffer, size, REAL(pwrite64)(file, buffer, size, offset));
}

ssize_t writev(int file, const struct iovec* parts, int count) {
  size_t size = 0;
  for (int i = 0; i < count; ++i) {
    fault_touch_buffer(parts[i].iov_base, parts[i].iov_len);
    size += parts[i].iov_len;
  }
  return check_write(file, NULL, size, REAL(writev)(file, parts, count));
}

/* Streams call the kernel directly, and give it the program's own memory if that is large. */
size_t fread(void* buffer, size_t size, size_t count, FILE* stream) {
  if (size * count >= BUFSIZ / 2) fault_touch_buffer(buffer, size * count);
  const size_t done = REAL(fread)(buffer, size, count, stream);
  if (done < count && errno == EFAULT) recover_if_lost(NULL, 0);
  return done;
}

size_t fwrite(const void* buffer, size_t size, size_t count, FILE* stream) {
  if (size * count >= BUFSIZ / 2) fault_touch_buffer((void*)buffer, size * count);
  const size_t done = REAL(fwrite)(buffer, size, count, stream);
  if (done < count && errno == EFAULT) recover_if_lost(NULL, 0);
  return done;
}

int fflush(FILE* stream) {
  const int status = REAL(fflush)(stream);
  if (status != 0 && errno == EFAULT) recover_if_lost(NULL, 0);
  return status;
}

int fclose(FILE* stream) {
  fault_on_close(stream->_fileno);
  /* Beforehand, since it frees the stream's buffer. */
  if (ferror(stream)) recover_if_lost(NULL, 0);
  const int status = REAL(fclose)(stream);
  if (status != 0 && errno == EFAULT) recover_if_lost(NULL, 0);
  return status;
}
