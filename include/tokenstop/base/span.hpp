#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tokenstop {

/// Contiguous elements that someone else owns: std::span for C++17.
template <class T>
class Span {
 public:
  using value_type = std::remove_cv_t<T>;

  constexpr Span() noexcept = default;

  // A template, so that the list {0, 2} is never read as a null pointer and a size.
  template <class U, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  constexpr Span(U* data, std::size_t size) noexcept : data_(data), size_(size) {}

  template <class Container, class = std::enable_if_t<std::is_convertible_v<
                                 decltype(std::declval<const Container&>().data()), T*>>>
  constexpr Span(const Container& elements) noexcept : Span(elements.data(), elements.size()) {}

  constexpr T* data() const noexcept { return data_; }
  constexpr std::size_t size() const noexcept { return size_; }
  constexpr bool empty() const noexcept { return size_ == 0; }
  constexpr T* begin() const noexcept { return data_; }
  constexpr T* end() const noexcept { return data_ + size_; }
  constexpr T& operator[](std::size_t index) const noexcept {
    assert(index < size_);
    return data_[index];
  }

  friend bool operator==(Span left, Span right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end());
  }
  friend bool operator!=(Span left, Span right) { return !(left == right); }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

namespace detail {

template <class Symbol>
using View = std::conditional_t<std::is_same_v<Symbol, char>, std::string_view, Span<const Symbol>>;

}  // namespace detail
}  // namespace tokenstop
