#include "predictor/ingest/text_input.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <vector>

#include "predictor/domain/descriptor.hpp"
#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

// Small enough to stay in the processor's cache between reading and parsing.
constexpr std::size_t kBlock = 256 << 10;
// No text goes this long without a newline. Below it, gzip may expand by any factor.
constexpr std::size_t kEndless = 64 << 20;
// A log of one line repeated shrinks about 300 times, and gzip can do no better than 1,030.
constexpr std::size_t kMostExpansion = 500;

// The bytes of a file, with gzip undone.
class ByteInput {
 public:
  explicit ByteInput(const std::string& path)
      : name(path == "-" ? "standard input" : path),
        file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file_ || ::fstat(file_.get(), &status) != 0) refuse_with_errno();
    refill();
    gzipped = starts_with({packed_.data(), stream_.avail_in}, "\x1f\x8b");
    if (gzipped && inflateInit2(&stream_, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ByteInput(const ByteInput&) = delete;
  ByteInput& operator=(const ByteInput&) = delete;
  ~ByteInput() { inflateEnd(&stream_); }

  // 0 only at the end.
  std::size_t read(char* out, std::size_t room) {
    if (gzipped) return unpack(out, room);
    if (stream_.avail_in == 0) return read_file(out, room);
    const std::size_t size = std::min<std::size_t>(room, stream_.avail_in);
    std::memcpy(out, stream_.next_in, size);
    stream_.next_in += size;
    stream_.avail_in -= size;
    return size;
  }

  [[noreturn]] void refuse(std::string_view cause) const { throw InputError(name, 0, cause); }

  std::string name;
  struct stat status {};
  bool gzipped = false;
  std::size_t consumed = 0;

 private:
  [[noreturn]] void refuse_with_errno() const { refuse(std::generic_category().message(errno)); }

  std::size_t read_file(char* out, std::size_t room) {
    std::size_t size = 0;
    while (size < room) {
      const ssize_t got = ::read(file_.get(), out + size, room - size);
      if (got < 0 && errno != EINTR) refuse_with_errno();
      if (got == 0) break;
      size += std::max<ssize_t>(got, 0);
    }
    consumed += size;
    return size;
  }

  bool refill() {
    stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
    stream_.avail_in = read_file(packed_.data(), packed_.size());
    return stream_.avail_in > 0;
  }

  // A fault is thrown only once all that came before it has been delivered.
  std::size_t unpack(char* out, std::size_t room) {
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = room;
    while (fault_.empty() && stream_.avail_out > 0) {
      const bool more = stream_.avail_in > 0 || refill();
      // Files that were joined with cat have several members, and tape pads with zeros.
      if (between_members_ && (!more || *stream_.next_in == 0)) break;
      const int result = inflate(&stream_, Z_NO_FLUSH);
      between_members_ = result == Z_STREAM_END;
      if (between_members_) inflateReset(&stream_);
      if (result == Z_BUF_ERROR) fault_ = "the gzip data is cut short";
      if (result < 0 && result != Z_BUF_ERROR) fault_ = "the gzip data is damaged";
    }
    const std::size_t size = room - stream_.avail_out;
    unpacked_ += size;
    if (unpacked_ > kEndless && unpacked_ > kMostExpansion * (consumed - stream_.avail_in)) {
      refuse(fmt::format("the gzip data expands more than {} times, which no log does",
                         kMostExpansion));
    }
    if (size == 0 && !fault_.empty()) refuse(fault_);
    return size;
  }

  Descriptor file_;
  std::vector<char> packed_ = std::vector<char>(kBlock / 4);
  z_stream stream_{};
  bool between_members_ = false;
  std::size_t unpacked_ = 0;
  std::string fault_;
};

}  // namespace

struct TextInput::Parts {
  explicit Parts(const std::string& path) : bytes(path), named(path != "-") {
    // A file that was truncated under its writer starts with a hole.
    for (std::size_t hole = 0; fill() && hole < kEndless; hole += take(unread().size()).size()) {
      if (unread().find_first_not_of('\0') != std::string_view::npos) break;
    }
    if (starts_with(unread(), "\xef\xbb\xbf")) begin += 3;
    if (starts_with(unread(), "\xff\xfe") || starts_with(unread(), "\xfe\xff")) {
      utf16.reset(::iconv_open("UTF-8", unread()[0] == '\xff' ? "UTF-16LE" : "UTF-16BE"));
      wide = unread().substr(2);
      begin = end = 0;
      fill();
    }
    const std::string_view start = unread();
    returns_end_lines =
        !contains(start, "\n") && !contains(start, {"\0", 1}) && contains(start, "\r");
    if (returns_end_lines) std::replace(buffer.begin(), buffer.end(), '\r', '\n');
  }

  std::string_view unread() const { return {buffer.data() + begin, end - begin}; }

  // Adds to what is unread. False at the end.
  bool fill() {
    std::memmove(buffer.data(), buffer.data() + begin, end - begin);
    end -= std::exchange(begin, 0);
    buffer.resize(std::max(buffer.size(), end + 2 * kBlock));
    char* out = buffer.data() + end;
    const std::size_t size = utf16 ? read_utf16(out, 2 * kBlock) : bytes.read(out, kBlock);
    if (returns_end_lines) std::replace(out, out + size, '\r', '\n');
    end += size;
    return size > 0;
  }

  std::size_t read_utf16(char* out, std::size_t room) {
    const std::size_t kept = wide.size();
    wide.resize(std::max(kept, kBlock));
    wide.resize(kept + bytes.read(wide.data() + kept, wide.size() - kept));
    char* in = wide.data();
    std::size_t in_left = wide.size();
    std::size_t out_left = room;
    ::iconv(utf16.get(), &in, &in_left, &out, &out_left);
    if (out_left == room && in_left > 0) bytes.refuse("the UTF-16 text is damaged or cut short");
    wide.erase(0, wide.size() - in_left);
    return room - out_left;
  }

  std::string_view take(std::size_t size) {
    begin += size;
    return {buffer.data() + begin - size, size};
  }

  ByteInput bytes;
  bool named;
  std::unique_ptr<void, int (*)(iconv_t)> utf16{nullptr, ::iconv_close};
  std::string wide;
  bool returns_end_lines = false;  // as spreadsheets on old Macs write
  std::vector<char> buffer = std::vector<char>(2 * kBlock);
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view lines;  // what next_line() has yet to give
  std::size_t line_number = 0;
  bool cut_short = false;
};

TextInput::TextInput(const std::string& path) : parts_(std::make_unique<Parts>(path)) {}
TextInput::~TextInput() = default;

const std::string& TextInput::name() const { return parts_->bytes.name; }

std::string_view TextInput::peek() {
  Parts& p = *parts_;
  return {p.buffer.data() + p.begin - p.lines.size(), p.end - p.begin + p.lines.size()};
}

std::string_view TextInput::next_lines() {
  Parts& p = *parts_;
  if (!p.lines.empty()) return std::exchange(p.lines, {});
  for (std::size_t dropped = 0; dropped < kEndless;) {
    // A crash leaves a run of NULs in a log, with the next line right behind it.
    dropped += p.take(std::min(p.unread().find_first_not_of('\0'), p.unread().size())).size();
    const std::string_view text = p.unread();
    if (const void* last = ::memrchr(text.data(), '\n', text.size())) {
      return p.take(static_cast<const char*>(last) + 1 - text.data());
    }
    const std::size_t excess = text.size() - std::min(text.size(), kLongestLine + 2);
    p.end -= excess;
    dropped += excess;
    if (p.fill()) continue;
    p.cut_short |= !p.unread().empty();
    return p.take(p.unread().size());
  }
  p.bytes.refuse(fmt::format("a line runs on for over {} MiB; the limit is {} MiB", kEndless >> 20,
                             kLongestLine >> 20));
}

std::string TextInput::rest(std::size_t most) {
  Parts& p = *parts_;
  std::string all(std::exchange(p.lines, {}));
  do {
    if (all.size() + p.unread().size() > most) {
      p.bytes.refuse(fmt::format("larger than {} MiB, the limit for this format", most >> 20));
    }
    all += p.take(p.unread().size());
  } while (p.fill());
  return all;
}

std::optional<std::string_view> TextInput::next_line() {
  Parts& p = *parts_;
  if (p.lines.empty()) p.lines = next_lines();
  if (p.lines.empty()) return std::nullopt;
  ++p.line_number;
  const std::string_view line = take_line(p.lines);
  if (line.size() <= kLongestLine) return line;
  throw InputError(name(), p.line_number,
                   fmt::format("the line is longer than {} MiB", kLongestLine >> 20));
}

bool TextInput::cut_short() const { return parts_->cut_short; }

std::size_t TextInput::line_number() const { return parts_->line_number; }

std::optional<Time> TextInput::modified() const {
  if (!parts_->named || !S_ISREG(parts_->bytes.status.st_mode)) return std::nullopt;
  return from_epoch(parts_->bytes.status.st_mtime);
}

bool TextInput::gzipped() const { return parts_->bytes.gzipped; }

double TextInput::share_read() const {
  const ByteInput& bytes = parts_->bytes;
  if (bytes.status.st_size <= 0) return 0;
  return std::min(1.0, static_cast<double>(bytes.consumed) / bytes.status.st_size);
}

}  // namespace ueguard
