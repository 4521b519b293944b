#pragma once

#include <cstddef>
#include <utility>

#include "../base/detail/emit_buffer.hpp"
#include "stop_set.hpp"

namespace tokenstop {

/// Finds the first stop in a stream of symbols, and holds back only what may still begin one.
/// Of several stops the one that ends first wins, and of those that end together the longest.
template <class Symbol>
class StopMatcher {
 public:
  using View = typename StopSet<Symbol>::View;

  /// What one call gives. Its views die with the next call on the matcher.
  struct Output {
    View released;             ///< symbols now known to lie before any stop
    View stop;                 ///< the stop that this call completed, else empty
    std::size_t consumed = 0;  ///< how many of the given symbols were taken

    bool matched() const noexcept { return !stop.empty(); }
  };

  explicit StopMatcher(StopSet<Symbol> stops) noexcept : stops_(std::move(stops)) {}

  /// Takes symbols up to the end of the first match. After a match it takes none until `reset`.
  Output push(View chunk) {
    if (matched_) return {};
    State state = state_;
    const std::size_t consumed = stops_.step_until_match(state, chunk);
    buffer_.append(chunk.data(), consumed);
    state_ = state;  // only now, so that a failed allocation changes nothing
    // With nothing consumed, a match in the state is an old one that was passed over.
    const View stop = consumed != 0 ? stops_.match(state_) : View();
    matched_ = !stop.empty();
    buffer_.drop_last(stop.size());
    return {release_all_but(matched_ ? 0 : stops_.hold_length(state_)), stop, consumed};
  }
  Output push(Symbol symbol) { return push(View(&symbol, 1)); }

  /// Like `push`, but a match that ends in this input is passed over.
  Output push_unarmed(View chunk) {
    if (matched_) return {};
    buffer_.append(chunk.data(), chunk.size());
    for (const Symbol symbol : chunk) state_ = stops_.step(state_, symbol);
    return {release_all_but(stops_.hold_length(state_)), {}, chunk.size()};
  }
  Output push_unarmed(Symbol symbol) { return push_unarmed(View(&symbol, 1)); }

  /// Releases what is held. No later match begins in it.
  View flush() noexcept {
    state_ = {};
    return release_all_but(0);
  }

  /// Starts again, dropping what is held and keeping the memory.
  void reset() noexcept {
    state_ = {};
    matched_ = false;
    buffer_.clear();
  }

  bool matched() const noexcept { return matched_; }
  View held() const noexcept { return {buffer_.held().data(), buffer_.size()}; }

 private:
  using State = typename StopSet<Symbol>::State;

  View release_all_but(std::size_t hold) noexcept {
    const auto released = buffer_.release(buffer_.size() - hold);
    return {released.data(), released.size()};
  }

  StopSet<Symbol> stops_;
  State state_{};
  bool matched_ = false;
  detail::EmitBuffer<Symbol> buffer_;  // one for all stops: what is held is a single suffix
};

}  // namespace tokenstop
