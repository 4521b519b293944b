#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <tokenstop/json.hpp>
#include <tokenstop/json/detail/field.hpp>
#include <utility>

#include "version_1.hpp"

namespace bridge {

using Json = nlohmann::json;
using Field = tokenstop::detail::JsonField<Json>;

/// JSON lines on standard input and output. Any failure ends the process, as the harness would
/// take an exception for a fault of the loop, and go on.
class Connection {
 public:
  /// What `read` makes of the next message. It refuses one by throwing tokenstop::Error.
  template <class Read>
  auto receive(Read read) {
    try {
      Json message = tokenstop::parse_json(next_line()).value();
      if (!std::exchange(is_open_, true)) open(message);
      return read(Field(message, "the line").object());
    } catch (const tokenstop::Error& error) {
      fail(fmt::format("line {}: {}", lines_, error.what()));
    }
  }

  void send(Json message) const {
    if (version_1_) version_1_->downgrade(message);
    if (!write(message)) fail("cannot write to standard output");
  }

  [[noreturn]] static void fail(std::string_view why) {
    fmt::print(stderr, "bridge: {}\n", why);
    write({{"type", "error"}, {"message", why}});
    std::exit(2);
  }

 private:
  static constexpr std::size_t max_line_bytes = std::size_t{16} << 20U;

  /// Reads the type and the version before the other keys, since a later version's are unknown.
  void open(Json& first) {
    const Field message = Field(first, "the line").object();
    const Field type = message.at("type");
    if (type.json() != "check" && type.json() != "check_parser")
      type.refuse(R"(must be "check" at first, or "check_parser")");
    const Field version = message.at("version");
    if (version.json() != 1 && version.json() != 2)
      version.refuse("this bridge speaks versions 1 and 2");
    if (version.json() == 1) version_1_.emplace(first);
  }

  std::string next_line() {
    std::streambuf& input = *std::cin.rdbuf();
    std::string line;
    while (line.find_first_not_of(" \t\r") == std::string::npos) {
      if (input.sgetc() == EOF) fail("standard input was closed before the report");
      ++lines_;
      line.clear();
      for (int byte = input.sbumpc(); byte != '\n' && byte != EOF; byte = input.sbumpc()) {
        if (line.size() == max_line_bytes)
          throw tokenstop::Error(fmt::format("past the limit of {} bytes", max_line_bytes));
        line += static_cast<char>(byte);
      }
    }
    return line;
  }

  /// In ASCII, so that neither a terminal nor a client's idea of a line's end can act on a piece.
  static bool write(const Json& message) {
    const std::string line = message.dump(-1, ' ', true, Json::error_handler_t::replace);
    return static_cast<bool>(std::cout << line << '\n' << std::flush);
  }

  std::size_t lines_ = 0;
  bool is_open_ = false;
  std::optional<Version1> version_1_;
};

}  // namespace bridge
