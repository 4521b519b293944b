#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <tokenstop/format.hpp>
#include <utility>
#include <vector>

/// One row of the demo, as it stands.
struct Column {
  std::string prompt;
  std::vector<std::pair<tokenstop::Channel, std::string>> released;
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
      std::vector<Styled> text;
      text.reserve(column.released.size() + 1);
      for (const auto& [channel, released] : column.released)
        text.push_back({released, style_of(channel)});
      text.push_back({column.held, dim});
      texts.push_back(wrap(text, width, room));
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
  static constexpr std::string_view italic_magenta = "3;35";
  static constexpr std::string_view yellow = "33";
  static constexpr std::string_view newline = "\u21B5";

  struct Styled {
    std::string text;
    std::string_view style;
  };
  using Lines = std::vector<std::string>;

  static std::string_view style_of(tokenstop::Channel channel) {
    if (channel == tokenstop::Channel::Reasoning) return italic_magenta;
    return channel == tokenstop::Channel::ToolCall ? yellow : plain;
  }

  /// One character each, with a newline as a sign of its own.
  static std::vector<Styled> cells_of(const std::vector<Styled>& parts) {
    std::vector<Styled> cells;
    for (const auto& [text, style] : parts) {
      for (std::size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
        end = text.find('\n', start);
        for (const char byte : tokenstop::escape(text.substr(start, end - start))) {
          if (static_cast<unsigned char>(byte) / 64 != 2) cells.push_back({"", style});
          cells.back().text += byte;
        }
        if (end != std::string::npos) cells.push_back({std::string(newline), style});
      }
    }
    return cells;
  }

  /// The last `most` lines, each `width` characters wide.
  static Lines wrap(const std::vector<Styled>& parts, std::size_t width, std::size_t most) {
    const std::vector<Styled> cells = cells_of(parts);
    Lines lines;
    for (std::size_t start = 0, end = 0; start < cells.size(); start = end) {
      std::size_t after_space = 0;
      while (end < cells.size() && end - start < width &&
             (end == start || cells[end - 1].text != newline)) {
        if (cells[end++].text == " ") after_space = end;
      }
      if (end < cells.size() && cells[end - 1].text != newline && after_space != 0)
        end = after_space;

      std::string& line = lines.emplace_back();
      for (std::size_t at = start; at < end; ++at) {
        if (at == start || cells[at].style != cells[at - 1].style)
          line += fmt::format("\x1b[0;{}m", cells[at].style);
        line += cells[at].text;
      }
      line += "\x1b[0m" + std::string(width - (end - start), ' ');
    }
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
        text += (line < block.size() ? block[line] : std::string(width, ' ')) + "  ";
      text += '\n';
    }
    return text;
  }

  std::size_t width_;
  std::size_t height_;
  std::size_t lines_drawn_ = 0;
};
