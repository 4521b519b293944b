#include <map>
#include <set>

#include "../support/catch.hpp"
#include "../support/differential.hpp"
#include "../support/random_chat.hpp"

using namespace differential;

namespace {

struct InjectedFailure {};

/// A KV cache that knows each slot's owner, and so notices a stale or double-freed slot.
class MockCache {
 public:
  void use(const Row<Token, std::size_t>& row, bool was_suspended) {
    const auto [owner, is_new] = owners_.emplace(row.slot(), row.id());
    REQUIRE(owner->second == row.id());
    if (!is_new) return;
    REQUIRE_FALSE(row.input());
    if (was_suspended) return;
    REQUIRE(row.id() >= next_admitted_);  // first come, first served, and never twice
    newest_ = std::max(newest_, row.id() + 1);
  }

  /// Rows that join in one call may stand in any order.
  void begin_call() { next_admitted_ = newest_; }

  void free(std::size_t slot, RowId id) {
    REQUIRE(owners_.count(slot) == 1);
    REQUIRE(owners_[slot] == id);
    owners_.erase(slot);
  }

  bool empty() const { return owners_.empty(); }

 private:
  std::map<std::size_t, RowId> owners_;
  RowId next_admitted_ = 0;
  RowId newest_ = 0;
};

class Server {
 public:
  Server(std::uint64_t seed, const LoopOptions<Token>& options)
      : random_(seed),
        generator_(short_rows(), seed),
        chats_(seed),
        options_(options),
        loop_(std::ref(*this), options) {}

  void serve(std::size_t count) {
    while (requests_.size() < count || loop_.unfinished() != 0) {
      while (requests_.size() < count && random_.one_in(2)) arrive();
      if (random_.one_in(10)) cancel_someone();
      move_someone();
      try {
        loop_.step([&](const auto& delta) { return on_delta(delta); });
      } catch (const InjectedFailure&) {
        ++throws_;
      }
    }
    for (const auto& result : loop_.run()) verify(result);
    CHECK(cache_.empty());
    CHECK(verified_ == requests_.size());
    CHECK(throws_ > count / 20);
    CHECK(reasons_.size() == 7);
    CHECK(evictions_ > count / 100);
  }

  void operator()(Batch<Token, std::size_t>& batch) {
    if (options_.capacity)
      REQUIRE((options_.layout == Layout::Padded ? batch.size() == options_.capacity
                                                 : batch.size() <= options_.capacity));
    std::vector<RowId> ids;
    offering_.clear();
    cache_.begin_call();
    bool any_live = false;
    for (auto& row : batch) {
      ids.push_back(row.id());
      if (row.frozen()) {
        row.emit(999, "junk", 999);
        continue;
      }
      any_live = true;
      REQUIRE(suspended_.count(row.id()) == 0);
      cache_.use(row, requests_[row.id()].was_suspended);
      if (row.previous_index()) REQUIRE(last_batch_.at(*row.previous_index()) == row.id());
      answer(row);
    }
    REQUIRE(any_live);
    if (random_.one_in(20)) throw InjectedFailure();
    last_batch_ = ids;
    for (const auto& [id, position] : offering_) requests_[id].offered = position;
  }

 private:
  struct Request {
    Script script;
    Result<Token, std::size_t> streamed = {};  // by the loop
    Result<Token, std::size_t> all = {};       // with what came before the loop adopted it
    std::size_t offered = 0;                   // in calls that returned
    std::size_t prefill_position = 0;
    bool cancelled = false;
    bool was_suspended = false;
  };

  Script chat() {
    Script script = chats_.next();
    script.max_tokens = std::min(script.max_tokens.value_or(SIZE_MAX), script.samples.size());
    return script;
  }

  void arrive() {
    Request& request =
        requests_.emplace_back(Request{random_.one_in(2) ? chat() : generator_.next().rows[0]});
    const std::size_t length = reference(request.script).sampled;
    const RowId id = length > 1 && random_.one_in(4)
                         ? loop_.adopt(start_elsewhere(request, random_.below(length)))
                         : loop_.add(request.script.rules());
    REQUIRE(id == requests_.size() - 1);
  }

  static Stream<Token, std::size_t> start_elsewhere(Request& request, std::size_t tokens) {
    Stream<Token, std::size_t> stream(request.script.rules());
    for (std::size_t k = 0; k < tokens; ++k) {
      const Sample& sample = request.script.samples[k];
      request.all.append(stream.push(sample.id, sample.piece, k));
    }
    request.offered = request.prefill_position = tokens;
    return stream;
  }

  void cancel_someone() {
    if (requests_.empty()) return;
    const RowId id =
        requests_.size() - 1 - random_.below(std::min<std::size_t>(requests_.size(), 6));
    requests_[id].cancelled |= loop_.cancel(id);
  }

  void move_someone() {
    if (!suspended_.empty() && random_.one_in(3)) {
      loop_.resume(suspended_.extract(suspended_.begin()).value());
    }
    if (last_batch_.empty() || !random_.one_in(4)) return;
    const RowId id = random_.pick(last_batch_);
    if (id == no_row || !loop_.suspend(id)) return;
    suspended_.insert(id);
    requests_[id].was_suspended = true;
  }

  void answer(Row<Token, std::size_t>& row) {
    const std::vector<Sample>& samples = requests_[row.id()].script.samples;
    REQUIRE(row.position() == requests_[row.id()].offered);
    const bool is_prefill = row.position() == requests_[row.id()].prefill_position;
    REQUIRE(row.input() ==
            (is_prefill ? std::nullopt : std::optional(samples[row.position() - 1].id)));
    offering_[row.id()] = row.position();
    if (random_.one_in(8)) return row.defer();
    if (random_.one_in(60)) return row.finish(Reason::Error, "injected");
    if (random_.one_in(60)) return;
    offering_[row.id()] += random_.between(1, 4);
    for (std::size_t k = row.position(); k < offering_[row.id()]; ++k) {
      const Sample sample = k < samples.size() ? samples[k] : Sample{999, "junk"};
      row.emit(sample.id, sample.piece, k);
    }
  }

  bool on_delta(const RowDelta<Token, std::size_t>& delta) {
    if (delta.freed_slot) cache_.free(*delta.freed_slot, delta.id);
    if (delta.freed_slot && !delta.reason) {
      REQUIRE(delta.empty());
      requests_[delta.id].prefill_position = delta.sampled;
      ++evictions_;
    }
    REQUIRE_FALSE(requests_[delta.id].streamed.reason);
    if (random_.one_in(4)) move_someone();
    if (random_.one_in(20)) cancel_someone();
    if (random_.one_in(30)) arrive();
    requests_[delta.id].streamed.append(delta);
    requests_[delta.id].all.append(delta);
    if (delta.reason && random_.one_in(2)) verify(loop_.take(delta.id).value());
    if (random_.one_in(20)) throw InjectedFailure();
    const bool hangs_up = random_.one_in(30);
    requests_[delta.id].cancelled |= hangs_up && !delta.reason;
    return !hangs_up;
  }

  /// The result is that of the row alone, on all the tokens that it was offered.
  void verify(const Result<Token, std::size_t>& result, RowId id) {
    const Request& request = requests_[id];
    Script script = request.script;
    script.samples.resize(std::min(script.samples.size(), request.offered));
    Outcome expected = reference(script);
    if (expected.reason == Reason::Cancelled && result.reason == Reason::Error)
      expected.reason = Reason::Error;
    // A stop in undecided bytes outranks the cancellation.
    if (result.reason != Reason::StopString) {
      REQUIRE(request.cancelled == (result.reason == Reason::Cancelled));
    }
    REQUIRE(printed(request.all) == printed(expected));
    REQUIRE(printed(result) == printed(request.streamed));
    REQUIRE(result.payloads == request.streamed.payloads);
    REQUIRE(request.all.payloads.size() == request.all.tokens.size());
    for (std::size_t k = 0; k < expected.tokens.size(); ++k) REQUIRE(request.all.payloads[k] == k);
    ++reasons_[*result.reason];
    ++verified_;
  }
  void verify(const RowResult<Token, std::size_t>& result) { verify(result, result.id); }

  testing::detail::Random random_;
  ScenarioGenerator generator_;
  RandomChat chats_;
  LoopOptions<Token> options_;
  BatchDecodeLoop<Token, std::size_t> loop_;
  MockCache cache_;
  std::vector<Request> requests_;
  std::vector<RowId> last_batch_;
  std::set<RowId> suspended_;
  std::map<RowId, std::size_t> offering_;  // where each row will stand if this call returns
  std::map<Reason, std::size_t> reasons_;
  std::size_t verified_ = 0;
  std::size_t throws_ = 0;
  std::size_t evictions_ = 0;
};

}  // namespace

TEST_CASE("a server under random traffic gives each request what it would get alone") {
  const Layout layout = GENERATE(Layout::Padded, Layout::Compact);
  const auto capacity = GENERATE(std::optional<std::size_t>(), std::optional<std::size_t>(1),
                                 std::optional<std::size_t>(5));
  Server(capacity.value_or(0), {layout, capacity}).serve(2000);
}
