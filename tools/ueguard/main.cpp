#include <csignal>

#include "tools/ueguard/command.hpp"

int main(int argc, char** argv) {
  // A write past the file size limit then fails as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  return ueguard::run_command_line(argc, argv);
}
