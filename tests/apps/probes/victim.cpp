// victim MODEL WORD...: has the structures of subject.c, and sends itself the signal of a memory
// fault, in "idle" unless the words say otherwise. No page is really poisoned.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string_view>
#include <thread>

#include "plugin/libueguard/ueguard_fault.h"

namespace {

constexpr std::size_t kInts = 1024, kBytes = 4 * kInts;
char **first_word, **last_word;

bool said(std::string_view word) { return std::find(first_word, last_word, word) != last_word; }

int recover(const ueguard_fault* fault, void* context) {
  std::printf("%s %s\n", static_cast<const char*>(context),
              fault->structure != nullptr ? fault->structure : "unknown memory");
  std::fflush(stdout);
  if (said("mend") && fault->structure != nullptr) std::memset(fault->address, 9, fault->size);
  if (!said("mend") && !said("return")) _exit(42);
  return said("mend") ? 1 : 0;
}

void send_fault(char* address) {
  siginfo_t info{};
  info.si_signo = SIGBUS;
  info.si_code = said("optional") ? BUS_MCEERR_AO : said("other") ? BUS_ADRERR : BUS_MCEERR_AR;
  info.si_addr = address;
  info.si_addr_lsb = static_cast<short>(said("huge") ? 21 : __builtin_ctz(getpagesize()));
  syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), SIGBUS, &info);
}

char* map_pages(int sharing) {
  return static_cast<char*>(
      mmap(nullptr, 4 * kBytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0));
}

char* choose_target() {
  auto* vital = static_cast<char*>(ueguard_allocate("vital", kInts, 4));
  char* idle = map_pages(said("shared") ? MAP_SHARED : MAP_PRIVATE) + (said("edge") ? 8 : 0);
  ueguard_structure("idle", idle, said("larger") ? 2 * kInts : kInts, 4);
  if (said("overlap")) ueguard_structure("vital", idle + 16, 1, 4);
  if (said("forgotten")) ueguard_forget("idle");
  if (said("new-name")) return static_cast<char*>(ueguard_allocate("new", kInts, 4));
  if (said("unnamed")) return map_pages(MAP_PRIVATE);
  return said("vital") ? vital : idle;
}

}  // namespace

int main(int argc, char** argv) {
  first_word = argv + 1;
  last_word = argv + argc;
  if (said("own-handler")) std::signal(SIGBUS, [](int) { _exit(43); });
  static char context[] = "recovering";
  ueguard_survive(argv[1], said("no-recovery") ? nullptr : recover, context);
  char* target = choose_target();
  if (!said("no-feature")) ueguard_feature("size", said("outsize") ? 1000 : 2);
  if (said("replace")) std::signal(SIGBUS, [](int) { _exit(43); });
  // The sanitizers replace mlock() with a function that does nothing.
  if (said("locked")) syscall(SYS_mlock, target, 1);
  if (!said("early")) ueguard_step(1, 8);
  if (said("solver")) ueguard_converging(1, 1);
  if (said("late")) ueguard_result("sum", 0, 0);
  target[100] = 5;
  said("thread") ? std::thread(send_fault, target + 100).join() : send_fault(target + 100);
  if (said("twice")) {
    target[100] = 6;
    std::thread(send_fault, target + 100).join();
  }
  std::printf("went on with %d\n", *static_cast<volatile char*>(target + 100));
}
