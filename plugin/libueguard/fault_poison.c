#include "plugin/libueguard/fault_poison.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "predictor/fault/process.h"
#include "predictor/fault/protocol.h"

static struct poisoned_page {
  char* page;
  uint32_t tag;
  atomic_bool is_waiting;
} poisoned[FAULT_MOST_POISONED];
static atomic_uint poisoned_count;
static fault_on_touch* take_touch;

static void cure(char* page) { mprotect(page, fault_page_size(), PROT_READ | PROT_WRITE); }

/* The program may have unmapped a poisoned page, and have mapped another there since. */
static bool is_still_poisoned(struct poisoned_page* entry) {
  if (entry->is_waiting && fault_is_readable(entry->page)) entry->is_waiting = false;
  return entry->is_waiting;
}

bool fault_is_poisoned(const char* page) {
  bool found = false;
  for (unsigned i = 0; i < poisoned_count; ++i) {
    found |= poisoned[i].page == page && is_still_poisoned(&poisoned[i]);
  }
  return found;
}

/* Returns whether the access can be tried again. */
static bool touch_page(const struct fault_touch* touch, void* context) {
  char* page = fault_page_of(touch->address);
  if (fault_is_poisoned(page)) cure(page);
  bool was_poisoned = false;
  for (unsigned i = 0; i < poisoned_count; ++i) {
    if (poisoned[i].page != page) continue;
    was_poisoned = true;
    if (atomic_exchange(&poisoned[i].is_waiting, false)) {
      take_touch(poisoned[i].tag, page, touch, context);
    }
  }
  return was_poisoned && fault_is_readable(page);
}

static void on_segmentation_fault(int number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const struct fault_touch touch = fault_touch_of(info, context);
  const bool handled = info->si_code == SEGV_ACCERR && touch_page(&touch, context);
  errno = saved_errno;
  if (!handled) fault_hand_on(number, info, context);
}

void fault_prepare_poison(void) { fault_take_signal(SIGSEGV, on_segmentation_fault); }

bool fault_poison(char* page, uint32_t tag, fault_on_touch* on_touch) {
  if (poisoned_count == FAULT_MOST_POISONED) return false;
  if (fault_program_action(SIGSEGV) == NULL) fault_prepare_poison();
  take_touch = on_touch;
  /* It forgets any earlier page that was at this address. */
  fault_is_poisoned(page);
  poisoned[poisoned_count] = (struct poisoned_page){page, tag, true};
  ++poisoned_count;
  return mprotect(page, fault_page_size(), PROT_NONE) == 0;
}

void fault_touch_buffer(void* buffer, size_t size) {
  for (unsigned i = 0; i < poisoned_count; ++i) {
    char* page = poisoned[i].page;
    if (!poisoned[i].is_waiting || page < fault_page_of(buffer)) continue;
    if (page >= (const char*)buffer + size) continue;
    sigset_t all, before;
    sigfillset(&all);
    fault_set_mask(SIG_SETMASK, &all, &before);
    touch_page(&(struct fault_touch){.address = page}, NULL);
    fault_set_mask(SIG_SETMASK, &before, NULL);
  }
}

void fault_clear_poison(void) {
  for (unsigned i = 0; i < poisoned_count; ++i) {
    if (is_still_poisoned(&poisoned[i])) cure(poisoned[i].page);
  }
  poisoned_count = 0;
}
