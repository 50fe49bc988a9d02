#include "predictor/store/chunk.hpp"

#include <xxhash.h>

#include <array>

namespace ueguard {
namespace {

// A report is a set of these flags, its distance in time from the one before, and then the fields
// that the flags name, all as variable-length integers. This is part of the store's format.
enum Field : unsigned {
  kSlotField = 1U << 0,
  kCountField = 1U << 1,
  kLocationField = 1U << 2,
  kAddressField = 1U << 3,
  kTraitsField = 1U << 4,
  kSourcesField = 1U << 5,
  kUncounted = 1U << 6,
  kPeriodField = 1U << 7,
  kOutcomeField = 1U << 8,
  kAddress64kField = 1U << 9,
};

constexpr std::size_t kChecksumBytes = sizeof(XXH32_canonical_t);

unsigned traits_of(const Report& report) {
  return static_cast<unsigned>(report.kind) | static_cast<unsigned>(report.reporter) << 2 |
         static_cast<unsigned>(report.channel) << 6 | unsigned{report.before_boot} << 9 |
         unsigned{report.repeat} << 10 | unsigned{report.summary} << 11;
}

void set_traits(Report& report, std::uint64_t traits) {
  report.kind = static_cast<Kind>(traits & 3);
  report.reporter = static_cast<Reporter>(traits >> 2 & 15);
  report.channel = static_cast<Channel>(traits >> 6 & 7);
  report.before_boot = (traits >> 9 & 1) != 0;
  report.repeat = (traits >> 10 & 1) != 0;
  report.summary = (traits >> 11 & 1) != 0;
}

// Both addresses come from one page number, so the first nearly always foretells the second.
std::uint64_t foretold_64k(const Report& report) {
  if (report.reporter != Reporter::edac && report.reporter != Reporter::page) return 0;
  return (report.address >> 12 << 16) + (report.address & 0xfff);
}

unsigned fields_of(const Report& report, const Report& last) {
  const Report::Outcome& outcome = report.outcome;
  const bool altered =
      outcome.earlier != 0 || outcome.slot != report.slot || !(outcome.location == report.location);
  const auto when = [](bool condition, Field field) { return condition ? field : 0U; };
  return when(report.slot != last.slot, kSlotField) |
         when(report.count != last.count, kCountField) |
         when(!(report.location == last.location), kLocationField) |
         when(report.address != last.address, kAddressField) |
         when(traits_of(report) != traits_of(last), kTraitsField) |
         when(report.sources[0] != last.sources[0] || report.sources[1] != last.sources[1],
              kSourcesField) |
         when(!outcome.counted, kUncounted) | when(report.period != last.period, kPeriodField) |
         when(altered, kOutcomeField) |
         when(report.address_64k != foretold_64k(report), kAddress64kField);
}

class NumberWriter {
 public:
  // The bytes lie elsewhere, or else each that is written would make the compiler load `end_` anew.
  using Room = std::array<char, 128>;
  explicit NumberWriter(Room& room) : start_(room.data()), end_(room.data()) {}

  void put(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) *end_++ = static_cast<char>(value | 0x80);
    *end_++ = static_cast<char>(value);
  }
  // Small numbers of either sign stay small.
  void put_signed(std::int64_t value) {
    put(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
  }
  // An unknown coordinate wraps round to 0.
  void put(const Location& at) {
    put(at.rank.value() + 1U);
    put(at.bank.value() + 1U);
    put(at.row.value() + 1U);
    put(at.column.value() + 1U);
  }
  std::string_view bytes() const { return {start_, static_cast<std::size_t>(end_ - start_)}; }

 private:
  const char* start_;
  char* end_;
};

std::int64_t to_signed(std::uint64_t value) {
  return static_cast<std::int64_t>(value >> 1 ^ (0 - (value & 1)));
}

std::string checksum_of(std::string_view bytes) {
  XXH32_canonical_t sum;
  XXH32_canonicalFromHash(&sum, XXH32(bytes.data(), bytes.size(), 0));
  return {std::begin(sum.digest), std::end(sum.digest)};
}

}  // namespace

void ReportPacker::add(const Report& report) {
  const unsigned fields = fields_of(report, last_);
  NumberWriter::Room room;
  NumberWriter out(room);
  out.put(fields);
  out.put_signed((report.time - last_.time).count());
  if (fields & kSlotField) out.put_signed(std::int64_t{report.slot} - last_.slot);
  if (fields & kCountField) out.put(report.count);
  if (fields & kLocationField) out.put(report.location);
  if (fields & kAddressField) out.put(report.address ^ last_.address);
  if (fields & kTraitsField) out.put(traits_of(report));
  if (fields & kSourcesField) {
    for (const SourceId source : report.sources) out.put(source);
  }
  if (fields & kPeriodField) out.put(report.period);
  if (fields & kOutcomeField) {
    out.put(report.outcome.earlier);
    out.put(report.outcome.slot);
    out.put(report.outcome.location);
  }
  if (fields & kAddress64kField) out.put(report.address_64k);
  bytes_.append(out.bytes());
  last_ = report;
}

inline std::uint64_t ReportUnpacker::number() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; at_ != end_ && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(*at_++);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

inline Location ReportUnpacker::location() {
  const auto part = [this] { return Coordinate(static_cast<std::uint32_t>(number()) - 1U); };
  return {part(), part(), part(), part()};
}

bool ReportUnpacker::next() {
  if (at_ == end_) return false;
  const std::uint64_t fields = number();
  report_.time += Seconds(to_signed(number()));
  if (fields & kSlotField) report_.slot += to_signed(number());
  if (fields & kCountField) report_.count = number();
  if (fields & kLocationField) report_.location = location();
  if (fields & kAddressField) report_.address ^= number();
  if (fields & kTraitsField) set_traits(report_, number());
  if (fields & kSourcesField) {
    for (SourceId& source : report_.sources) source = number();
  }
  if (fields & kPeriodField) report_.period = number();
  report_.outcome = {(fields & kUncounted) == 0, 0, report_.slot, report_.location};
  if (fields & kOutcomeField) {
    report_.outcome.earlier = number();
    report_.outcome.slot = number();
    report_.outcome.location = location();
  }
  report_.address_64k = fields & kAddress64kField ? number() : foretold_64k(report_);
  return true;
}

std::string seal(const Report* first, const Report* last) {
  ReportPacker packer;
  for (; first != last; ++first) packer.add(*first);
  return packer.bytes() + checksum_of(packer.bytes());
}

std::string_view unseal(std::string_view sealed, const Database& database) {
  const std::string_view bytes = sealed.substr(0, sealed.size() - kChecksumBytes);
  if (sealed.size() <= kChecksumBytes || sealed.substr(bytes.size()) != checksum_of(bytes)) {
    database.damaged("the store is damaged (a checksum of its history is wrong)");
  }
  return bytes;
}

void unpack(std::string_view bytes, std::vector<Report>& reports) {
  for (ReportUnpacker unpacker(bytes); unpacker.next();) reports.push_back(unpacker.report());
}

}  // namespace ueguard
