#pragma once

#include <cstddef>
#include <istream>
#include <optional>
#include <string>

namespace replay {

struct Line {
  std::size_t number;
  std::string bytes;  ///< as tokenstop::parse_json takes them; cut short just past its limit
};

/// Splits UTF-8 or UTF-16 at LF, CRLF or CR, and passes over blank lines.
class LineReader {
 public:
  explicit LineReader(std::istream& input);
  std::optional<Line> next();

 private:
  int next_byte();
  int next_unit(std::string& bytes);

  std::streambuf& input_;
  std::string lookahead_;
  std::string mark_;  // UTF-16's byte-order mark, which every line is given; empty for UTF-8
  std::size_t lines_ = 0;
  bool after_cr_ = false;
};

}  // namespace replay
