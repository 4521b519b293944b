#pragma once

#include <fmt/format.h>

#include "../lists.hpp"
#include "show.hpp"

namespace tokenstop::testing::detail {

/// A table of what was expected beside what the loop did. Of anything long, it shows the part
/// around the first difference.
class Comparison {
 public:
  void add(const std::string& what, std::string expected, std::string actual) {
    constexpr std::size_t width = 48;
    const char* const mark = expected == actual ? "" : "<--";
    const auto same = static_cast<std::size_t>(
        std::mismatch(expected.begin(), expected.end(), actual.begin(), actual.end()).first -
        expected.begin());
    for (std::string* text : {&expected, &actual}) {
      if (same > width - 8) *text = "..." + tail_from(*text, same - width / 2);
      *text = tokenstop::detail::cut_short(*text, width);
    }
    lines_.push_back({abridged(what, width), expected, actual, mark});
  }

  template <class T>
  void add_if_reported(const char* what, const T& expected, const std::optional<T>& actual) {
    if (actual) add(what, show(expected), show(*actual));
  }

  /// Adds a line for each step or call, or a few of them if they are many.
  void add_series(const Comparison& series) {
    constexpr std::size_t most = 12;
    const std::vector<Line>& all = series.lines_;
    std::size_t different = 0;
    while (different < all.size() && all[different].back().empty()) ++different;
    const std::size_t end = (std::min)(all.size(), (std::max)(different + most / 3, most));
    const std::size_t first = end - (std::min)(end, most);
    if (first != 0) lines_.push_back({"..."});
    append(lines_, slice(all, first, end));
    if (end != all.size()) lines_.push_back({"..."});
  }

  std::string table() const {
    if (lines_.empty()) return "";
    std::vector<Line> lines = {{"", "expected", "actual", ""}};
    append(lines, lines_);
    std::array<std::size_t, 3> widths{};
    for (const Line& line : lines) {
      for (std::size_t column = 0; column < widths.size(); ++column) {
        widths[column] = (std::max)(widths[column], line[column].size());
      }
    }
    std::string text;
    for (const Line& line : lines) {
      text += fmt::format("    {:{}}  {:{}}  {:{}}  {}", line[0], widths[0], line[1], widths[1],
                          line[2], widths[2], line[3]);
      text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return text;
  }

 private:
  using Line = std::array<std::string, 4>;  // what, expected, actual, mark

  std::vector<Line> lines_;
};

}  // namespace tokenstop::testing::detail
