#include "predictor/engine/ledger.hpp"

#include <cstring>
#include <type_traits>

#include "predictor/domain/text.hpp"
#include "predictor/domain/token.hpp"

namespace ueguard {
namespace {

// A line for each entry, as a token.
constexpr std::string_view kLedgerBlob = "engine/ledger";
constexpr std::string_view kStakeBlobs = "engine/stake/";

static_assert(std::is_trivially_copyable_v<Stake> && sizeof(Stake) == 28 * 24,
              "stores hold a Stake as its bytes: a new layout needs a new blob name");

void put_time(Token& token, std::string_view key, std::optional<Time> time) {
  if (time) token.set(key, std::to_string(to_epoch(*time)));
}

std::optional<Time> get_time(const Token& token, std::string_view key) {
  const auto seconds = parse_integer<std::int64_t>(token.get(key).value_or(""));
  return seconds ? std::optional(from_epoch(*seconds)) : std::nullopt;
}

void read_entry(const Token& token, Ledger& ledger) {
  if (const auto node = token.get("node")) {
    ledger.nodes[std::string(*node)] = {
        get_time(token, "held_until"), get_time(token, "answered"), get_time(token, "bad_since"),
        std::string(token.get("noted").value_or("")), get_time(token, "drained")};
  } else if (const auto job = token.get("job")) {
    ledger.would_ask[std::string(*job)] = get_time(token, "would_ask").value_or(Time());
  } else if (const auto action = token.get("action")) {
    ledger.totals[std::string(*action)] =
        parse_integer<std::uint64_t>(token.get("total").value_or("")).value_or(0);
  }
}

std::string ledger_text(const Ledger& ledger) {
  std::string text;
  for (const auto& [name, memory] : ledger.nodes) {
    // With no evidence answered, a hold matters only for a UE that is reported late.
    if (!memory.answered && !memory.bad_since && memory.held_until < current_time() - Days(1))
      continue;
    Token token;
    token.set("node", name);
    put_time(token, "held_until", memory.held_until);
    put_time(token, "answered", memory.answered);
    put_time(token, "bad_since", memory.bad_since);
    put_time(token, "drained", memory.drained);
    token.set("noted", memory.noted);
    text += token.text() + '\n';
  }
  for (const auto& [id, time] : ledger.would_ask) {
    Token token;
    token.set("job", id);
    put_time(token, "would_ask", time);
    text += token.text() + '\n';
  }
  for (const auto& [action, total] : ledger.totals) {
    Token token;
    token.set("action", action);
    token.set("total", std::to_string(total));
    text += token.text() + '\n';
  }
  return text;
}

}  // namespace

Ledger load_ledger(const Store& store) {
  Ledger ledger;
  const std::string text = store.blob(kLedgerBlob).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (const auto token = Token::find(line)) read_entry(*token, ledger);
  }
  for (const std::string& name : store.blob_names(kStakeBlobs)) {
    const std::string bytes = store.blob(name).value_or("");
    if (bytes.size() != sizeof(Stake)) continue;
    std::memcpy(&ledger.stakes[name.substr(kStakeBlobs.size())], bytes.data(), bytes.size());
  }
  for (const Decision& decision : store.decisions(current_time() - 1h, "", "", UINT32_MAX)) {
    if (decision.action == "checkpoint") ledger.asked[decision.job] = decision.time;
  }
  return ledger;
}

void save_ledger(const Ledger& ledger, Store& store) {
  store.writing([&] {
    store.put_blob(kLedgerBlob, ledger_text(ledger));
    for (const auto& [partition, stake] : ledger.stakes) {
      store.put_blob(std::string(kStakeBlobs) + partition,
                     {reinterpret_cast<const char*>(&stake), sizeof stake});
    }
  });
}

}  // namespace ueguard
