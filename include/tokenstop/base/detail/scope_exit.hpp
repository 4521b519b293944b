#pragma once

#include <utility>

namespace tokenstop::detail {

/// Cleans up after code that may throw, in a way that also compiles without exceptions.
template <class Action>
class ScopeExit {
 public:
  explicit ScopeExit(Action action) : action_(std::move(action)) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { action_(); }

 private:
  Action action_;
};

}  // namespace tokenstop::detail
