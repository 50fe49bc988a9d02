// Values to bytes and back, for what is kept in the store and in model files.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "predictor/domain/error.hpp"

namespace ueguard {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored numbers are little-endian");

// A type that is not trivially copyable lists its members once, for both directions:
//   template <class Self, class Archive> static void members(Self& self, Archive& archive);
// Trivially copyable types are stored as they lie in memory, so they must have no padding.
class Packer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (pack(values), ...);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  template <class Value>
  void pack(const Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      Value::members(value, *this);
    }
  }

  template <class Item>
  void pack(const std::vector<Item>& items) {
    pack(std::uint64_t{items.size()});
    for (const Item& item : items) pack(item);
  }

  void pack(const std::string& text) {
    pack(std::uint64_t{text.size()});
    bytes_ += text;
  }

  std::string bytes_;
};

// Throws an Error if the bytes run out.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (unpack(values), ...);
  }

 private:
  template <class Value>
  void unpack(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
    } else {
      Value::members(value, *this);
    }
  }

  template <class Item>
  void unpack(std::vector<Item>& items) {
    items.resize(length(std::is_trivially_copyable_v<Item> ? sizeof(Item) : 1));
    for (Item& item : items) unpack(item);
  }

  void unpack(std::string& text) { text = take(length(1)); }

  std::size_t length(std::size_t item_size) {
    std::uint64_t items = 0;
    unpack(items);
    if (items > rest_.size() / item_size) throw Error("it ends too soon");
    return items;
  }

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw Error("it ends too soon");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
};

// What a sealed text starts with, such as "ueguard model", and the version of its layout.
struct SealFormat {
  std::string_view name;
  std::uint32_t version = 0;
};

std::uint64_t checksum(std::string_view bytes);

// `payload` behind its format, length and checksum.
std::string seal(SealFormat format, std::string_view payload);

// The payload. Throws an Error that says whether `bytes` are of another kind or version, cut short
// or damaged.
std::string_view unseal(SealFormat format, std::string_view bytes);

}  // namespace ueguard
