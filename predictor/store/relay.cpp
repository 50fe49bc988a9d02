#include "predictor/store/relay.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <utility>

#include "predictor/domain/error.hpp"
#include "predictor/store/prefetch.hpp"

namespace ueguard {
namespace {

constexpr std::size_t kRecordsInBatch = 2048;
constexpr std::size_t kTextOfBatch = 64 << 10;
// About 40 MB, so that reading goes on while the sink commits.
constexpr std::size_t kMostWaitingBatches = 128;

struct Batch {
  std::vector<Record> records;
  // What the records' texts point into, so it never grows past its capacity.
  std::vector<char> text;
  std::vector<std::function<void(RecordSink&)>> other_calls;
};

class BatchQueue {
 public:
  void put(Batch batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || batches_.size() < kMostWaitingBatches; });
    if (closed_) throw Error("the records are no longer wanted");
    batches_.push_back(std::move(batch));
    changed_.notify_all();
  }

  // Nothing when it is closed and empty.
  std::optional<Batch> take() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !batches_.empty(); });
    if (batches_.empty()) return std::nullopt;
    Batch batch = std::move(batches_.front());
    batches_.pop_front();
    changed_.notify_all();
    return batch;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> batches_;
  bool closed_ = false;
};

// Whichever side ends first, and however, the other must not wait for it.
struct Closing {
  BatchQueue& queue;
  ~Closing() { queue.close(); }
};

class BatchingSink : public RecordSink {
 public:
  explicit BatchingSink(BatchQueue& queue) : queue_(queue) {}

  void add(const Record& record) override {
    const std::size_t size = record.node.size() + record.dimm.size();
    if (batch_.records.size() == batch_.records.capacity() ||
        batch_.text.size() + size > batch_.text.capacity()) {
      send();
      batch_.records.reserve(kRecordsInBatch);
      batch_.text.reserve(std::max(kTextOfBatch, size));
    }
    prefetch_room();
    Record& copy = batch_.records.emplace_back(record);
    copy.node = keep(record.node);
    copy.dimm = keep(record.dimm);
  }

  void inventory(std::string_view node, std::optional<Time> time,
                 const std::vector<InventoryEntry>& slots) override {
    later([=, node = std::string(node)](RecordSink& sink) { sink.inventory(node, time, slots); });
  }

  void alive(std::string_view node, Time time, Sign sign) override {
    later([=, node = std::string(node)](RecordSink& sink) { sink.alive(node, time, sign); });
  }

  void not_understood(std::size_t line, std::string_view cause) override {
    later([=, cause = std::string(cause)](RecordSink& sink) { sink.not_understood(line, cause); });
  }

  void send() { queue_.put(std::exchange(batch_, {})); }

 private:
  // A new batch's memory is cold, or in the other thread's cache.
  void prefetch_room() const {
    constexpr std::size_t kRecordsAhead = 8;
    const std::size_t ahead = std::min(batch_.records.size() + kRecordsAhead, kRecordsInBatch - 1);
    prefetch_whole(batch_.records.data() + ahead);
  }

  std::string_view keep(std::string_view text) {
    const auto at = batch_.text.insert(batch_.text.end(), text.begin(), text.end());
    return {batch_.text.data() + (at - batch_.text.begin()), text.size()};
  }

  void later(std::function<void(RecordSink&)> call) {
    batch_.other_calls.push_back(std::move(call));
    if (batch_.other_calls.size() == kRecordsInBatch) send();
  }

  BatchQueue& queue_;
  Batch batch_;
};

}  // namespace

void relay_records(const std::function<void(RecordSink&)>& read, RecordSink& sink) {
  BatchQueue queue;
  std::future<void> reader = std::async(std::launch::async, [&] {
    const Closing closing{queue};
    BatchingSink batches(queue);
    try {
      read(batches);
    } catch (...) {
      batches.send();
      throw;
    }
    batches.send();
  });
  const Closing closing{queue};
  while (const std::optional<Batch> batch = queue.take()) {
    for (const Record& record : batch->records) sink.add(record);
    for (const auto& call : batch->other_calls) call(sink);
  }
  reader.get();
}

}  // namespace ueguard
