#include "predictor/text/json_objects.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kDeepestJson = 32;
constexpr std::size_t kMostJsonFields = 4096;

// The parser's events. It has no base class, since that differs between the library's versions.
class ObjectCollector {
 public:
  explicit ObjectCollector(const std::function<void(const JsonObject&)>& take) : take_(take) {}

  bool null() { return true; }
  bool boolean(bool) { return true; }
  bool number_integer(std::int64_t) { return true; }
  bool number_float(double, const std::string&) { return true; }
  template <class Bytes>
  bool binary(Bytes&) {
    return true;
  }

  bool number_unsigned(std::uint64_t number) {
    if (std::string* field = open_field()) {
      *field +=
          in_array_.back() ? std::string(1, static_cast<char>(number)) : std::to_string(number);
    }
    return true;
  }

  bool string(std::string& text) {
    std::string* field = open_field();
    if (field != nullptr && field->empty()) *field = text;
    return true;
  }

  bool key(std::string& name) {
    objects_.back().fields.emplace_back(name, "");
    if (objects_.back().fields.size() <= kMostJsonFields) return true;
    fault = fmt::format("a JSON object has more than {} fields", kMostJsonFields);
    return false;
  }

  bool start_object(std::size_t) {
    objects_.emplace_back().fields.reserve(32);
    return descend(false);
  }

  bool end_object() {
    JsonObject object = std::move(objects_.back());
    objects_.pop_back();
    in_array_.pop_back();
    take_(object);
    return object.fields.empty() || string(object.fields.front().second);
  }

  bool start_array(std::size_t) { return descend(true); }

  bool end_array() {
    in_array_.pop_back();
    return true;
  }

  bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) {
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find("] ") + 2);
    fault = "bad JSON: " + printable(cause.substr(0, cause.find("; last read")).substr(0, 200));
    return false;
  }

  std::optional<std::string> fault;

 private:
  std::string* open_field() {
    return objects_.empty() ? nullptr : &objects_.back().fields.back().second;
  }

  bool descend(bool array) {
    in_array_.push_back(array);
    if (in_array_.size() <= kDeepestJson) return true;
    fault = fmt::format("the JSON is nested more than {} levels deep", kDeepestJson);
    return false;
  }

  const std::function<void(const JsonObject&)>& take_;
  std::vector<JsonObject> objects_;
  std::vector<bool> in_array_;
};

}  // namespace

std::string_view JsonObject::operator[](std::string_view key) const {
  for (const auto& [name, value] : fields) {
    if (name == key) return value;
  }
  return {};
}

std::optional<std::string> read_json_objects(std::string_view text,
                                             const std::function<void(const JsonObject&)>& take) {
  std::istringstream stream{std::string(text)};
  ObjectCollector collector(take);
  while (!collector.fault && (stream >> std::ws).good()) {
    nlohmann::json::sax_parse(stream, &collector, nlohmann::json::input_format_t::json, false);
  }
  return collector.fault;
}

}  // namespace ueguard
