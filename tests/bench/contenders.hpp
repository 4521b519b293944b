#pragma once

#include <benchmark/benchmark.h>
#include <hs/hs.h>

#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <tokenstop/tokenstop.hpp>
#include <vector>

// Each has `reset`, for a new row, and `push`, which says whether the token completed a stop.
namespace bench {

using Strings = std::vector<std::string>;

class Floor {
 public:
  void reset() { text_.clear(); }
  bool push(std::int32_t /*id*/, std::string_view piece) {
    benchmark::DoNotOptimize(text_.append(piece).data());
    return false;
  }

 private:
  std::string text_;
};

/// With an EOS id and a cap, as a server would have.
inline tokenstop::Rules<> rules_with(tokenstop::StopSet<char> strings,
                                     tokenstop::StopSet<std::int32_t> sequences = {}) {
  tokenstop::Rules rules;
  rules.eos = {2};
  rules.max_tokens = 1U << 30U;
  rules.stop_strings = std::move(strings);
  rules.stop_tokens = std::move(sequences);
  return rules;
}

/// As a chat server would have: Qwen 3's markup, and `hidden` ids that the corpus does not use.
inline tokenstop::Rules<> chat_rules(const Strings& stops, std::size_t hidden) {
  tokenstop::Rules rules = rules_with(stops);
  rules.markup = tokenstop::Markup::preset("qwen3");
  std::vector<std::int32_t> ids(hidden);
  std::iota(ids.begin(), ids.end(), 151643);
  rules.hidden = ids;
  return rules;
}

template <bool WithText, class Payload = tokenstop::NoPayload>
class Tokenstop {
 public:
  explicit Tokenstop(const tokenstop::Rules<>& rules) : stream_(rules) {}
  void reset() { stream_.reset(); }
  [[gnu::always_inline]] bool push(std::int32_t id, std::string_view piece) {
    const auto delta = stream_.push(id, WithText ? piece : std::string_view());
    benchmark::DoNotOptimize(delta.text.data());
    benchmark::DoNotOptimize(delta.text.size());
    benchmark::DoNotOptimize(delta.tokens.data());
    benchmark::DoNotOptimize(delta.tokens.size());
    if constexpr (std::is_same_v<Payload, float>) {
      benchmark::DoNotOptimize(delta.payloads.data());
      benchmark::DoNotOptimize(delta.channels.data());
      benchmark::DoNotOptimize(delta.parts.data());
      benchmark::DoNotOptimize(delta.parts.size());
    }
    return delta.reason.has_value();
  }

 private:
  tokenstop::Stream<std::int32_t, Payload> stream_;
};

/// With a logprob for each token.
using ChatRow = Tokenstop<true, float>;

using Database = std::shared_ptr<hs_database_t>;

inline void require(hs_error_t status) {
  if (status != HS_SUCCESS) throw std::runtime_error("Hyperscan gave " + std::to_string(status));
}

inline Database compile_for_hyperscan(const Strings& stops) {
  std::vector<const char*> literals;
  std::vector<std::size_t> lengths;
  std::vector<unsigned> ids;
  for (const std::string& stop : stops) {
    literals.push_back(stop.data());
    lengths.push_back(stop.size());
    ids.push_back(static_cast<unsigned>(ids.size()));
  }
  const std::vector<unsigned> flags(stops.size());
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  require(hs_compile_lit_multi(literals.data(), flags.data(), ids.data(), lengths.data(),
                               static_cast<unsigned>(stops.size()), HS_MODE_STREAM, nullptr,
                               &database, &error));
  return {database, hs_free_database};
}

/// It only detects: it holds nothing back and releases nothing.
class Hyperscan {
 public:
  explicit Hyperscan(Database database) : database_(std::move(database)) {
    require(hs_alloc_scratch(database_.get(), &scratch_));
    require(hs_open_stream(database_.get(), 0, &stream_));
  }
  Hyperscan(const Hyperscan&) = delete;
  Hyperscan& operator=(const Hyperscan&) = delete;
  ~Hyperscan() {
    hs_close_stream(stream_, nullptr, nullptr, nullptr);
    hs_free_scratch(scratch_);
  }

  void reset() { require(hs_reset_stream(stream_, 0, nullptr, nullptr, nullptr)); }
  bool push(std::int32_t /*id*/, std::string_view piece) {
    const auto halt = [](unsigned, unsigned long long, unsigned long long, unsigned, void*) {
      return 1;
    };
    return hs_scan_stream(stream_, piece.data(), static_cast<unsigned>(piece.size()), 0, scratch_,
                          halt, nullptr) == HS_SCAN_TERMINATED;
  }

 private:
  Database database_;
  hs_scratch_t* scratch_ = nullptr;
  hs_stream_t* stream_ = nullptr;
};

/// A method, not a product: for each stop, search the unsent text and test its suffixes.
class SearchPerStop {
 public:
  explicit SearchPerStop(Strings stops) : stops_(std::move(stops)) {}
  void reset() { unsent_.clear(); }
  bool push(std::int32_t /*id*/, std::string_view piece) {
    const std::string_view text = unsent_.append(piece);
    std::size_t held = 0;
    for (const std::string_view stop : stops_) {
      if (text.find(stop) != std::string_view::npos) return true;
      for (std::size_t size = std::min(text.size(), stop.size() - 1); size > held; --size) {
        if (text.back() == stop[size - 1] &&
            text.substr(text.size() - size) == stop.substr(0, size))
          held = size;
      }
    }
    unsent_.erase(0, text.size() - held);
    return false;
  }

 private:
  Strings stops_;
  std::string unsent_;
};

/// A method, not a product: one KMP table and one cursor for each stop.
class CursorPerStop {
 public:
  explicit CursorPerStop(const Strings& stops) {
    for (const std::string& stop : stops) {
      Cursor& cursor = cursors_.emplace_back(Cursor{stop, {0, 0}, 0});
      for (const char byte : stop.substr(1)) cursor.fallback.push_back(cursor.advance(byte));
    }
  }
  void reset() {
    unsent_.clear();
    for (Cursor& cursor : cursors_) cursor.matched = 0;
  }
  bool push(std::int32_t /*id*/, std::string_view piece) {
    std::size_t held = 0;
    for (Cursor& cursor : cursors_) {
      for (const char byte : piece) {
        if (cursor.advance(byte) == cursor.stop.size()) return true;
      }
      held = std::max(held, cursor.matched);
    }
    unsent_.append(piece);
    unsent_.erase(0, unsent_.size() - held);
    return false;
  }

 private:
  struct Cursor {
    std::size_t advance(char byte) {
      while (matched != 0 && stop[matched] != byte) matched = fallback[matched];
      return matched += stop[matched] == byte ? 1U : 0U;
    }
    std::string stop;
    std::vector<std::size_t> fallback;
    std::size_t matched;
  };
  std::vector<Cursor> cursors_;
  std::string unsent_;
};

}  // namespace bench
