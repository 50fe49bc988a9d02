#include "predictor/learn/forest_file.hpp"

#include <dlib/random_forest.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <cmath>
#include <sstream>

#include "predictor/domain/error.hpp"
#include "predictor/domain/text.hpp"

namespace ueguard {
namespace {

using DlibForest = dlib::random_forest_regression_function<>;
using DlibSplit = dlib::internal_tree_node<dlib::dense_feature_extractor>;

constexpr std::string_view kForestMagic = "UEFOREST";
constexpr unsigned char kForestVersion = 1;

std::string forest_header(std::string_view body) {
  XXH64_canonical_t checksum;
  XXH64_canonicalFromHash(&checksum, XXH64(body.data(), body.size(), 0));
  std::string header(kForestMagic);
  header += static_cast<char>(kForestVersion);
  header.append(std::begin(checksum.digest), std::end(checksum.digest));
  return header;
}

dlib::dense_feature_extractor extractor_of(std::size_t width) {
  dlib::dense_feature_extractor extractor;
  extractor.setup({dlib::zeros_matrix<double>(static_cast<long>(width), 1)}, {0});
  return extractor;
}

DlibForest to_dlib(const GrownForest& forest) {
  std::vector<std::vector<DlibSplit>> splits;
  std::vector<std::vector<float>> leaves;
  for (const Tree& tree : forest.trees) {
    std::vector<DlibSplit>& nodes = splits.emplace_back();
    for (const Split& split : tree.splits) {
      nodes.push_back({split.children[0], split.children[1], split.threshold, split.feature});
    }
    leaves.push_back(tree.leaves);
  }
  return {extractor_of(forest.width), std::move(splits), std::move(leaves)};
}

void require_sound(bool sound, std::string_view fault) {
  if (!sound) throw Error(fmt::format("the forest is damaged: {}", fault));
}

// Dlib's own reader allocates whatever a length says, so here it is given only single numbers.
class ForestReader {
 public:
  explicit ForestReader(std::string_view body) : in_(std::string(body)) {}

  GrownForest read() {
    GrownForest forest;
    expect_name("random_forest_regression_function");
    expect_name("dense_feature_extractor");
    forest.width = next<std::size_t>();
    for (std::size_t trees = length(); trees > 0; --trees) {
      forest.trees.emplace_back().splits = splits();
    }
    require_sound(length() == forest.trees.size(), "not every tree has leaves");
    for (Tree& tree : forest.trees) tree.leaves = numbers();
    for (Tree& tree : forest.trees) tree.leaf_weights = numbers();
    require_sound(in_.peek() == EOF, "bytes follow its end");
    return forest;
  }

 private:
  template <class Value>
  Value next() {
    using dlib::deserialize;
    Value value{};
    deserialize(value, in_);
    return value;
  }

  // Given a stray byte, Dlib would read a float in an old form, as text.
  float number() { return next<dlib::float_details>(); }

  std::size_t length() {
    const auto count = next<std::size_t>();
    const auto bytes_left = static_cast<std::size_t>(in_.rdbuf()->in_avail());
    require_sound(count <= bytes_left, "a list is longer than the file");
    return count;
  }

  void expect_name(std::string_view expected) {
    std::string name(length(), '\0');
    in_.read(name.data(), static_cast<std::streamsize>(name.size()));
    require_sound(name == expected, "it holds no Dlib forest");
  }

  std::vector<Split> splits() {
    std::vector<Split> splits(length());
    for (Split& split : splits) {
      split = {{next<std::uint32_t>(), next<std::uint32_t>()}, number(), next<std::uint32_t>()};
    }
    return splits;
  }

  std::vector<float> numbers() {
    std::vector<float> numbers(length());
    for (float& each : numbers) each = number();
    return numbers;
  }

  std::istringstream in_;
};

// With one more leaf than splits, and each node the later child of one split, it is a tree.
void check_tree(const Tree& tree, std::size_t width) {
  require_sound(tree.leaves.size() == tree.splits.size() + 1,
                "a tree has the wrong number of leaves");
  require_sound(tree.leaf_weights.size() == tree.leaves.size(), "not every leaf has a weight");
  std::vector<bool> reached(tree.splits.size() + tree.leaves.size());
  for (std::size_t node = 0; node < tree.splits.size(); ++node) {
    const Split& split = tree.splits[node];
    require_sound(split.feature < width, "a split is on a feature that rows do not have");
    require_sound(!std::isnan(split.threshold), "a threshold is not a number");
    for (const std::uint32_t child : split.children) {
      require_sound(child < reached.size(), "a split leads out of its tree");
      require_sound(child > node && !reached[child], "a split leads to a node already reached");
      reached[child] = true;
    }
  }
  for (const float leaf : tree.leaves) {
    require_sound(leaf >= 0 && leaf <= 1, "a leaf's score is not between 0 and 1");
  }
  for (const float weight : tree.leaf_weights) {
    require_sound(weight > 0 && std::isfinite(weight), "a leaf's weight is not above zero");
  }
}

std::string_view checked_body(std::string_view bytes) {
  require_sound(bytes.size() >= kForestHeaderSize && starts_with(bytes, kForestMagic),
                "it does not begin as a forest does");
  const auto version = static_cast<unsigned char>(bytes[kForestMagic.size()]);
  if (version > kForestVersion) {
    throw Error(fmt::format("the forest has format {}, which needs a later ueguard", version));
  }
  const std::string_view body = bytes.substr(kForestHeaderSize);
  require_sound(starts_with(bytes, forest_header(body)), "its checksum is wrong");
  return body;
}

}  // namespace

std::string write_forest(const GrownForest& forest) {
  std::ostringstream out;
  serialize(to_dlib(forest), out);
  for (const Tree& tree : forest.trees) dlib::serialize(tree.leaf_weights, out);
  const std::string body = out.str();
  return forest_header(body) + body;
}

GrownForest read_forest(std::string_view bytes) {
  GrownForest forest;
  try {
    forest = ForestReader(checked_body(bytes)).read();
  } catch (const dlib::serialization_error&) {
    require_sound(false, "a number is malformed or cut off");
  }
  require_sound(forest.width > 0 && forest.width <= kMostFeatures, "its row width is impossible");
  require_sound(!forest.trees.empty(), "it has no trees");
  for (const Tree& tree : forest.trees) check_tree(tree, forest.width);
  return forest;
}

}  // namespace ueguard
