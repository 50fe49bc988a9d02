#define _GNU_SOURCE
#include "plugin/libueguard/fault_strike.h"

#include <string.h>
#include <sys/mman.h>

#include "plugin/libueguard/fault_modules.h"
#include "plugin/libueguard/fault_poison.h"
#include "plugin/libueguard/fault_report.h"
#include "plugin/libueguard/fault_site.h"
#include "predictor/fault/process.h"

/* Smaller static data may be the C library's, or this library's. */
#define SMALLEST_PLAIN_STATIC_DATA (1 << 20)

/* The two flipped bits, and the values that they were given. */
static struct flip {
  unsigned char* address;
  unsigned char mask;
  unsigned char value;
} flips[2];
/* Where the named structure lay then. */
static const char* struck_structure;

/* The largest of 8, 4, 2 and 1 bytes that an element is made of. */
static size_t word_size(const struct fault_structure* structure) {
  size_t size = 8;
  while (structure->element_size % size != 0) size /= 2;
  return size;
}

static uint32_t element_at(const struct fault_structure* structure, size_t offset) {
  const size_t index = offset / structure->element_size;
  const size_t length = structure->row_length;
  if (length > 0) return index / length == index % length ? FAULT_DIAGONAL : FAULT_OFF_DIAGONAL;
  const size_t word = word_size(structure);
  if (word == structure->element_size) return FAULT_VECTOR;
  return FAULT_FIELD + (uint32_t)(offset % structure->element_size / word);
}

/* Two bits in the order's quarter of a word. */
static uint64_t choose_bits(const struct fault_order* order, size_t word) {
  const size_t choices = 8 * word / FAULT_BIT_BUCKETS;
  const size_t first = order->bits_draw % choices;
  const size_t second = (first + 1 + order->bits_draw / choices % (choices - 1)) % choices;
  return (1ULL << first | 1ULL << second) << order->bits * choices;
}

/* Where the handler would not ask the model, nothing is struck, and the trial does not count. */
bool fault_aim_at_structure(const struct fault_order* order, struct fault_target* target) {
  const struct fault_structure* structure = &fault_names.structure[order->structure];
  if (structure->bytes == 0) return false;
  if (order->kind == FAULT_PAGE_LOSS) {
    const size_t pages = structure->paged_bytes / fault_page_size();
    if (pages == 0 || fault_names.stage == FAULT_NO_STAGE || fault_names.edits % 2 != 0) {
      return false;
    }
    target->address = structure->first_page + order->spot_draw % pages * fault_page_size();
    target->site = fault_site_in(structure, target->address);
    return true;
  }
  const size_t word = target->word_size = word_size(structure);
  const size_t offset = order->spot_draw % (structure->bytes / word) * word;
  target->address = structure->address + offset;
  struck_structure = structure->address;
  target->site = fault_site_in(structure, target->address);
  target->site.signature.bits = order->bits;
  target->site.signature.element = element_at(structure, offset);
  return true;
}

/* The campaign's tables and its signal stack, which would flatter a small program's figures. */
static bool is_campaigns_own(const char* page) {
  struct fault_module library;
  stack_t stack;
  return (fault_find_module(flips, &library) && page >= fault_page_of(library.start) &&
          page < library.start + library.bytes) ||
         (sigaltstack(NULL, &stack) == 0 && page >= (char*)stack.ss_sp &&
          page < (char*)stack.ss_sp + stack.ss_size);
}

bool fault_aim_at_random(const struct fault_order* order, struct fault_target* target) {
  uint64_t seed = order->spot_draw;
  char* page = fault_draw_page(&seed);
  while (page != NULL && is_campaigns_own(page)) page = fault_draw_page(&seed);
  if (page == NULL) return false;
  target->address = page;
  if (order->kind == FAULT_PAGE_LOSS) {
    target->site = fault_site_at(page, fault_page_size());
    return true;
  }
  const size_t word = target->word_size = sizeof(uint64_t);
  target->address += order->spot_draw % (fault_page_size() / word) * word;
  target->site = fault_site_at(target->address, word);
  target->site.signature.bits = order->bits;
  target->site.signature.flipped = choose_bits(order, word);
  /* Another trial may have poisoned the page. */
  const bool is_poisoned = fault_is_poisoned(page);
  if (is_poisoned) mprotect(page, fault_page_size(), PROT_READ);
  fault_peek(target->address, &target->site.signature.word, word);
  if (is_poisoned) mprotect(page, fault_page_size(), PROT_NONE);
  return true;
}

static bool is_plain_byte(const char* address) {
  const struct fault_site site = fault_site_at(address, 1);
  /* A stream's buffer is one page long. */
  return site.signature.bytes > (site.is_static ? SMALLEST_PLAIN_STATIC_DATA : fault_page_size());
}

bool fault_is_in_plain_data(const struct fault_target* target) {
  const char* page = fault_page_of(target->address);
  return is_plain_byte(page) && is_plain_byte(page + fault_page_size() - 1);
}

void fault_flip_bits(const struct fault_order* order, const struct fault_target* target) {
  const size_t word = target->word_size;
  uint64_t bits = choose_bits(order, word);
  for (int i = 0; i < 2; ++i, bits &= bits - 1) {
    const size_t bit = (size_t)__builtin_ctzll(bits);
    const size_t byte = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? bit / 8 : word - 1 - bit / 8;
    unsigned char* address = (unsigned char*)target->address + byte;
    const unsigned char mask = 1U << bit % 8;
    *address ^= mask;
    flips[i] = (struct flip){address, mask, *address & mask};
  }
}

void fault_keep_stuck_in(const struct fault_structure* structure) {
  for (int i = 0; i < 2; ++i) {
    const size_t offset = (size_t)((char*)flips[i].address - struck_structure);
    if (flips[i].address == NULL || offset >= structure->bytes) continue;
    unsigned char* byte = (unsigned char*)structure->address + offset;
    *byte = (*byte & ~flips[i].mask) | flips[i].value;
  }
}

/* The memory may have been unmapped since. */
void fault_keep_stuck(void) {
  for (int i = 0; i < 2; ++i) {
    unsigned char byte = 0;
    if (fault_peek(flips[i].address, &byte, 1) && (byte & flips[i].mask) != flips[i].value) {
      fault_poke(flips[i].address, byte ^ flips[i].mask);
    }
  }
}

void fault_report_word_touch(uint32_t index, const struct fault_target* target,
                             const struct fault_touch* touch) {
  const struct fault_signature* struck = &target->site.signature;
  struct fault_report report = {.news = FAULT_TOUCHED, .index = index};
  report.site = fault_site_at(target->address, target->word_size);
  report.site.signature.bits = struck->bits;
  report.site.signature.word = struck->word;
  report.site.signature.flipped = struck->flipped;
  if (touch != NULL) {
    fault_add_touch(&report.site, touch);
  } else {
    strcpy(report.site.instruction, FAULT_UNWATCHED);
  }
  fault_send(report);
}

void fault_report_touch(uint32_t index, const char* page, const struct fault_touch* touch) {
  struct fault_report report = {.news = FAULT_TOUCHED, .index = index};
  report.site = fault_site_at(page, fault_page_size());
  fault_add_touch(&report.site, touch);
  report.site.is_irreplaceable = fault_why_irreplaceable(&report.site, page) != NULL;
  fault_send(report);
}
