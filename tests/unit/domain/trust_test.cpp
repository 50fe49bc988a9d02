#include "predictor/domain/trust.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/test.hpp"

namespace ueguard {
namespace {

TEST(a_file_that_others_can_write_or_replace_is_refused) {
  ::umask(022);
  const std::string folder = test::scratch_path("logs");
  ::mkdir(folder.c_str(), 0755);
  const std::string file = test::scratch_file("logs/n1.log", "");
  const std::string link = test::scratch_path("link.log");
  EXPECT_EQ(::symlink(file.c_str(), link.c_str()), 0);
  require_trusted(link, "");

  ::chmod(file.c_str(), 0646);
  EXPECT_ERROR(require_trusted(file, ""), "n1.log is writable by all");
  ::chmod(file.c_str(), 0644);
  ::chmod(folder.c_str(), 0777);
  EXPECT_ERROR(require_trusted(link, ""), "logs is writable by all");
  EXPECT_ERROR(require_trusted(folder + "/absent.conf", ""), "logs is writable by all");
  ::chmod(folder.c_str(), 01777);
  require_trusted(file, "");
}

}  // namespace
}  // namespace ueguard
