#pragma once

#include <cctype>

#include "../../scenario.hpp"
#include "../lists.hpp"

// Where a section's markers and quotes lie, by searching its bytes.
namespace tokenstop::testing::detail {

inline constexpr const char* blanks = " \t\r\n";

struct Range {
  std::size_t start, end;

  /// Of two matches, the one that ends first wins, and then the longer.
  bool beats(Range other) const {
    return end < other.end || (end == other.end && start < other.start);
  }
};

/// Whether the bytes in `range` are a proper prefix of `whole`.
inline bool may_become(const std::string& bytes, Range range, const std::string& whole) {
  const std::size_t length = range.end - range.start;
  return length < whole.size() && bytes.compare(range.start, length, whole, 0, length) == 0;
}

/// From the end of each quote's opening to the end of its close, or to npos if it has none.
inline std::vector<Range> quotes_in(const std::string& bytes, std::size_t from,
                                    const PlainMarkup::Section& section) {
  std::vector<Range> ranges;
  while (from != npos) {
    const Markup::Quote* winner = nullptr;
    Range first{npos, npos};
    for (const Markup::Quote& quote : section.quotes) {
      const std::size_t at = bytes.find(quote.open, from);
      if (at == npos || !Range{at, at + quote.open.size()}.beats(first)) continue;
      first = {at, at + quote.open.size()};
      winner = &quote;
    }
    if (!winner) break;
    from = first.end;
    while (from < bytes.size() && bytes.compare(from, winner->close.size(), winner->close) != 0) {
      from += winner->has_escapes && bytes[from] == '\\' ? 2U : 1U;
    }
    from = from < bytes.size() ? from + winner->close.size() : npos;
    ranges.push_back({first.end, from});
  }
  return ranges;
}

inline bool is_quoted(Range range, const std::vector<Range>& quotes) {
  return std::any_of(quotes.begin(), quotes.end(), [&](Range quote) {
    return range.end > quote.start && range.start < quote.end;
  });
}

inline constexpr std::string_view any_word = "$name";

enum class Follows { No, Maybe, Yes };

/// Whether `ahead` begins with `wanted`, blanks aside, and not in the middle of a word. In
/// `wanted`, $name is any word.
inline Follows follows(const std::string& ahead, bool may_grow, const std::string& wanted) {
  constexpr std::size_t max_lookahead = 512;
  const auto is_word = [](char byte) {
    const auto code = static_cast<unsigned char>(byte);
    return (code < 128 && std::isalnum(code) != 0) || byte == '_' || byte == '-' || byte == '.';
  };
  const Follows too_short = may_grow && ahead.size() < max_lookahead ? Follows::Maybe : Follows::No;
  std::size_t next = 0;
  for (std::string rest = without_blanks(wanted); !rest.empty();) {
    const bool is_name = rest.rfind(any_word, 0) == 0;
    next = ahead.find_first_not_of(blanks, next);
    if (next == npos) return too_short;
    if (next >= max_lookahead || (is_name ? !is_word(ahead[next]) : ahead[next] != rest[0]))
      return Follows::No;
    ++next;
    while (is_name && next < max_lookahead && is_word(ahead[next])) ++next;
    rest.erase(0, is_name ? any_word.size() : 1);
  }
  if (!is_word(ahead[next - 1])) return Follows::Yes;
  if (next == max_lookahead) return Follows::No;
  if (next == ahead.size()) return may_grow ? Follows::Maybe : Follows::Yes;
  return is_word(ahead[next]) ? Follows::No : Follows::Yes;
}

}  // namespace tokenstop::testing::detail
