#pragma once

#include <exception>
#include <string>

#include "compiler.hpp"

namespace tokenstop::detail {

/// Runs `action`. If it throws, returns false, with the exception's text in `message` if there is
/// memory for that. It is for failures that should end one row and not the caller's batch.
template <class Action>
bool attempt(Action action, [[maybe_unused]] std::string& message) noexcept {
#if TOKENSTOP_DETAIL_EXCEPTIONS
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    try {
      message = error.what();
    } catch (...) {
      message = "out of memory";  // short enough to need none
    }
  } catch (...) {
    message = "exception";
  }
  return false;
#else
  action();
  return true;
#endif
}

}  // namespace tokenstop::detail
