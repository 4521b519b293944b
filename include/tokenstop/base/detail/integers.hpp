#pragma once

#include <type_traits>

namespace tokenstop::detail {

template <class T>
constexpr bool is_negative([[maybe_unused]] T value) {
  if constexpr (std::is_signed_v<T>) {
    return value < 0;
  } else {
    return false;
  }
}

/// Whether `To` can hold `value`: std::in_range for C++17.
template <class To, class From>
constexpr bool fits(From value) {
  const auto narrowed = static_cast<To>(value);
  return static_cast<From>(narrowed) == value && is_negative(narrowed) == is_negative(value);
}

}  // namespace tokenstop::detail
