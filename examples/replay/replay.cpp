#include "replay.hpp"

#include <fmt/format.h>

#include <ostream>
#include <tokenstop/format.hpp>
#include <tokenstop/json.hpp>

#include "line_reader.hpp"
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

/// An object is compared on the keys that `expected` gives, and a list in full.
void compare(const std::string& place, const nlohmann::json& expected, const Output& actual,
             std::vector<std::string>& differences) {
  if (expected.is_object() && actual.is_object()) {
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
                 : Output(expected) != actual) {
    differences.push_back(
        fmt::format("{}: expected {}, got {}", place, printable(expected), printable(actual)));
  }
}

bool run_line(const Line& line, std::ostream& out, std::ostream& complaints) {
  Output output = {{"name", nullptr}};
  nlohmann::json expect = nlohmann::json::object();
  try {
    const nlohmann::json json = tokenstop::parse_json(line.bytes).value();
    if (json.contains("name")) output["name"] = json["name"];
    if (json.contains("expect") && json["expect"].is_object()) expect = json["expect"];
    play(read_recording(json), output);
  } catch (const tokenstop::Error& error) {
    std::string why = error.what();
    // The parser saw this line alone, and counts it as the first.
    const std::string_view its_line = "at line 1, ";
    if (const auto at = why.find(its_line); at != std::string::npos)
      why.replace(at, its_line.size(), "at ");
    output["error"] = fmt::format("line {}: {}", line.number, why);
  }
  out << printable(output) << '\n' << std::flush;

  if (output.contains("error") && !expect.contains("error")) {
    complaints << output["error"].get<std::string>() << '\n';
    return false;
  }
  std::vector<std::string> differences;
  compare("", expect, output, differences);
  const std::string name = output["name"].is_null() ? "" : ' ' + printable(output["name"]);
  for (const std::string& difference : differences) {
    complaints << fmt::format("line {}{}: {}\n", line.number, name, difference);
  }
  return differences.empty();
}

}  // namespace

bool run(std::istream& input, std::ostream& output, std::ostream& complaints) {
  bool all_held = true;
  LineReader lines(input);
  while (const auto line = lines.next()) all_held &= run_line(*line, output, complaints);
  return all_held;
}

}  // namespace replay
