// What a plugin needs of the Slurm program that has loaded it.
#pragma once

#include <slurm/slurm.h>

#include <exception>
#include <string>
#include <string_view>

extern "C" {
#include <slurm/spank.h>

// Every Slurm program exports these, though no installed header declares them.
char* slurm_xstrdup(const char* text);
void* slurm_xcalloc(size_t count, size_t size, bool clear, bool may_fail, const char* file,
                    int line, const char* function);
void slurm_xfree(void** pointer);
extern slurm_conf_t slurm_conf;
}

// The symbols by which Slurm recognises a plugin.
#define UEGUARD_PLUGIN(name, type)                                 \
  extern "C" {                                                     \
  extern const char plugin_name[] = name;                          \
  extern const char plugin_type[] = type;                          \
  extern const unsigned int plugin_version = SLURM_VERSION_NUMBER; \
  }

namespace ueguard {

inline std::string_view view_of(const char* text) { return text != nullptr ? text : ""; }

// A copy that Slurm may free. Slurm spells an empty text as a null pointer.
inline char* slurm_copy(const std::string& text) {
  return text.empty() ? nullptr : slurm_xstrdup(text.c_str());
}

// Replaces a text that Slurm owns.
inline void assign(char*& field, const std::string& text) {
  slurm_xfree(reinterpret_cast<void**>(&field));
  field = slurm_copy(text);
}

// Runs the body of a hook. A failure of ours is logged, and Slurm goes on.
template <class Body>
void guarded(Body body) noexcept {
  try {
    body();
  } catch (const std::exception& error) {
    slurm_error("ueguard: %s", error.what());
  }
}

}  // namespace ueguard
