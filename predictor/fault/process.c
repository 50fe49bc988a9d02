#define _GNU_SOURCE
#include "predictor/fault/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

/* The bits of an entry of /proc/self/pagemap. A lost page counts as swapped. */
#define PAGE_PRESENT (1ULL << 63)
#define PAGE_SWAPPED (1ULL << 62)
#define PAGE_OF_FILE_OR_SHARED (1ULL << 61)
#define PAGE_EXCLUSIVE (1ULL << 56)

void fault_say(const char* format, ...) {
  char line[640];
  char* text = stpcpy(line, "libueguard: ");
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof line - (size_t)(text - line), format, values);
  va_end(values);
  const size_t length = strlen(line);
  line[length] = '\n';
  while (write(STDERR_FILENO, line, length + 1) < 0 && errno == EINTR) continue;
}

size_t fault_page_size(void) { return (size_t)getpagesize(); }

char* fault_page_of(const void* address) {
  return (char*)address - (uintptr_t)address % fault_page_size();
}

bool fault_in_main_thread(void) { return syscall(SYS_gettid) == getpid(); }

/* It gives the start of each line, and returns as fault_each_mapping() does. */
static int each_line(const char* path, bool (*visit)(char* line, void*), void* context) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  char text[2048], line[160];
  size_t used = 0;
  bool found = false;
  ssize_t length = 0;
  while (!found && (length = read(file, text, sizeof text)) > 0) {
    for (ssize_t i = 0; !found && i < length; ++i) {
      if (text[i] != '\n') {
        if (used < sizeof line - 1) line[used++] = text[i];
        continue;
      }
      line[used] = '\0';
      used = 0;
      found = visit(line, context);
    }
  }
  close(file);
  return length < 0 ? -1 : found;
}

struct field {
  const char* key;
  uint64_t value;
};

static bool take_field(char* line, void* context) {
  struct field* field = context;
  if (strncmp(line, field->key, strlen(field->key)) != 0) return false;
  field->value = strtoull(line + strlen(field->key), NULL, 10);
  return true;
}

static uint64_t read_field(const char* path, const char* key) {
  struct field field = {key, 0};
  each_line(path, take_field, &field);
  return field.value;
}

uint64_t fault_status_field(const char* key) { return read_field("/proc/self/status", key); }

struct mapping_visitor {
  bool (*visit)(const struct fault_mapping*, void*);
  void* context;
};

static bool take_mapping(char* line, void* context) {
  const struct mapping_visitor* visitor = context;
  struct fault_mapping mapping;
  mapping.start = (char*)strtoul(line, &line, 16);   /* NOLINT(performance-no-int-to-ptr) */
  mapping.end = (char*)strtoul(line + 1, &line, 16); /* NOLINT(performance-no-int-to-ptr) */
  mapping.mode = line + 1;
  mapping.path = line + strcspn(line, "/[");
  return visitor->visit(&mapping, visitor->context);
}

int fault_each_mapping(bool (*visit)(const struct fault_mapping*, void*), void* context) {
  return each_line("/proc/self/maps", take_mapping, &(struct mapping_visitor){visit, context});
}

int fault_each_file(const char* folder, bool (*visit)(const char* name, void*), void* context) {
  const int listing = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (listing < 0) return -1;
  _Alignas(struct dirent64) char entries[1024];
  bool found = false;
  long length = 0;
  while (!found && (length = syscall(SYS_getdents64, listing, entries, sizeof entries)) > 0) {
    for (long at = 0; !found && at < length; at += ((struct dirent64*)(entries + at))->d_reclen) {
      const char* name = entries + at + offsetof(struct dirent64, d_name);
      found = strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && visit(name, context);
    }
  }
  close(listing);
  return length < 0 ? -1 : found;
}

static bool is_private_memory(const struct fault_mapping* mapping) {
  return strncmp(mapping->mode, "rw-p", 4) == 0;
}

static bool holds_privately(const struct fault_mapping* mapping, void* address) {
  return mapping->start <= (char*)address && (char*)address < mapping->end &&
         is_private_memory(mapping);
}

bool fault_is_private(const char* address) {
  return fault_each_mapping(holds_privately, (void*)address) == 1;
}

bool fault_peek(const void* address, void* copy, size_t size) {
  const struct iovec to = {copy, size}, from = {(void*)address, size};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

bool fault_poke(void* address, unsigned char value) {
  const struct iovec from = {&value, 1}, to = {address, 1};
  return process_vm_writev(getpid(), &from, 1, &to, 1, 0) == 1;
}

bool fault_is_readable(const void* address) {
  char byte = 0;
  return fault_peek(address, &byte, 1);
}

/* Any character device but /dev/null and its like, and the terminals. */
static bool is_open_device(const char* descriptor, void* folder) {
  char path[64];
  snprintf(path, sizeof path, "%s/%s", (const char*)folder, descriptor);
  struct stat file;
  if (stat(path, &file) != 0 || !S_ISCHR(file.st_mode)) return false;
  const unsigned kind = major(file.st_rdev);
  return kind != 1 && kind != 4 && kind != 5 && (kind < 136 || kind > 143);
}

/* Not every driver counts what it pins, NVIDIA's for one, so having its device open is enough. */
bool fault_may_be_pinned(const char* process) {
  char status[48], descriptors[48];
  snprintf(status, sizeof status, "%s/status", process);
  snprintf(descriptors, sizeof descriptors, "%s/fd", process);
  return read_field(status, "VmPin:") > 0 || read_field(status, "VmLck:") > 0 ||
         fault_each_file(descriptors, is_open_device, descriptors) != 0;
}

static ssize_t read_pagemap(int pagemap, const char* page, uint64_t* entries, size_t count) {
  const off_t place = (off_t)((uintptr_t)page / fault_page_size() * sizeof *entries);
  return pread(pagemap, entries, count * sizeof *entries, place) / (ssize_t)sizeof *entries;
}

struct search {
  int pagemap;
  uintptr_t low, high;
};

static bool has_lost_page(const struct fault_mapping* mapping, void* context) {
  const struct search* search = context;
  if (!is_private_memory(mapping)) return false;
  const char* page = mapping->start;
  if ((uintptr_t)page < search->low) page = fault_page_of(page + (search->low - (uintptr_t)page));
  uint64_t entries[256];
  for (ssize_t i = 0, count = 0; page < mapping->end && (uintptr_t)page < search->high;
       ++i, page += fault_page_size()) {
    if (i == count) {
      i = 0;
      count = read_pagemap(search->pagemap, page, entries, sizeof entries / sizeof *entries);
      if (count <= 0) return false;
    }
    if ((entries[i] & PAGE_SWAPPED) != 0 && !fault_is_readable(page)) return true;
  }
  return false;
}

bool fault_holds_lost_page(uintptr_t low, uintptr_t high) {
  if (read_field("/proc/meminfo", "HardwareCorrupted:") == 0) return false;
  struct search search = {open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC), low, high};
  if (search.pagemap < 0) return false;
  const bool found = fault_each_mapping(has_lost_page, &search) == 1;
  close(search.pagemap);
  return found;
}

/* The mappings that may hold anonymous memory, laid end to end. */
struct lottery {
  struct {
    char* start;
    size_t pages_before;
    bool is_shared;
  } mapping[2048];
  size_t count;
  size_t pages;
};

static bool enter_mapping(const struct fault_mapping* mapping, void* context) {
  struct lottery* lottery = context;
  if (mapping->mode[2] == 'x' && mapping->mode[1] != 'w') return false;
  lottery->mapping[lottery->count].start = mapping->start;
  lottery->mapping[lottery->count].pages_before = lottery->pages;
  lottery->mapping[lottery->count].is_shared = strncmp(mapping->mode, "rw-s", 4) == 0;
  lottery->pages += (size_t)(mapping->end - mapping->start) / fault_page_size();
  return ++lottery->count == sizeof lottery->mapping / sizeof *lottery->mapping;
}

/* Pages of the address space are drawn until one is resident. */
char* fault_draw_page(uint64_t* seed) {
  struct lottery lottery;
  lottery.count = lottery.pages = 0;
  if (fault_each_mapping(enter_mapping, &lottery) != 0) return NULL;
  const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (pagemap < 0) return NULL;
  char* found = NULL;
  for (int tries = 0; found == NULL && tries < 1000000; ++tries) {
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    const size_t number = (size_t)((__uint128_t)*seed * lottery.pages >> 64);
    size_t i = lottery.count - 1;
    while (lottery.mapping[i].pages_before > number) --i;
    char* page = lottery.mapping[i].start;
    page += (number - lottery.mapping[i].pages_before) * fault_page_size();
    uint64_t entry = 0;
    if (read_pagemap(pagemap, page, &entry, 1) != 1 || (entry & PAGE_PRESENT) == 0) continue;
    /* A page that was only ever read is the kernel's one page of zeros, and not exclusive. */
    const bool is_own = (entry & (PAGE_OF_FILE_OR_SHARED | PAGE_EXCLUSIVE)) == PAGE_EXCLUSIVE;
    if (is_own || lottery.mapping[i].is_shared) found = page;
  }
  close(pagemap);
  return found;
}
