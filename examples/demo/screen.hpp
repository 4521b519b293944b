#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <tokenstop/format.hpp>
#include <vector>

/// One row of the demo, as it stands.
struct Column {
  std::string prompt;
  std::string released;
  std::string held;
  std::string status;
  bool frozen = false;
};

/// Draws the rows side by side, over what it drew the last time.
class Screen {
 public:
  Screen(std::size_t width, std::size_t height) : width_(width), height_(height) {}

  void draw(const std::vector<Column>& columns) {
    const std::size_t width = std::max<std::size_t>(width_ / columns.size(), 4) - 2;
    // Lines that scroll off the top could not be drawn over.
    const std::size_t room = std::max<std::size_t>(height_, 12) - 11;
    std::vector<Lines> prompts;
    std::vector<Lines> texts;
    std::vector<Lines> statuses;
    for (const Column& column : columns) {
      prompts.push_back(wrap({{column.prompt, bold}}, width, 3));
      texts.push_back(wrap({{column.released, plain}, {column.held, dim}}, width, room));
      statuses.push_back(wrap({{column.status, column.frozen ? cyan : dim}}, width, 3));
    }
    std::string frame;
    for (const auto* band : {&prompts, &texts, &statuses})
      frame += side_by_side(*band, width) + "\n";
    if (lines_drawn_ != 0) fmt::print("\x1b[{}F\x1b[J", lines_drawn_);
    fmt::print("{}", frame);
    std::fflush(stdout);
    lines_drawn_ = static_cast<std::size_t>(std::count(frame.begin(), frame.end(), '\n'));
  }

 private:
  static constexpr std::string_view plain = "0";
  static constexpr std::string_view bold = "1";
  static constexpr std::string_view dim = "2;4";  // underlined too, so that a held space shows
  static constexpr std::string_view cyan = "36";

  struct Styled {
    std::string text;
    std::string_view style;
  };
  using Lines = std::vector<std::string>;

  /// The last `most` lines, each `width` characters wide.
  static Lines wrap(const std::vector<Styled>& parts, std::size_t width, std::size_t most) {
    Lines lines(1);
    std::size_t used = 0;
    for (const auto& [text, style] : parts) {
      const std::string code = fmt::format("\x1b[0;{}m", style);
      lines.back() += code;
      for (const char byte : tokenstop::detail::escape(text)) {
        const bool begins_a_character = static_cast<unsigned char>(byte) / 64 != 2;
        if (begins_a_character && used++ == width) {
          lines.push_back(code);
          used = 1;
        }
        lines.back() += byte;
      }
    }
    lines.back() += "\x1b[0m" + std::string(width - used, ' ');
    lines.erase(lines.begin(),
                lines.end() - static_cast<std::ptrdiff_t>(std::min(most, lines.size())));
    return lines;
  }

  static std::string side_by_side(const std::vector<Lines>& blocks, std::size_t width) {
    std::size_t height = 0;
    for (const Lines& block : blocks) height = std::max(height, block.size());
    std::string text;
    for (std::size_t line = 0; line < height; ++line) {
      for (const Lines& block : blocks)
        text += (line < block.size() ? block[line] : std::string(width, ' ')) + "\x1b[0m  ";
      text += '\n';
    }
    return text;
  }

  std::size_t width_;
  std::size_t height_;
  std::size_t lines_drawn_ = 0;
};
