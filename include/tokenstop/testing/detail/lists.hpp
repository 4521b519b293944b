#pragma once

// For all of the harness's private headers, which do not repeat these.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../base/detail/text.hpp"
#include "../scenario.hpp"

// Strings and vectors by index, with ranges clamped to the list.
namespace tokenstop::testing::detail {

inline constexpr std::size_t npos = std::string::npos;

template <class List, class Value>
bool contains(const List& list, const Value& value) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

template <class List>
bool is_prefix(const List& start, const List& whole) {
  return start.size() <= whole.size() && std::equal(start.begin(), start.end(), whole.begin());
}

template <class List>
auto iterator_at(List& list, std::size_t index) {
  return list.begin() + static_cast<std::ptrdiff_t>((std::min)(index, list.size()));
}

template <class List>
List slice(const List& list, std::size_t first, std::size_t end = npos) {
  return List(iterator_at(list, first), iterator_at(list, end));
}

template <class List>
void insert_at(List& list, std::size_t index, const List& items) {
  list.insert(iterator_at(list, index), items.begin(), items.end());
}

template <class List>
void append(List& list, const List& items) {
  list.insert(list.end(), items.begin(), items.end());
}

template <class List>
void erase_at(List& list, std::size_t first, std::size_t count = 1) {
  list.erase(iterator_at(list, first), iterator_at(list, first + count));
}

/// Whether taking bytes out of `whole` can give `part`.
inline bool is_subsequence(std::string_view part, std::string_view whole) {
  for (const char byte : whole) {
    if (!part.empty() && part[0] == byte) part.remove_prefix(1);
  }
  return part.empty();
}

inline std::string without_blanks(std::string text) {
  text.erase(std::remove_if(text.begin(), text.end(), tokenstop::detail::is_blank), text.end());
  return text;
}

inline std::string concatenated(const std::vector<std::string>& strings) {
  std::string text;
  for (const std::string& string : strings) text += string;
  return text;
}

inline std::string text_of(const std::vector<Sample>& samples) {
  std::string text;
  for (const Sample& sample : samples) text += sample.piece;
  return text;
}

inline std::vector<Token> ids_of(const std::vector<Sample>& samples) {
  std::vector<Token> ids;
  ids.reserve(samples.size());
  for (const Sample& sample : samples) ids.push_back(sample.id);
  return ids;
}

}  // namespace tokenstop::testing::detail
