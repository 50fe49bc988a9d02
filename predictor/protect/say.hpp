// What `ueguard protect` tells the job's owner.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "predictor/domain/text.hpp"
#include "predictor/domain/time.hpp"

namespace ueguard {

inline std::string dated_line(std::string_view text) {
  return "ueguard: " + format_local_time(current_time()) + " " + printable(text) + "\n";
}

// On standard error, and so in the job's output.
inline void say(std::string_view text) { std::fputs(dated_line(text).c_str(), stderr); }

}  // namespace ueguard
