// ueguard import: read logs into the store.
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "plugin/slurm/slurm_cluster.hpp"
#include "predictor/domain/path.hpp"
#include "predictor/domain/plural.hpp"
#include "predictor/domain/text.hpp"
#include "predictor/follow/clocks.hpp"
#include "predictor/formats/reader.hpp"
#include "predictor/store/own_files.hpp"
#include "predictor/store/sink.hpp"
#include "tools/ueguard/history.hpp"
#include "tools/ueguard/progress.hpp"
#include "tools/ueguard/site.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kLinesNamedOfFile = 5;

class ImportSink : public StoreSink {
 public:
  explicit ImportSink(Store& store) : StoreSink(store), store_(store), corrections_(store) {}

  void add(const Record& record) override {
    Record own = corrections_.applied_to(record);
    if (own.kind == Kind::failure) own.node = host_of_node(own.node);
    StoreSink::add(own);
  }

  void start_file(const std::string& path) {
    start_source(source_name(path));
    hosts_.reset();
    path_ = path;
    unclear_before_ = unclear_;
  }

  // A listing is as old as its file, so that old ones can be imported in any order.
  void inventory(std::string_view node, std::optional<Time> time,
                 const std::vector<InventoryEntry>& slots) override {
    struct stat file {};
    if (!time && path_ != "-" && ::stat(path_.c_str(), &file) == 0 && S_ISREG(file.st_mode)) {
      time = from_epoch(file.st_mtime);
    }
    StoreSink::inventory(node, time, slots);
    modules_ += slots.size();
  }

  void not_understood(std::size_t line, std::string_view cause) override {
    const std::string name = path_ == "-" ? "standard input" : path_;
    const std::size_t of_file = ++unclear_ - unclear_before_;
    if (of_file <= kLinesNamedOfFile) complain(InputError(name, line, cause).what());
    if (of_file == kLinesNamedOfFile + 1) complain(name + ": more such lines are only counted");
  }

  std::string summary() const {
    return fmt::format("{} added, {} already known, {} not understood{}",
                       count_of(tally().added, "event"), tally().known, count_of(unclear_, "line"),
                       modules_ == 0 ? "" : ", " + count_of(modules_, "DIMM") + " listed");
  }

 private:
  // Slurm lists a death under the NodeName, and it belongs with the errors of that node's host.
  std::string_view host_of_node(std::string_view node) {
    if (!hosts_) hosts_ = hosts_by_node_name(store_);
    const auto host = hosts_->find(lowercase(node));
    return host == hosts_->end() ? node : host->second;
  }

  const Store& store_;
  std::optional<std::map<std::string, std::string>> hosts_;
  ClockCorrections corrections_;
  std::string path_;
  std::size_t unclear_ = 0;
  std::size_t unclear_before_ = 0;
  std::size_t modules_ = 0;
};

// A host's lines are stored by its names, so a new store learns Slurm's before it reads any.
void learn_slurm_names(Store& store) {
  if (store.span() || !SlurmCluster::is_configured()) return;
  try {
    SlurmCluster cluster;
    cluster.require_controller();
    const std::vector<ClusterNode>& nodes = cluster.refresh().nodes;
    change_node_names(store, [&](NodeNames& names) { names.set_slurm_nodes(nodes); });
  } catch (const Error& error) {
    complain(error.what() + std::string("; a NodeName and its host's name may count as two nodes"));
  }
}

class Import : public Command {
 public:
  void declare(Options& options) override {
    options.add("FILE", paths_, "logs, folders of logs, or - for standard input",
                Options::kAtLeastOne);
    site_.declare(options);
    const auto add = [&](std::string_view name, void (ReadOptions::*set)(std::string_view),
                         std::string_view help, Options::Count count = Options::kAtMostOne) {
      const Options::Take take = [this, set](const std::string& text) {
        (read_.*set)(text);
        zone_given_ = zone_given_ || set == &ReadOptions::set_timezone;
      };
      options.add(name, take, help, count);
    };
    add("--format NAME", &ReadOptions::set_format, format_names() + " (default: by content)");
    add("--node NAME", &ReadOptions::set_node, "the node, for logs that name none");
    add("--year YEAR", &ReadOptions::set_year, "the year of the first line, for logs with none");
    add("--timezone ZONE", &ReadOptions::set_timezone, "the zone of times that name none");
    add("--boot-time TIME", &ReadOptions::set_boot_time, "when the node booted, for plain dmesg");
    add("--date-order dmy|mdy", &ReadOptions::set_date_order, "how to read 03/01/2026");
    add("--column FIELD=HEADER[+HEADER]", &ReadOptions::add_column,
        "the CSV column that holds a field of `ueguard events`", Options::kAny);
    add("--kind [VALUE=]KIND", &ReadOptions::add_kind,
        "what a CSV file's word, or any other row, is: ce, ue, ue_warning, boot, failure or skip",
        Options::kAny);
  }

  ExitStatus run() override {
    // A file size limit then gives an error, like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    const Settings settings = site_.settings();
    const auto& sources = settings.sources;
    read_.xids = settings.xid;
    if (!zone_given_ && !sources.timezone.empty()) read_.set_timezone(sources.timezone);
    Store store = open_or_make_store(settings);
    for (const std::string& path : paths_) find_files(path, settings.store.database);
    learn_slurm_names(store);
    ImportSink sink(store);
    const std::size_t read = import_files(sink);
    const std::string share = read == files_.size() ? "" : fmt::format("{} of ", read);
    fmt::print("{}{} read: {}\n", share, count_of(files_.size(), "file"), sink.summary());
    return failed_ ? kFailed : kDone;
  }

 private:
  void report(std::string_view problem) {
    complain(problem);
    failed_ = true;
  }

  // The site's store is for the engine too, which runs as SlurmUser.
  Store open_or_make_store(const Settings& settings) const {
    const std::string folder = folder_of(settings.store.database);
    const bool made_by_root =
        site_.database().empty() && ::geteuid() == 0 && ::access(folder.c_str(), F_OK) != 0;
    Store store = open_with_labels(settings, Store::Access::create);
    if (made_by_root) {
      complain(fmt::format(
          "made {0} for root alone; so that the engine can use it, run `chown -R USER {0}` with "
          "your SlurmUser",
          folder));
    }
    return store;
  }

  void find_files(const std::string& path, const std::string& database) {
    namespace fs = std::filesystem;
    std::error_code error;
    if (is_file_of_store(path, database)) {
      return complain(path + ": skipped, as it is a file of the store itself");
    }
    if (path == "-" || !fs::is_directory(path, error)) return files_.push_back(path);
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator at(path, error); !error && at != fs::directory_iterator();
         at.increment(error)) {
      entries.push_back(*at);
    }
    if (error) report(path + ": " + error.message());
    std::sort(entries.begin(), entries.end());
    for (const fs::directory_entry& entry : entries) {
      const std::string name = entry.path().filename();
      // SQLite reads these with their database.
      const bool journal = ends_with(name, "-wal") || ends_with(name, "-shm");
      if (name[0] == '.' || journal) continue;
      // A link to a folder could lead in a circle, and a pipe would never end.
      const bool folder = entry.is_directory(error) && !entry.is_symlink(error);
      if (folder || entry.is_regular_file(error)) find_files(entry.path(), database);
    }
  }

  // Returns how many it read to their end.
  std::size_t import_files(ImportSink& sink) {
    Progress progress("importing");
    std::size_t read = 0;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      sink.start_file(files_[i]);
      const auto show = [&](double share) { progress.show((i + share) / files_.size()); };
      try {
        read_log(files_[i], read_, sink, show);
        ++read;
      } catch (const InputError& error) {
        report(error.what());
      }
    }
    sink.flush();
    return read;
  }

  Site site_;
  ReadOptions read_;
  bool zone_given_ = false;
  std::vector<std::string> paths_;
  std::vector<std::string> files_;
  bool failed_ = false;
};

const Registered<Import> kImport(Group::history, "import", "Read logs into the store");

}  // namespace
}  // namespace ueguard
