#pragma once

// From bytes to JSON. nlohmann/json parses; this adds Python's NaN, and the limits.

#include <nlohmann/json.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../base/detail/escape.hpp"
#include "../../base/detail/text.hpp"
#include "../../base/error.hpp"
#include "../../base/limits.hpp"

namespace tokenstop::detail {

/// Python's NaN and Infinity become the only numbers with a capital E. They keep their lengths, so
/// that errors keep their columns. An error also quotes all since the last string, at eight bytes
/// a line feed, so blanks that are far from any string become spaces.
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
  std::size_t last_quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    char& byte = text[at];
    if (byte == '"') in_string = !in_string;
    if (byte == '"') last_quote = at;
    if (in_string && byte == '\\') ++at;
    if (in_string) continue;
    if (is_blank(byte) && at - last_quote > 65536) byte = ' ';
    if (byte == 'E' && is_digit(at - 1)) byte = 'e';
    if (byte == 'N') replace(at, "NaN", "0E0");
    if (byte == 'I') replace(at, "Infinity", "0E000000");
  }
}

/// The keys that lead to a value. An item of a list has the empty key.
using JsonPath = std::vector<std::string>;

/// Whether to build a value, which is still empty if it is a list or an object. The rest is only
/// checked, and takes no memory.
template <class Json>
struct FilterOf {
  using Type = std::function<Expected<bool>(const JsonPath&, const Json&)>;
};
using JsonFilter = FilterOf<nlohmann::json>::Type;

/// nlohmann's SAX interface. Unlike json::parse, it can say what is wrong without an exception.
template <class Json>
class JsonBuilder {
  using Filter = typename FilterOf<Json>::Type;

 public:
  JsonBuilder(Json& root, std::size_t max_depth, Filter filter)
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
  static bool binary(typename Json::binary_t& /*value*/) { return false; }  // text holds none

  bool start_object(std::size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    if (path_.size() == 1) top_key_ = cut_short(name, 40);
    path_.back() = std::move(name);
    return true;
  }

  bool parse_error(std::size_t offset, const std::string& /*token*/,
                   const typename Json::exception& cause) {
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
            : open_.back()->is_object() ? &add_member(*open_.back(), path_.back())
                                        : &open_.back()->emplace_back();
    *last_ = std::move(value);
    return true;
  }

  static nlohmann::json& add_member(nlohmann::json& object, const std::string& key) {
    return object[key];
  }

  /// Its own [] searches all the keys, and copies every value when it grows.
  nlohmann::ordered_json& add_member(nlohmann::ordered_json& object, const std::string& key) {
    nlohmann::ordered_json::object_t::Container& members =
        object.get_ref<nlohmann::ordered_json::object_t&>();
    places_.resize(open_.size());
    if (members.empty()) places_.back().clear();
    const auto [place, is_new] = places_.back().emplace(key, members.size());
    if (!is_new) return members[place->second].second;
    if (members.size() == members.capacity()) {
      nlohmann::ordered_json::object_t::Container grown;
      grown.reserve(2 * members.size() + 2);
      for (auto& member : members) grown.emplace_back(member.first, std::move(member.second));
      members.swap(grown);
    }
    return members.emplace_back(key, nullptr).second;
  }

  bool open(typename Json::value_t kind) {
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
  Filter filter_;
  std::vector<Json*> open_;  // null for a list or an object that is not built
  JsonPath path_;
  std::vector<std::map<std::string, std::size_t>> places_;  // of the keys in each ordered object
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
template <class Json>
std::optional<ParseError> parse_into(Json& root, std::string_view bytes,
                                     const Limits& limits = Limits::most(),
                                     typename FilterOf<Json>::Type filter = {}) {
  if (bytes.size() > limits.max_json_bytes) return ParseError{too_many_bytes(limits)};
  if (const auto zero = bytes.find('\0'); zero != std::string::npos)  // the parser would stop there
    return ParseError{"a zero byte at offset " + std::to_string(zero) + "; JSON must be UTF-8"};
  std::string text(bytes);
  respell(text);
  JsonBuilder<Json> builder(root, limits.max_json_depth, std::move(filter));
  if (Json::sax_parse(text, &builder)) return std::nullopt;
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
