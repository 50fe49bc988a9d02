#include "predictor/features/archive.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

struct SealHeader {
  std::uint64_t version = 0;
  std::uint64_t length = 0;
  std::uint64_t checksum = 0;
};

}  // namespace

std::uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string seal(SealFormat format, std::string_view payload) {
  Packer header;
  header(SealHeader{format.version, payload.size(), checksum(payload)});
  return fmt::format("{}\n{}", format.name, header.bytes()).append(payload);
}

std::string_view unseal(SealFormat format, std::string_view bytes) {
  const std::string first_line = fmt::format("{}\n", format.name);
  if (bytes.empty()) throw Error("it is empty");
  if (!starts_with(first_line, bytes.substr(0, first_line.size()))) {
    throw Error(fmt::format("it is not a {}", format.name));
  }
  if (bytes.size() < first_line.size() + sizeof(SealHeader)) throw Error("it is truncated");

  SealHeader header;
  Unpacker(bytes.substr(first_line.size()))(header);
  const std::string_view payload = bytes.substr(first_line.size() + sizeof header);
  if (header.version != format.version) {
    throw Error(fmt::format("it has format {}, and this release reads format {}", header.version,
                            format.version));
  }
  if (payload.size() < header.length) {
    throw Error(fmt::format("it is truncated, to {} of {} bytes", payload.size(), header.length));
  }
  if (payload.size() > header.length || checksum(payload) != header.checksum) {
    throw Error("it is damaged: the checksum does not match");
  }
  return payload;
}

}  // namespace ueguard
