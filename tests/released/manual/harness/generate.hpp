#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// How many bytes at the end of `text` may begin a stop.
inline std::size_t partial_stop(std::string_view text, const std::vector<std::string>& stops) {
  std::size_t longest = 0;
  for (const std::string_view stop : stops) {
    for (std::size_t size = longest + 1; size < stop.size() && size <= text.size(); ++size) {
      if (text.substr(text.size() - size) == stop.substr(0, size)) longest = size;
    }
  }
  return longest;
}

/// A decode loop as engines write it, with no tokenstop in it. Unless `fixed`, it has one bug.
template <class Model, class OnText>
std::string generate(Model next_token, int eos, const std::vector<std::string>& stops,
                     std::size_t max_tokens, OnText on_text, bool fixed) {
  std::string text;
  std::size_t sent = 0;
  const auto send_up_to = [&](std::size_t end) {
    on_text(text.substr(sent, end - sent));
    sent = end;
  };
  for (std::size_t count = 0; count < max_tokens; ++count) {
    const auto token = next_token();
    std::size_t cut = token.id == eos ? text.size() : std::string::npos;
    text += token.piece;
    for (const std::string& stop : stops) {
      if (token.id != eos) cut = std::min(cut, text.find(stop, sent));
    }
    if (cut != std::string::npos) {
      send_up_to(cut);
      return text.substr(0, cut);
    }
    send_up_to(text.size() - partial_stop(text, stops));
  }
  if (fixed) send_up_to(text.size());
  return text;
}
