/* The three faults that a trial can suffer. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "plugin/libueguard/fault_state.h"

/* It takes about as long to deliver a signal. */
#define SHORTEST_ALARM_SECONDS 10e-6

static const struct fault_order* fault;
static timer_t page_alarm;
static struct fault_moment armed;

/* The two flipped bits, and the values that they were given. */
static struct flip {
  size_t offset;
  unsigned char mask;
  unsigned char value;
} flips[2];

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

static void flip_bits(const struct fault_structure* structure) {
  const size_t word = word_size(structure);
  const size_t offset = fault->spot_draw % (structure->bytes / word) * word;
  const size_t choices = 8 * word / FAULT_BIT_BUCKETS;
  const size_t first = fault->bits_draw % choices;
  const size_t second = (first + 1 + fault->bits_draw / choices % (choices - 1)) % choices;
  struct fault_report struck = {.news = FAULT_STRUCK,
                                .signature = fault_sign(structure, structure->address + offset)};
  struck.signature.bits = fault->bits;
  struck.signature.element = element_at(structure, offset);
  fault_send(&struck);
  for (int i = 0; i < 2; ++i) {
    const size_t bit = fault->bits * choices + (i == 0 ? first : second);
    const size_t byte = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? bit / 8 : word - 1 - bit / 8;
    unsigned char* target = (unsigned char*)structure->address + offset + byte;
    const unsigned char mask = 1U << bit % 8;
    *target ^= mask;
    flips[i] = (struct flip){offset + byte, mask, *target & mask};
  }
}

void fault_keep_stuck(void) {
  const struct fault_structure* structure = &fault_state.structure[fault->structure];
  for (int i = 0; i < 2; ++i) {
    if (flips[i].offset >= structure->bytes) continue;
    unsigned char* target = (unsigned char*)structure->address + flips[i].offset;
    *target = (*target & ~flips[i].mask) | flips[i].value;
  }
}

/* Where the handler would not ask the model, nothing is struck, and the trial does not count. */
static void lose_page(void) {
  const struct fault_structure* structure = &fault_state.structure[fault->structure];
  const size_t pages = structure->paged_bytes / fault_state.page_size;
  if (pages == 0 || fault_state.stage == FAULT_NO_STAGE || fault_state.edits % 2 != 0) return;
  char* page = structure->first_page + fault->spot_draw % pages * fault_state.page_size;
  fault_send(
      &(struct fault_report){.news = FAULT_STRUCK, .signature = fault_sign(structure, page)});
  memset(page, 0, fault_state.page_size);
}

static void on_alarm(int signal_number) {
  const int saved_errno = errno;
  const double left = fault->delay - fault_seconds_since(&armed);
  if (left > SHORTEST_ALARM_SECONDS) {
    fault_set_alarm(page_alarm, left);
  } else {
    signal(signal_number, SIG_DFL);
    lose_page();
  }
  errno = saved_errno;
}

/* A real fault waits for no call, and an array that is idle at each may be vital in between. */
static void lose_page_later(void) {
  sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
  page_alarm = fault_new_alarm(CLOCK_MONOTONIC, SIGBUS);
  armed = fault_now();
  fault_set_alarm(page_alarm, fault->delay);
}

void fault_strike(const struct fault_order* order) {
  fault = order;
  const struct fault_structure* structure = &fault_state.structure[order->structure];
  if (order->kind == FAULT_NONE || structure->bytes == 0) return;
  if (order->kind != FAULT_PAGE_LOSS) {
    flip_bits(structure);
  } else if (order->delay == 0) {
    lose_page();
  } else {
    lose_page_later();
  }
}
