#pragma once

// From bytes to JSON. nlohmann/json parses; this adds UTF-16, Python's NaN, and the limits.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cwchar>
#include <functional>
#include <iterator>
#include <locale>
#include <optional>
#include <streambuf>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../error.hpp"
#include "../../limits.hpp"
#include "../support/escape.hpp"

namespace tokenstop::detail {
/// An iterator type of our own, so that what follows changes no other use of nlohmann/json.
struct JsonInput : std::move_iterator<const char*> {
  using std::move_iterator<const char*>::move_iterator;
};
}  // namespace tokenstop::detail

// A parse error quotes all that was read since the last string or number began, several times over
// and at eight bytes a line feed: 2 GiB for one large body. There is no option to shorten that, so
// the function is replaced, in the versions that are known to have it.
#if NLOHMANN_JSON_VERSION_MAJOR == 3 && NLOHMANN_JSON_VERSION_MINOR <= 12
template <>
inline std::string nlohmann::detail::lexer<
    nlohmann::json,
    nlohmann::detail::iterator_input_adapter<tokenstop::detail::JsonInput>>::get_token_string()
    const {
  return {token_string.data(), (std::min<std::size_t>)(token_string.size(), 200)};
}
#endif

namespace tokenstop::detail {

enum class Encoding { Utf8, Utf16Little, Utf16Big };

/// JSON begins with an ASCII character, so a zero byte shows UTF-16 as surely as a byte-order mark.
inline Encoding encoding_of(char first, char second) {
  if (first == '\0' || (first == '\xFE' && second == '\xFF')) return Encoding::Utf16Big;
  if (second == '\0' || (first == '\xFF' && second == '\xFE')) return Encoding::Utf16Little;
  return Encoding::Utf8;
}

inline char16_t code_unit(const char* bytes, Encoding encoding) {
  const auto byte = [&](bool second) { return static_cast<unsigned char>(bytes[second ? 1 : 0]); };
  const bool is_big = encoding == Encoding::Utf16Big;
  return static_cast<char16_t>(byte(!is_big) * 256 + byte(is_big));
}

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // its successor needs C++20's char8_t
#endif
inline std::string to_utf8(std::string_view bytes, Encoding encoding) {
  if (encoding == Encoding::Utf8) return std::string(bytes);
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t at = 0; at < units.size(); ++at) units[at] = code_unit(&bytes[2 * at], encoding);
  std::string text(3 * units.size(), '\0');
  std::mbstate_t state{};
  const char16_t* read = nullptr;
  char* written = nullptr;
  std::use_facet<std::codecvt<char16_t, char, std::mbstate_t>>(std::locale::classic())
      .out(state, units.data(), units.data() + units.size(), read, text.data(),
           text.data() + text.size(), written);
  text.resize(static_cast<std::size_t>(written - text.data()));
  // A broken unit becomes a byte that the parser refuses, with its place.
  if (2 * static_cast<std::size_t>(read - units.data()) != bytes.size()) text += '\xFF';
  return text;
}
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

/// Visits each line, ended by LF, CRLF or CR, as UTF-8. It keeps just enough of a line that is past
/// the limit for `parse` to refuse it.
template <class Visit>
void for_each_line(std::streambuf& input, Visit visit) {
  int byte = input.sbumpc();
  const Encoding encoding = encoding_of(static_cast<char>(byte), static_cast<char>(input.sgetc()));
  std::string line;
  const auto fits = [&] { return line.size() <= Limits().max_json_bytes; };
  const auto end_line = [&] {
    if (encoding != Encoding::Utf8 && fits()) line = to_utf8(line, encoding);
    visit(std::exchange(line, {}));
  };
  for (int previous = 0; byte != EOF; byte = input.sbumpc()) {
    const bool is_wide = encoding != Encoding::Utf8 && input.sgetc() != EOF;
    const char bytes[] = {static_cast<char>(byte), static_cast<char>(is_wide ? input.sbumpc() : 0)};
    const int unit = is_wide ? code_unit(bytes, encoding) : byte;
    if (unit == '\r' || (unit == '\n' && previous != '\r')) end_line();
    if (unit != '\r' && unit != '\n' && fits()) line.append(bytes, is_wide ? 2 : 1);
    previous = unit;
  }
  end_line();
}

/// Python's NaN and Infinity become the only numbers with a capital E. They keep their lengths, so
/// that errors keep their columns.
inline void respell(std::string& text) {
  const auto is_digit = [&](std::size_t at) {
    return at < text.size() && ((text[at] >= '0' && text[at] <= '9') || text[at] == '.');
  };
  const auto replace = [&](std::size_t& at, std::string_view word, std::string_view number) {
    if (text.compare(at, word.size(), word) != 0 || is_digit(at - 1) || is_digit(at + word.size()))
      return;
    at += number.copy(&text[at], number.size()) - 1;
  };
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char& byte = text[at];
    if (byte == '"') in_string = !in_string;
    if (in_string && byte == '\\') ++at;
    if (in_string) continue;
    if (byte == 'E' && is_digit(at - 1)) byte = 'e';
    if (byte == 'N') replace(at, "NaN", "0E0");
    if (byte == 'I') replace(at, "Infinity", "0E000000");
  }
}

/// The keys that lead to a value. An item of a list has the empty key.
using JsonPath = std::vector<std::string>;

/// Whether to build a value, which is still empty if it is a list or an object. The rest is only
/// checked, and takes no memory.
using JsonFilter = std::function<Expected<bool>(const JsonPath&, const nlohmann::json&)>;

/// nlohmann's SAX interface. Unlike json::parse, it can say what is wrong without an exception.
class JsonBuilder {
  using Json = nlohmann::json;

 public:
  JsonBuilder(Json& root, std::size_t max_depth, JsonFilter filter)
      : root_(root), max_depth_(max_depth), filter_(std::move(filter)) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& spelling) {
    if (spelling.find('E') == std::string::npos) return add(value);
    return add(spelling.size() <= 4 ? std::nan("") : std::copysign(HUGE_VAL, value));
  }
  bool string(std::string& value) { return is_skipping() || add(std::move(value)); }
  static bool binary(Json::binary_t& /*value*/) { return false; }  // text holds none

  bool start_object(std::size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    if (path_.size() == 1) top_key_ = cut_short(name, 40);
    path_.back() = std::move(name);
    return true;
  }

  bool parse_error(std::size_t offset, const std::string& /*token*/, const Json::exception& cause) {
    const std::string_view what = cause.what();
    error = escape(cut_short(what.substr(what.find(' ') + 1), 200));  // after "[json.exception...]"
    if (!top_key_.empty()) error += ", at or after the key " + quote(top_key_);
    error_offset = offset;
    return false;
  }

  std::string error;
  std::size_t error_offset = 0;  ///< from 1; past the text's end if the text is cut short

 private:
  bool is_skipping() const { return !open_.empty() && open_.back() == nullptr; }

  bool add(Json value) {
    last_ = nullptr;
    if (is_skipping()) return true;
    const Expected<bool> is_wanted = filter_ ? filter_(path_, value) : true;
    if (!is_wanted) error = is_wanted.error().what();
    if (!is_wanted || !is_wanted.value()) return error.empty();
    last_ = open_.empty()               ? &root_
            : open_.back()->is_object() ? &(*open_.back())[path_.back()]
                                        : &open_.back()->emplace_back();
    *last_ = std::move(value);
    return true;
  }

  bool open(Json::value_t kind) {
    if (!add(is_skipping() ? Json::value_t::null : kind)) return false;
    open_.push_back(last_);
    path_.emplace_back();
    if (open_.size() > max_depth_)
      error = "nested past the limit of " + std::to_string(max_depth_) + " levels";
    return error.empty();
  }

  bool close() {
    open_.pop_back();
    path_.pop_back();
    return true;
  }

  Json& root_;
  std::size_t max_depth_;
  JsonFilter filter_;
  std::vector<Json*> open_;  // null for a list or an object that is not built
  JsonPath path_;
  Json* last_ = nullptr;
  std::string top_key_;
};

struct ParseError {
  std::string message;
  bool is_cut_short = false;  ///< nothing is wrong but that the text ends too soon
};

inline std::string too_many_bytes(const Limits& limits) {
  return "past the limit of " + std::to_string(limits.max_json_bytes) + " bytes";
}

/// `limits` are in force.
inline std::optional<ParseError> parse_into(nlohmann::json& root, std::string_view bytes,
                                            const Limits& limits = {}, JsonFilter filter = {}) {
  if (bytes.size() > limits.max_json_bytes) return ParseError{too_many_bytes(limits)};
  const Encoding encoding = bytes.size() < 2 ? Encoding::Utf8 : encoding_of(bytes[0], bytes[1]);
  std::string text = to_utf8(bytes, encoding);
  if (const auto zero = text.find('\0'); zero != std::string::npos)  // the parser would stop there
    return ParseError{"a zero byte at offset " + std::to_string(zero)};
  respell(text);
  JsonBuilder builder(root, limits.max_json_depth, std::move(filter));
  const JsonInput begin(text.data());
  const JsonInput end(text.data() + text.size());
  if (nlohmann::json::sax_parse(begin, end, &builder)) return std::nullopt;
  return ParseError{builder.error, builder.error_offset > text.size()};
}

inline Expected<nlohmann::json> parse(const std::string& operation, std::string_view bytes,
                                      const Limits& limits, JsonFilter filter = {}) {
  nlohmann::json root;
  if (const auto error = parse_into(root, bytes, limits, std::move(filter)))
    return Error(operation + ": " + error->message);
  return Expected<nlohmann::json>(std::move(root));
}

}  // namespace tokenstop::detail
