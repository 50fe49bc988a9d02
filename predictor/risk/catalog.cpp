#include "predictor/risk/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "predictor/domain/text.hpp"
#include "predictor/domain/trust.hpp"
#include "predictor/features/archive.hpp"

namespace ueguard {
namespace {

constexpr SealFormat kCatalogFormat{"ueguard model list", 1};
constexpr std::string_view kCatalogBlob = "models";
constexpr std::string_view kModelPrefix = "model/";

std::string blob_of(std::string_view name) { return fmt::format("{}{}", kModelPrefix, name); }

NamedModel parse_model(const std::string& name, const std::string& place, std::string_view bytes) {
  try {
    return {name, Model::load(bytes), checksum(bytes), {}};
  } catch (const Error& error) {
    throw InputError(place, 0, error.what());
  }
}

}  // namespace

Catalog Catalog::read(const Store& store) {
  Catalog catalog;
  const std::optional<std::string> bytes = store.blob(kCatalogBlob);
  if (!bytes) return catalog;
  try {
    Unpacker(unseal(kCatalogFormat, *bytes))(catalog.entries_, catalog.served_, catalog.pinned_);
  } catch (const Error& error) {
    throw DamagedCatalog(fmt::format(
        "the store's list of models: {}; `ueguard train` starts a new one", error.what()));
  }
  return catalog;
}

void Catalog::write(Store& store) const {
  Packer packer;
  packer(entries_, served_, pinned_);
  store.put_blob(kCatalogBlob, seal(kCatalogFormat, packer.bytes()));
  for (const std::string& blob : store.blob_names(kModelPrefix)) {
    if (!has(blob.substr(kModelPrefix.size()))) store.erase_blob(blob);
  }
}

bool Catalog::has(std::string_view name) const {
  return name == kStarterName ||
         std::any_of(entries_.begin(), entries_.end(),
                     [&](const Entry& entry) { return entry.name == name; });
}

std::string Catalog::serving() const {
  return served_.empty() ? std::string(kStarterName) : served_.back();
}

std::string Catalog::add(Store& store, const Model& model, Time now) {
  // Numbers only rise, so that a name in an old decision never comes to mean another model.
  const std::string last = entries_.empty() ? "" : entries_.back().name;
  const auto number = parse_integer<std::uint64_t>(last.substr(last.find('.') + 1)).value_or(0);
  std::string name = fmt::format("{}.{}", format_time(now).substr(0, 10), number + 1);
  entries_.push_back({name, now, model.provenance});
  store.put_blob(blob_of(name), model.save());
  prune();
  return name;
}

void Catalog::prune() {
  const auto needed = served_.end() - std::min<std::ptrdiff_t>(served_.size(), 2);
  const auto old = entries_.end() - std::min(entries_.size(), kModelsKept);
  const auto unneeded = [&](const Entry& entry) {
    return std::find(needed, served_.end(), entry.name) == served_.end();
  };
  entries_.erase(std::remove_if(entries_.begin(), old, unneeded), old);
  served_.erase(std::remove_if(served_.begin(), served_.end(),
                               [&](const std::string& name) { return !has(name); }),
                served_.end());
}

void Catalog::serve(const std::string& name) {
  if (!has(name)) {
    throw Error(fmt::format("there is no model {}; `ueguard models` lists them", quote(name)));
  }
  if (name != serving()) served_.push_back(name);
}

void Catalog::roll_back() {
  if (served_.empty()) throw Error("no model served before the starter");
  served_.pop_back();
}

NamedModel as_new_model(const Model& model) { return {"new", model, checksum(model.save()), {}}; }

NamedModel load_model(const Store& store, const Settings& settings, const std::string& name) {
  if (name != kStarterName) {
    return parse_model(name, fmt::format("model {}", name), store.blob(blob_of(name)).value_or(""));
  }
  const std::string& given = settings.model.starter;
  const std::string path = given.empty() ? default_starter_path() : given;
  require_trusted(path, settings.store.database);
  return parse_model(name, path, read_model_file(path));
}

NamedModel load_serving_model(const Store& store, const Settings& settings) {
  NamedModel found;
  std::vector<std::string> problems;
  try {
    const std::string name = Catalog::read(store).serving();
    if (name != kStarterName) return load_model(store, settings, name);
  } catch (const DamagedCatalog& error) {
    problems.emplace_back(error.what());
  } catch (const InputError& error) {
    problems.push_back(fmt::format("{}; `ueguard train` makes a new one", error.what()));
  }
  try {
    found = load_model(store, settings, std::string(kStarterName));
  } catch (const Error& error) {
    problems.push_back(fmt::format(
        "the starter model cannot serve: {}; risk rests on base rates alone", error.what()));
  }
  found.problems = problems;
  return found;
}

std::string catalog_stamp(const Store& store) { return store.blob(kCatalogBlob).value_or(""); }

}  // namespace ueguard
