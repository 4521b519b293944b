#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../../../base/detail/escape.hpp"
#include "../../../format.hpp"
#include "../../profile.hpp"
#include "../../scenario.hpp"

// Values as a report shows them. A model's text is always escaped.
namespace tokenstop::testing::detail {

using tokenstop::detail::bracketed;

template <class List, class Write>
std::string joined(const List& list, Write write) {
  std::string text;
  for (const auto& item : list) text.append(", ").append(write(item));
  return text.erase(0, 2);
}

template <class List>
std::string listed(const List& names) {
  return names.empty() ? "nothing" : joined(names, [](std::string_view name) { return name; });
}

inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// From the character that holds the byte `first`.
inline std::string tail_from(const std::string& text, std::size_t first) {
  while (first != 0 && first < text.size() && static_cast<unsigned char>(text[first]) / 64 == 2) {
    --first;
  }
  return text.substr(first);
}

/// The start and the end of a long text.
inline std::string abridged(const std::string& text, std::size_t length) {
  if (text.size() <= length) return text;
  return tokenstop::detail::cut_short(text, length / 2) + tail_from(text, text.size() - length / 2);
}

inline std::string show(const std::string& text) { return tokenstop::detail::quote(text); }
inline std::string show(const std::vector<Token>& tokens) { return bracketed(tokens); }
inline std::string show(std::size_t count) { return std::to_string(count); }
inline std::string show(Reason reason) { return std::string(name(reason)); }

inline std::string show(const std::vector<std::string>& texts) {
  return '[' + joined(texts, [](const std::string& text) { return show(text); }) + ']';
}

inline std::string show(const std::vector<float>& logprobs) {
  return '[' + joined(logprobs, [](float value) { return fmt::format("{:.3f}", value); }) + ']';
}

inline std::string show(const std::vector<Sample>& samples) {
  return joined(samples, [](const Sample& sample) {
    return fmt::format("{} {}", sample.id, show(sample.piece));
  });
}

inline std::string show(const Sizes& sizes) {
  std::vector<std::string> known;
  for (const SizeField& field : size_fields) {
    if (const auto& size = sizes.*field.member) {
      known.push_back(fmt::format("{} {}", field.name, *size));
    }
  }
  return listed(known);
}

}  // namespace tokenstop::testing::detail
