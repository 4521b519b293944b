#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <utility>

#include "detail/compiler.hpp"

namespace tokenstop {

/// Bad rules, bad JSON or a misused loop. `what()` names the operation, the value and its place.
class Error : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

namespace detail {

[[noreturn]] inline void raise(const Error& error) {
#if TOKENSTOP_DETAIL_EXCEPTIONS
  throw error;
#else
  std::fprintf(stderr, "tokenstop: %s\n", error.what());
  std::abort();
#endif
}

}  // namespace detail

/// A value, or the Error that stands in its place.
template <class T>
class [[nodiscard]] Expected {
 public:
  Expected(T value) : value_(std::move(value)) {}
  Expected(const Error& error) : error_(error) {}

  explicit operator bool() const noexcept { return value_.has_value(); }

  /// Throws the error if there is one; without exceptions, prints it and aborts.
  const T& value() const& {
    if (!value_) detail::raise(*error_);
    return *value_;
  }
  T& value() & {
    if (!value_) detail::raise(*error_);
    return *value_;
  }
  T value() && {
    if (!value_) detail::raise(*error_);
    return std::move(*value_);
  }

  /// These check as `value` does.
  const T& operator*() const& { return value(); }
  T& operator*() & { return value(); }
  const T* operator->() const { return &value(); }
  T* operator->() { return &value(); }

  const Error& error() const {
    if (!error_) detail::raise(Error("Expected::error: there is a value, and no error"));
    return *error_;
  }

 private:
  std::optional<T> value_;
  std::optional<Error> error_;
};

}  // namespace tokenstop
