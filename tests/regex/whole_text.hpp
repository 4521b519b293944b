#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tokenstop/regex.hpp>
#include <vector>

// The oracle: PCRE2's interpreter on the whole text at once, with no partial matching or callouts.
namespace whole_text {

struct Match {
  std::size_t start;
  std::size_t length;
};

inline std::optional<Match> search(const std::string& pattern, const std::string& text,
                                   std::size_t from, std::uint32_t options = 0) {
  int error = 0;
  std::size_t offset = 0;
  const std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_ALT_CIRCUMFLEX | PCRE2_NO_START_OPTIMIZE, &error,
                    &offset, nullptr),
      pcre2_code_free);
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  // The check of UTF-8 would also hide the earliest text from a \b inside a look-behind.
  const int status = pcre2_match(code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                                 from, PCRE2_NO_UTF_CHECK | options, data.get(), nullptr);
  if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
  if (status < 0) throw std::runtime_error("pcre2_match gave " + std::to_string(status));
  const std::size_t* found = pcre2_get_ovector_pointer(data.get());
  return Match{found[0], found[1] - found[0]};
}

/// The leftmost, then longest, match that ends after the first `unarmed` bytes.
inline std::optional<Match> first_match(const std::vector<std::string>& patterns,
                                        const std::string& text, std::size_t unarmed = 0) {
  for (std::size_t from = 0;;) {
    std::optional<Match> best;
    for (const std::string& pattern : patterns) {
      const auto found = search(pattern, text, from);
      if (found && (!best || found->start < best->start ||
                    (found->start == best->start && found->length > best->length))) {
        best = found;
      }
    }
    if (!best || best->start + best->length > unarmed) return best;
    from = best->start + tokenstop::detail::first_sequence(text.substr(best->start)).length;
  }
}

/// The first start that matches when it is shown the whole characters of `bytes` bytes.
inline std::optional<Match> first_match_within(std::size_t bytes, const std::string& pattern,
                                               const std::string& text) {
  using tokenstop::detail::is_continuation;
  for (std::size_t start = 0; start < text.size(); ++start) {
    if (is_continuation(text[start])) continue;
    std::size_t end = std::min(start + bytes, text.size());
    while (is_continuation(text[end])) --end;
    if (const auto match = search(pattern, text.substr(0, end), start, PCRE2_ANCHORED))
      return match;
  }
  return std::nullopt;
}

}  // namespace whole_text
