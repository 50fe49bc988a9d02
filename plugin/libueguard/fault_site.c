#include "plugin/libueguard/fault_site.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "plugin/libueguard/fault_blocks.h"
#include "plugin/libueguard/fault_clock.h"
#include "plugin/libueguard/fault_modules.h"
#include "predictor/fault/process.h"

enum { SMALLEST_ARENA = 1 << 20, CHUNK = 4096 };

static bool is_unmodified;
static struct fault_arena arena;

void fault_name_unmodified(const struct fault_arena* layout) {
  is_unmodified = true;
  arena = *layout;
}

static void place_in(struct fault_site* site, const char* start, size_t bytes,
                     const char* address) {
  const char* page = fault_page_of(address);
  struct fault_signature* signature = &site->signature;
  signature->offset = page > start ? (size_t)(page - start) : 0;
  signature->bytes = bytes;
  signature->place = bytes > 0 ? (uint32_t)(signature->offset * FAULT_PLACES / bytes) : 0;
}

static struct fault_site other_memory(void) {
  struct fault_site site = {.structure = FAULT_OTHER_MEMORY};
  site.signature.stage = fault_names.stage;
  site.signature.owns = fault_names.owns;
  site.signature.seconds = (float)fault_program_seconds();
  memcpy(site.signature.own, fault_names.own, sizeof fault_names.own);
  return site;
}

struct fault_site fault_site_in(const struct fault_structure* structure, const char* address) {
  struct fault_site site = other_memory();
  memcpy(site.structure, structure->name, FAULT_NAME_SIZE);
  place_in(&site, structure->address, structure->bytes, address);
  return site;
}

/* How many named structures the memory overlaps, and the last of them. */
static int count_named(const char* start, size_t size, const struct fault_structure** last) {
  int count = 0;
  for (uint32_t i = 0; i < fault_names.structures; ++i) {
    const struct fault_structure* other = &fault_names.structure[i];
    if (other->bytes == 0 || other->address >= start + size) continue;
    if (other->address + other->bytes <= start) continue;
    *last = other;
    ++count;
  }
  return count;
}

struct arena_block {
  char name[FAULT_NAME_SIZE];
  const char* data;
  const char* end;
};

/* `copy` holds the bytes at `address`. A header is known by its pointer to just after itself. */
static bool read_header(const char* copy, const char* address, struct arena_block* block) {
  size_t bytes = 0;
  memcpy(&block->data, copy + arena.data_at, sizeof block->data);
  if ((uintptr_t)block->data - (uintptr_t)address - 1 >= FAULT_LARGEST_HEADER) return false;
  memcpy(&bytes, copy + arena.size_at, sizeof bytes);
  size_t length = 0;
  const char* name = copy + arena.name_at;
  while (length < FAULT_NAME_SIZE - 1 && name[length] >= ' ' && name[length] <= '~') ++length;
  while (length > 0 && name[length - 1] == ' ') --length;
  if (length == 0 || bytes < (size_t)(block->data - address) || bytes >> 48 != 0) return false;
  memset(block->name, 0, sizeof block->name);
  memcpy(block->name, name, length);
  block->end = address + bytes;
  return true;
}

/* The last header from `first` to just before `end`. It reads copies, since pages may be lost. */
static bool find_header(const char* first, const char* end, struct arena_block* block) {
  char copy[CHUNK + FAULT_LARGEST_HEADER + FAULT_NAME_SIZE];
  end -= (uintptr_t)end % sizeof(void*);
  while (end > first) {
    const char* chunk = end - 1 - (uintptr_t)(end - 1) % CHUNK;
    if (!fault_peek(chunk, copy, sizeof copy)) {
      memset(copy, 0, sizeof copy);
      fault_peek(chunk, copy, CHUNK);
    }
    while (end > chunk && end > first) {
      end -= sizeof(void*);
      if (read_header(copy + (end - chunk), end, block)) return true;
    }
  }
  return false;
}

/* Returns false for memory that lies between an arena's blocks, or in an ordinary allocation. */
static bool name_arena_block(struct fault_site* site, const struct fault_block* allocation,
                             const char* address, size_t size) {
  struct arena_block block;
  if (arena.data_at == arena.size_at || allocation->bytes < SMALLEST_ARENA ||
      !find_header(allocation->start, allocation->start + CHUNK, &block) ||
      !find_header(allocation->start, address + size, &block) || block.end <= address) {
    return false;
  }
  if (block.data <= address && address + size <= block.end) {
    memcpy(site->structure, block.name, FAULT_NAME_SIZE);
    place_in(site, block.data, (size_t)(block.end - block.data), address);
  }
  return true;
}

static void name_allocation(struct fault_site* site, const struct fault_block* block,
                            const char* address, size_t size) {
  struct fault_module module;
  if (address + size > block->start + block->bytes) return;
  if (name_arena_block(site, block, address, size)) return;
  /* A return address is that of the instruction after the call. */
  if (!fault_find_module(block->site - 1, &module)) return;
  fault_name_address(&module, block->site - 1, site->structure);
  place_in(site, block->start, block->bytes, address);
  snprintf(site->module, sizeof site->module, "%s", module.path);
  if (module.path[0] != '\0') return;
  if (readlink("/proc/self/exe", site->module, sizeof site->module - 1) < 0) site->module[0] = '\0';
}

static void name_static_data(struct fault_site* site, const char* address, size_t size) {
  struct fault_module module;
  if (!fault_find_module(address, &module) || !module.is_writable) return;
  if (address + size > module.start + module.bytes) return;
  fault_name_address(&module, address, site->structure);
  place_in(site, module.start, module.bytes, address);
  site->is_static = true;
}

struct fault_site fault_site_at(const char* address, size_t size) {
  const struct fault_structure* named = NULL;
  const int count = count_named(address, size, &named);
  if (count == 1 && address >= named->first_page &&
      address + size <= named->first_page + named->paged_bytes) {
    return fault_site_in(named, address);
  }
  struct fault_site site = other_memory();
  if (count > 0 || !is_unmodified) return site;
  struct fault_block block;
  if (fault_find_block(address, &block)) {
    name_allocation(&site, &block, address, size);
  } else {
    name_static_data(&site, address, size);
  }
  return site;
}

void fault_add_touch(struct fault_site* site, const struct fault_touch* touch) {
  struct fault_module module;
  site->signature.wrote = touch->wrote;
  site->signature.first_byte = (uint32_t)(touch->address - fault_page_of(touch->address));
  if (fault_find_module(touch->instruction, &module)) {
    fault_name_address(&module, touch->instruction, site->instruction);
  }
}

const char* fault_why_irreplaceable(const struct fault_site* site, const char* page) {
  if (strcmp(site->structure, FAULT_OTHER_MEMORY) == 0) {
    return is_unmodified ? "no allocation has the page to itself"
                         : "no named structure has the page to itself";
  }
  if (!fault_is_private(page)) return "the page is shared or read-only";
  return fault_may_be_pinned("/proc/self") ? "a device may have pinned the page" : NULL;
}
