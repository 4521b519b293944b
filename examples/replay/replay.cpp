#include "replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <limits>
#include <memory>
#include <optional>
#include <ostream>
#include <tokenstop/format.hpp>
#include <tokenstop/json.hpp>

#include "play.hpp"

namespace replay {
namespace {

using Output = nlohmann::ordered_json;

/// JSON allows DEL and the C1 controls as they are, but a terminal may act on them.
std::string printable(const Output& value) {
  std::string text;
  for (const char byte : value.dump(-1, ' ', false, Output::error_handler_t::replace)) {
    const auto code = static_cast<unsigned char>(byte);
    const bool ends_c1 = code >= 0x80 && code < 0xA0 && text.back() == '\xC2';
    if (ends_c1) text.pop_back();
    if (ends_c1 || code == 0x7F) {
      text += fmt::format("\\u{:04x}", code);
    } else {
      text += byte;
    }
  }
  return text;
}

/// An object is compared on the keys that `expected` gives, and a list in full. So are a call's
/// arguments, in any order.
void compare(const std::string& place, const nlohmann::json& expected, const Output& actual,
             std::vector<std::string>& differences) {
  const bool is_arguments = std::string_view(place).substr(place.rfind('.') + 1) == "arguments";
  if (expected.is_object() && actual.is_object() && !is_arguments) {
    for (const auto& [key, value] : expected.items()) {
      const std::string inner = place + (place.empty() ? "" : ".") + tokenstop::escape(key);
      if (actual.contains(key)) {
        compare(inner, value, actual[key], differences);
      } else {
        differences.push_back(
            fmt::format("{}: expected {}, but there is none", inner, printable(value)));
      }
    }
  } else if (expected.is_array() && actual.is_array() && expected.size() == actual.size()) {
    for (std::size_t index = 0; index < expected.size(); ++index) {
      compare(fmt::format("{}[{}]", place, index), expected[index], actual[index], differences);
    }
  } else if (place == "error" && expected.is_string()
                 ? actual.get<std::string>().find(expected.get<std::string>()) == std::string::npos
                 : expected != nlohmann::json(actual)) {
    differences.push_back(
        fmt::format("{}: expected {}, got {}", place, printable(expected), printable(actual)));
  }
}

struct Line {
  std::size_t number = 0;
  std::string text;
  nlohmann::json json;
  std::optional<tokenstop::detail::ParseError> error;

  bool is_whole_object() const { return !error && text.front() == '{'; }
};

/// Whether `next` goes on with the JSON that `line` leaves unfinished, as in a pretty-printed file.
bool continues(const Line& line, const Line& next) {
  if (next.is_whole_object()) return false;  // then `line` was merely cut short
  nlohmann::json joined;
  const auto error = tokenstop::detail::parse_into(joined, line.text + '\n' + next.text);
  return !error || error->is_cut_short;
}

class Replayer {
 public:
  Replayer(std::ostream& out, std::ostream& complaints) : out_(out), complaints_(complaints) {}

  void take(std::string text) {
    Line line{++lines_, std::move(text), {}, {}};
    // A byte-order mark may begin any line of files that were joined.
    if (line.text.rfind("\xEF\xBB\xBF", 0) == 0) line.text.erase(0, 3);
    if (line.text.find_first_not_of(" \t") == std::string::npos) return;
    line.error = tokenstop::detail::parse_into(line.json, line.text);

    if (unfinished_ && continues(*unfinished_, line)) {
      is_pretty_printed_ = true;
      unfinished_->error->message =
          "it goes on in the next line, but a replay file has one object a line; jq -c writes that";
    }
    run_unfinished();
    if (is_pretty_printed_ && !line.is_whole_object()) return;  // once is enough
    if (line.error && line.error->is_cut_short) {
      unfinished_ = std::make_unique<Line>(std::move(line));
    } else {
      run(line);
    }
  }

  /// Returns whether every line ran and met its expectations.
  bool finish() {
    run_unfinished();
    return all_held_;
  }

 private:
  void run_unfinished() {
    if (unfinished_) run(*unfinished_);
    unfinished_.reset();
  }

  void run(const Line& line) {
    Output output = {{"name", nullptr}};
    nlohmann::json expect = nlohmann::json::object();
    try {
      if (line.error) throw tokenstop::Error("JSON: " + without_line_number(line.error->message));
      const nlohmann::json& json = line.json;
      if (json.contains("name")) output["name"] = json["name"];
      if (json.contains("expect") && json["expect"].is_object()) expect = json["expect"];
      play(read_recording(json, checkpoints_), output);
    } catch (const tokenstop::Error& error) {
      output["error"] = fmt::format("line {}: {}", line.number, error.what());
    }
    out_ << printable(output) << '\n' << std::flush;

    if (output.contains("error") && !expect.contains("error"))
      return complain(output["error"].get<std::string>());
    std::vector<std::string> differences;
    compare("", expect, output, differences);
    const std::string name = output["name"].is_null() ? "" : ' ' + printable(output["name"]);
    for (const std::string& difference : differences)
      complain(fmt::format("line {}{}: {}", line.number, name, difference));
  }

  /// The parser saw the line alone, and counts it as the first.
  static std::string without_line_number(std::string message) {
    const std::string_view its_line = "line 1, ";
    const auto at = message.find(its_line);
    return at == std::string::npos ? message : message.erase(at, its_line.size());
  }

  void complain(const std::string& message) {
    complaints_ << message << '\n';
    all_held_ = false;
  }

  std::ostream& out_;
  std::ostream& complaints_;
  Checkpoints checkpoints_;
  std::size_t lines_ = 0;
  std::unique_ptr<Line> unfinished_;  // the next line shows what is wrong with it
  bool is_pretty_printed_ = false;
  bool all_held_ = true;
};

}  // namespace

bool run(std::istream& input, std::ostream& output, std::ostream& complaints) {
  Replayer replayer(output, complaints);
  // Enough of a line that is past the limit to have it refused, and room for getline's zero.
  const auto room = static_cast<std::streamsize>(tokenstop::Limits::most().max_json_bytes) + 2;
  const std::unique_ptr<char[]> buffer(new char[static_cast<std::size_t>(room)]);
  while (input.getline(buffer.get(), room).gcount() != 0) {
    std::string_view line(buffer.get(),
                          static_cast<std::size_t>(input.gcount() - (input.good() ? 1 : 0)));
    if (input.fail()) {
      input.clear();
      input.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    }
    do {  // a CR ends a line too
      const std::size_t end = std::min(line.find('\r'), line.size());
      replayer.take(std::string(line.substr(0, end)));
      line.remove_prefix(std::min(end + 1, line.size()));
    } while (!line.empty());
  }
  return replayer.finish();
}

}  // namespace replay
