#include <map>

#include "../support/catch.hpp"
#include "../support/differential.hpp"

using namespace differential;

namespace {

struct InjectedFailure {};

/// A KV cache that knows each slot's owner, and so notices a stale or double-freed slot.
class MockCache {
 public:
  void use(const Row<Token, std::size_t>& row) {
    const auto [owner, is_new] = owners_.emplace(row.slot(), row.id());
    REQUIRE(owner->second == row.id());
    if (!is_new) return;
    REQUIRE(row.position() == 0);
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
        generator_(everything(), seed),
        options_(options),
        loop_(std::ref(*this), options) {}

  void serve(std::size_t count) {
    while (requests_.size() < count || loop_.unfinished() != 0) {
      while (requests_.size() < count && random_.one_in(2)) arrive();
      if (random_.one_in(10)) cancel_someone();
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
      cache_.use(row);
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
    Result<Token, std::size_t> streamed = {};
    std::size_t offered = 0;  // in calls that returned
    bool cancelled = false;
  };

  void arrive() {
    requests_.push_back({generator_.next().rows[0]});
    REQUIRE(loop_.add(requests_.back().script.rules()) == requests_.size() - 1);
  }

  void cancel_someone() {
    if (requests_.empty()) return;
    const RowId id =
        requests_.size() - 1 - random_.below(std::min<std::size_t>(requests_.size(), 6));
    requests_[id].cancelled |= loop_.cancel(id);
  }

  void answer(Row<Token, std::size_t>& row) {
    const std::vector<Sample>& samples = requests_[row.id()].script.samples;
    REQUIRE(row.position() == requests_[row.id()].offered);
    REQUIRE(row.input() ==
            (row.position() == 0 ? std::nullopt : std::optional(samples[row.position() - 1].id)));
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
    REQUIRE_FALSE(requests_[delta.id].streamed.reason);
    if (random_.one_in(20)) cancel_someone();
    if (random_.one_in(30)) arrive();
    requests_[delta.id].streamed.append(delta);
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
    REQUIRE(request.cancelled == (result.reason == Reason::Cancelled));
    REQUIRE(fmt::format("{}", result) ==
            fmt::format("{}", static_cast<const Result<Token>&>(expected)));
    REQUIRE(fmt::format("{}", result) == fmt::format("{}", request.streamed));
    REQUIRE(result.payloads.size() == result.tokens.size());
    for (std::size_t k = 0; k < result.payloads.size(); ++k) REQUIRE(result.payloads[k] == k);
    ++reasons_[*result.reason];
    ++verified_;
  }
  void verify(const RowResult<Token, std::size_t>& result) { verify(result, result.id); }

  testing::detail::Random random_;
  ScenarioGenerator generator_;
  LoopOptions<Token> options_;
  BatchDecodeLoop<Token, std::size_t> loop_;
  MockCache cache_;
  std::vector<Request> requests_;
  std::vector<RowId> last_batch_;
  std::map<RowId, std::size_t> offering_;  // where each row will stand if this call returns
  std::map<Reason, std::size_t> reasons_;
  std::size_t verified_ = 0;
  std::size_t throws_ = 0;
};

}  // namespace

TEST_CASE("a server under random traffic gives each request what it would get alone") {
  const Layout layout = GENERATE(Layout::Padded, Layout::Compact);
  const auto capacity = GENERATE(std::optional<std::size_t>(), std::optional<std::size_t>(1),
                                 std::optional<std::size_t>(5));
  Server(capacity.value_or(0), {layout, capacity}).serve(2000);
}
