#include "line_reader.hpp"

#include <cstdio>
#include <tokenstop/limits.hpp>
#include <utility>

namespace replay {
namespace {

constexpr const char* little_endian = "\xFF\xFE";
constexpr const char* big_endian = "\xFE\xFF";

}  // namespace

LineReader::LineReader(std::istream& input) : input_(*input.rdbuf()) {
  while (lookahead_.size() < 2 && input_.sgetc() != EOF)
    lookahead_ += static_cast<char>(input_.sbumpc());
  if (lookahead_.size() < 2) return;
  if (lookahead_ == big_endian || lookahead_[0] == '\0') mark_ = big_endian;
  if (lookahead_ == little_endian || lookahead_[1] == '\0') mark_ = little_endian;
}

int LineReader::next_byte() {
  if (lookahead_.empty()) return input_.sbumpc();
  const int byte = static_cast<unsigned char>(lookahead_.front());
  lookahead_.erase(0, 1);
  return byte;
}

int LineReader::next_unit(std::string& bytes) {
  bytes.clear();
  const int first = next_byte();
  if (first == EOF) return EOF;
  bytes += static_cast<char>(first);
  if (mark_.empty()) return first;
  const int second = next_byte();
  if (second == EOF) return 0;  // half a unit, which the parser will refuse
  bytes += static_cast<char>(second);
  return mark_ == big_endian ? first * 256 + second : second * 256 + first;
}

std::optional<Line> LineReader::next() {
  const std::size_t max_bytes = tokenstop::Limits().max_json_bytes;
  std::string line = mark_;
  std::string bytes;
  bool is_blank = true;
  for (;;) {
    const int unit = next_unit(bytes);
    if (std::exchange(after_cr_, unit == '\r') && unit == '\n') continue;
    if (unit == '\n' || unit == '\r' || unit == EOF) {
      ++lines_;
      if (!is_blank) return Line{lines_, std::move(line)};
      if (unit == EOF) return std::nullopt;
      line = mark_;
      continue;
    }
    if (line.size() <= max_bytes) line += bytes;
    is_blank &= unit == ' ' || unit == '\t';
    // A byte-order mark may begin any line of files that were joined.
    if (mark_.empty() ? line == "\xEF\xBB\xBF" : line.size() == 4 && unit == 0xFEFF) {
      line = mark_;
      is_blank = true;
    }
  }
}

}  // namespace replay
