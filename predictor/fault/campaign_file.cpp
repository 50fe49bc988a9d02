#include "predictor/fault/campaign_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/store/store.hpp"

namespace ueguard {
namespace {

constexpr int kCampaignId = 0x55454746;  // "UEGF"
constexpr int kCampaignVersion = 2;

// It keeps a rollback journal, since WAL does not work on the shared file systems of clusters.
constexpr const char* kCampaignSchema = R"(
CREATE TABLE deck (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE result (deck INTEGER NOT NULL, name TEXT NOT NULL, value REAL NOT NULL,
  tolerance REAL NOT NULL);
CREATE TABLE feature (deck INTEGER NOT NULL, name TEXT NOT NULL);
CREATE TABLE exposure (deck INTEGER NOT NULL, structure TEXT NOT NULL, stage INTEGER NOT NULL,
  share REAL NOT NULL);
-- own: the deck's features, in the order of their names, as little-endian floats
CREATE TABLE trial (deck INTEGER NOT NULL, id INTEGER NOT NULL, fault TEXT NOT NULL,
  outcome TEXT NOT NULL, rank INTEGER NOT NULL, structure TEXT NOT NULL, bytes INTEGER NOT NULL,
  stage INTEGER NOT NULL, bits INTEGER NOT NULL, element INTEGER NOT NULL, place INTEGER NOT NULL,
  own BLOB NOT NULL, PRIMARY KEY (deck, id)) WITHOUT ROWID;
)";

// What version 2 adds. {0} is TEMP where a file of version 1 is only read.
constexpr const char* kVersion2Tables = R"(
CREATE {0} TABLE program (deck INTEGER PRIMARY KEY, identity INTEGER NOT NULL,
  cpu_seconds REAL NOT NULL, name_at INTEGER NOT NULL, data_at INTEGER NOT NULL,
  size_at INTEGER NOT NULL);
CREATE {0} TABLE site (structure TEXT PRIMARY KEY, source TEXT NOT NULL);
CREATE {0} TABLE detail (deck INTEGER NOT NULL, id INTEGER NOT NULL, touched INTEGER NOT NULL,
  instruction TEXT NOT NULL, wrote INTEGER NOT NULL, first_byte INTEGER NOT NULL,
  cpu_seconds REAL NOT NULL, page_offset INTEGER NOT NULL, word INTEGER NOT NULL,
  flipped INTEGER NOT NULL, PRIMARY KEY (deck, id)) WITHOUT ROWID;
)";

std::string existing(const std::string& path, CampaignFile::Access access) {
  if (access == CampaignFile::Access::read && ::access(path.c_str(), R_OK) != 0) {
    throw Error(fmt::format("{}; ueguard fault inject makes it", system_failure(path).what()));
  }
  return path;
}

std::optional<Trial> read_trial(const Query& row, const Deck& deck,
                                const std::vector<std::string>& structures) {
  const std::size_t owns = deck.features.size();
  Trial trial;
  fault_signature& at = trial.signature;
  std::string_view fault, ending, structure, own, instruction;
  row.into(trial.id, fault, ending, trial.rank, structure, at.bytes, at.stage, at.bits, at.element,
           at.place, own, trial.touched, instruction, at.wrote, at.first_byte, at.seconds,
           at.offset, at.word, at.flipped);
  set_name(trial.structure, structure);
  set_name(trial.instruction, instruction);
  const auto kind = parse_name<fault_kind>(kFaultNames, fault);
  const auto outcome = parse_name<Outcome>(kOutcomeNames, ending);
  const bool is_named = deck.program != 0 || place_among(structures, structure) < structures.size();
  if (!kind || !outcome || !is_named || at.stage >= FAULT_STAGES || at.bits >= FAULT_BIT_BUCKETS ||
      owns > FAULT_MOST_OWN || own.size() != owns * sizeof(float)) {
    return std::nullopt;
  }
  trial.kind = *kind;
  trial.outcome = *outcome;
  at.owns = static_cast<std::uint32_t>(owns);
  own.copy(reinterpret_cast<char*>(at.own), own.size());
  return trial;
}

}  // namespace

CampaignFile::CampaignFile(const std::string& path, Access access)
    : database_(existing(path, access), access == Access::create) {
  if (access == Access::create && ::access(path.c_str(), W_OK) != 0) throw system_failure(path);
  guarded([&] {
    const auto work = [&] { prepare(access); };
    access == Access::create ? database_.writing(work) : database_.reading(work);
  });
}

// The store's own advice, to import the logs again, would be wrong here.
void CampaignFile::guarded(const std::function<void()>& work) {
  try {
    work();
  } catch (const UnusableStore&) {
    throw InputError(path(), 0, "this is no fault campaign, or a damaged one; name another file");
  }
}

void CampaignFile::prepare(Access access) {
  if (access == Access::create && database_.value<int>("SELECT count(*) FROM sqlite_master") == 0) {
    database_.script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = 1",
                                 kCampaignSchema, kCampaignId)
                         .c_str());
  }
  if (database_.value<int>("PRAGMA application_id") != kCampaignId) throw UnusableStore(path());
  const auto version = database_.value<int>("PRAGMA user_version");
  if (version > kCampaignVersion)
    throw InputError(path(), 0, "a newer ueguard wrote this campaign");
  if (version == kCampaignVersion) return;
  database_.script(fmt::format(kVersion2Tables, access == Access::read ? "TEMP" : "").c_str());
  if (access == Access::create) database_.script("PRAGMA user_version = 2");
}

std::optional<Deck> CampaignFile::find_deck(const std::string& name) {
  const auto id = database_.value<std::int64_t>("SELECT id FROM deck WHERE name = ?", name);
  if (!id) return std::nullopt;
  Deck deck;
  deck.name = name;
  Query program(
      database_,
      "SELECT identity, cpu_seconds, name_at, data_at, size_at FROM program WHERE deck = ?", *id);
  if (program.next()) {
    program.into(deck.program, deck.cpu_seconds, deck.arena.name_at, deck.arena.data_at,
                 deck.arena.size_at);
  }
  Query results(database_,
                "SELECT name, value, tolerance FROM result WHERE deck = ? ORDER BY rowid", *id);
  for (NamedResult result; results.next(); deck.results.push_back(result)) {
    results.into(result.name, result.value, result.tolerance);
  }
  Query features(database_, "SELECT name FROM feature WHERE deck = ? ORDER BY name", *id);
  while (features.next()) deck.features.push_back(features.get<std::string>(0));
  Query cells(database_,
              "SELECT structure, stage, share FROM exposure WHERE deck = ? ORDER BY structure",
              *id);
  while (cells.next()) {
    const auto structure = cells.get<std::string>(0);
    if (deck.structures.empty() || deck.structures.back().name != structure) {
      deck.structures.push_back({structure, {}});
    }
    if (cells.get<std::size_t>(1) >= FAULT_STAGES) throw UnusableStore(path());
    deck.structures.back().exposure[cells.get<std::size_t>(1)] = cells.get<double>(2);
  }
  return deck;
}

Deck CampaignFile::require_deck(const std::string& name) {
  std::optional<Deck> deck = find_deck(name);
  if (!deck) throw InputError(path(), 0, "it has no deck " + quote(name));
  return std::move(*deck);
}

void CampaignFile::insert_deck(const Deck& deck) {
  database_.run("INSERT INTO deck (name) VALUES (?)", deck.name);
  const auto id = database_.value<std::int64_t>("SELECT last_insert_rowid()");
  if (deck.program != 0) {
    database_.run("INSERT INTO program VALUES (?, ?, ?, ?, ?, ?)", id, deck.program,
                  deck.cpu_seconds, deck.arena.name_at, deck.arena.data_at, deck.arena.size_at);
  }
  for (const NamedResult& result : deck.results) {
    database_.run("INSERT INTO result VALUES (?, ?, ?, ?)", id, result.name, result.value,
                  result.tolerance);
  }
  for (const std::string& feature : deck.features) {
    database_.run("INSERT INTO feature VALUES (?, ?)", id, feature);
  }
  for (const DeckStructure& structure : deck.structures) {
    for (std::size_t stage = 0; stage < FAULT_STAGES; ++stage) {
      database_.run("INSERT INTO exposure VALUES (?, ?, ?, ?)", id, structure.name, stage,
                    structure.exposure[stage]);
    }
  }
}

void CampaignFile::add_deck(const Deck& deck) {
  const auto work = [&] {
    const std::optional<Deck> stored = find_deck(deck.name);
    for (const Deck& other : stored ? std::vector<Deck>() : decks()) {
      if (other.program == deck.program) continue;
      throw InputError(
          path(), 0, "it holds the trials of another program or build; start a new file with --db");
    }
    if (!stored) return insert_deck(deck);
    if (stored->is_like(deck)) return;
    throw InputError(
        path(), 0,
        fmt::format(
            "deck {} had other results, tolerances, structures or features, "
            "or another build of the program, when its trials were run; start a new file with --db",
            quote(deck.name)));
  };
  guarded([&] { database_.writing(work); });
}

void CampaignFile::add_trials(const std::string& deck, const std::vector<Trial>& trials) {
  const auto work = [&] {
    const Deck stored = require_deck(deck);
    for (const Trial& trial : trials) {
      const fault_signature& at = trial.signature;
      const Bytes own{
          {reinterpret_cast<const char*>(at.own), stored.features.size() * sizeof(float)}};
      database_.run(
          "INSERT OR IGNORE INTO trial VALUES "
          "((SELECT id FROM deck WHERE name = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
          deck, trial.id, kFaultNames.at(trial.kind),
          kOutcomeNames.at(static_cast<std::size_t>(trial.outcome)), trial.rank,
          std::string_view(trial.structure), at.bytes, at.stage, at.bits, at.element, at.place,
          own);
      add_detail(deck, trial);
    }
  };
  guarded([&] { database_.writing(work); });
}

void CampaignFile::add_detail(const std::string& deck, const Trial& trial) {
  const fault_signature& at = trial.signature;
  database_.run(
      "INSERT OR IGNORE INTO detail VALUES "
      "((SELECT id FROM deck WHERE name = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      deck, trial.id, trial.touched, std::string_view(trial.instruction), at.wrote, at.first_byte,
      static_cast<double>(at.seconds), at.offset, at.word, at.flipped);
}

void CampaignFile::add_source(const std::string& site, const std::string& source) {
  guarded([&] {
    database_.writing(
        [&] { database_.run("INSERT OR IGNORE INTO site VALUES (?, ?)", site, source); });
  });
}

std::map<std::string, std::string> CampaignFile::sources() {
  std::map<std::string, std::string> sources;
  guarded([&] {
    Query rows(database_, "SELECT structure, source FROM site");
    while (rows.next()) sources[rows.get<std::string>(0)] = rows.get<std::string>(1);
  });
  return sources;
}

void CampaignFile::merge(CampaignFile& other) {
  for (const auto& [site, source] : other.sources()) add_source(site, source);
  for (const Deck& deck : other.decks()) {
    add_deck(deck);
    add_trials(deck.name, other.trials(deck.name));
  }
}

std::vector<Deck> CampaignFile::decks() {
  std::vector<Deck> decks;
  guarded([&] {
    Query names(database_, "SELECT name FROM deck ORDER BY id");
    while (names.next()) decks.push_back(require_deck(names.get<std::string>(0)));
  });
  return decks;
}

std::vector<Trial> CampaignFile::trials(const std::string& deck) {
  std::vector<Trial> trials;
  guarded([&] {
    const Deck stored = require_deck(deck);
    const std::vector<std::string> structures = stored.structure_names();
    Query rows(
        database_,
        "SELECT id, fault, outcome, rank, structure, bytes, stage, bits, element, place, own, "
        "ifnull(touched, 1), ifnull(instruction, ''), wrote, first_byte, cpu_seconds, page_offset, "
        "word, flipped FROM trial LEFT JOIN detail USING (deck, id) "
        "WHERE deck = (SELECT id FROM deck WHERE name = ?) ORDER BY id",
        deck);
    while (rows.next()) {
      const std::optional<Trial> trial = read_trial(rows, stored, structures);
      if (!trial) throw UnusableStore(path());
      trials.push_back(*trial);
    }
  });
  return trials;
}

}  // namespace ueguard
