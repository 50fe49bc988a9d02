#include "predictor/domain/trust.hpp"

#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "predictor/domain/error.hpp"
#include "predictor/domain/path.hpp"

namespace ueguard {
namespace {

constexpr uid_t kFirstOrdinaryUser = 1000;

std::string resolved(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : "";
}

struct Trust {
  uid_t keeper;

  bool user(uid_t uid) const {
    return uid < kFirstOrdinaryUser || uid == ::geteuid() || uid == keeper;
  }

  // Only a trusted account's own group: "users" and "adm" have low numbers too.
  bool group(gid_t gid) const {
    const struct group* entry = ::getgrgid(gid);
    if (entry == nullptr || entry->gr_mem[0] != nullptr) return false;
    const passwd* account = ::getpwnam(entry->gr_name);
    return account != nullptr && account->pw_gid == gid && user(account->pw_uid);
  }

  // Why others can write `path`, or nothing.
  std::string flaw(const std::string& path) const {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return "";
    if (!user(status.st_uid))
      return fmt::format("belongs to user {}; give it to root", status.st_uid);
    // In a sticky folder nobody can replace another's file, and a new file shows its owner.
    if (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0) return "";
    if ((status.st_mode & S_IWOTH) != 0) return "is writable by all; run chmod o-w on it";
    if ((status.st_mode & S_IWGRP) != 0 && !group(status.st_gid)) {
      return "is writable by its group; run chmod g-w on it";
    }
    return "";
  }
};

}  // namespace

void require_trusted(const std::string& path, const std::string& database) {
  struct stat status {};
  // Root may be trying out what SlurmUser keeps.
  const bool as_keeper =
      ::geteuid() == 0 && !database.empty() && ::stat(folder_of(database).c_str(), &status) == 0;
  const Trust trust{as_keeper ? status.st_uid : 0};
  const auto refuse = [&](const std::string& part, const std::string& flaw) {
    if (flaw.empty()) return;
    throw Error(fmt::format("{}: refused, because others can write it: {} {}", path, part, flaw));
  };
  // A user's link in a sticky folder could lead to a file that root fills with that user's words.
  if (::lstat(path.c_str(), &status) == 0 && !trust.user(status.st_uid)) {
    refuse(path, fmt::format("belongs to user {}; give it to root", status.st_uid));
  }
  for (std::string part : {resolved(path), resolved(folder_of(path))}) {
    for (; !part.empty(); part = part == "/" ? "" : folder_of(part)) refuse(part, trust.flaw(part));
  }
}

}  // namespace ueguard
