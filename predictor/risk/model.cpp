#include "predictor/risk/model.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "predictor/features/archive.hpp"
#include "predictor/features/row.hpp"

namespace ueguard {
namespace {

namespace fs = std::filesystem;

// A change to the feature row, to Provenance or to the order below needs a new version.
constexpr SealFormat kModelFormat{"ueguard model", 1};
constexpr std::uintmax_t kLargestModelFile = 256 << 20;

}  // namespace

bool Provenance::has_skill() const {
  if (held_out_ues == 0) return false;
  // By chance, each UE's rank among the negatives is uniform, with a variance of 1/12.
  return auc > 0.5 + 2 / std::sqrt(12.0 * static_cast<double>(held_out_ues));
}

std::string Model::save() const {
  Packer packer;
  packer(provenance, ue_times, forest.save(), calibration.save());
  return seal(kModelFormat, packer.bytes());
}

Model Model::load(std::string_view bytes) {
  Provenance provenance;
  std::vector<Time> ue_times;
  std::string forest;
  std::string calibration;
  Unpacker(unseal(kModelFormat, bytes))(provenance, ue_times, forest, calibration);
  Model model{Forest::load(forest), HazardModel::load(calibration), provenance, ue_times};
  if (model.forest.width() != feature::kCount) {
    throw Error(fmt::format("its forest reads {} features, not {}", model.forest.width(),
                            std::size_t{feature::kCount}));
  }
  return model;
}

std::string read_model_file(const std::string& path) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(path, failure);
  if (failure) throw InputError(path, 0, failure.message());
  if (size > kLargestModelFile) throw InputError(path, 0, "it is over 256 MiB, so it is no model");
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), size)) throw system_failure(path);
  return bytes;
}

std::string default_starter_path() {
  const fs::path name = "starter.model";
  const fs::path data = UEGUARD_DATADIR;
  std::error_code ignored;
  const fs::path here = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& folder : {here, here / data.lexically_relative(UEGUARD_BINDIR)}) {
    if (fs::exists(folder / name, ignored)) return (folder / name).lexically_normal();
  }
  return data / name;
}

}  // namespace ueguard
