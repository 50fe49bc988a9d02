#include "tools/ueguard/command.hpp"

int main(int argc, char** argv) { return ueguard::run_command_line(argc, argv); }
