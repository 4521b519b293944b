#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../error.hpp"
#include "../../limits.hpp"
#include "../support/escape.hpp"
#include "text.hpp"
#include "value.hpp"

namespace tokenstop::detail {

/// Which top-level keys of a client's JSON to build. The rest is checked and costs no memory.
struct KeyFilter {
  bool (*wants)(std::string_view key) = nullptr;  // null: all of them, of any size
  std::size_t max_stops = 0;                      // bounds the values under a key that is wanted
  std::string_view nested;                        // a key whose object is filtered in the same way
};

/// nlohmann's SAX interface. Unlike json::parse, it can say what is wrong without an exception.
class JsonBuilder {
  using Json = nlohmann::json;

 public:
  JsonBuilder(Json& root, KeyFilter filter) : root_(root), filter_(filter) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& spelling) {
    const bool negative = spelling[0] == '-';
    const std::string_view digits = std::string_view(spelling).substr(negative ? 1 : 0);
    if (digits == nan_stand_in) value = std::numeric_limits<double>::quiet_NaN();
    if (digits == infinity_stand_in)
      value = (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
    return add(value);
  }
  bool string(std::string& value) { return skipping_ || add(std::move(value)); }
  static bool binary(Json::binary_t& /*value*/) { return false; }  // text holds none

  bool start_object(std::size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    if (open_.size() == 1) top_key_ = cut_short(name, 40);
    if (open_.size() == 1 || (open_.size() == 2 && top_key_ == filter_.nested)) {
      skipping_ = filter_.wants != nullptr && !filter_.wants(name);
      values_ = 0;
    }
    key_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                   const Json::exception& error) {
    const std::string_view what = error.what();
    fault =
        escape(cut_short(what.substr(what.find(' ') + 1), 200));  // after its "[json.exception...]"
    if (!top_key_.empty()) fault += ", at or after the key " + quote(top_key_);
    return false;
  }

  std::string fault;

 private:
  bool add(Json value) {
    if (skipping_) return true;
    // With room for what is no stop, such as an empty string. The exact limit is applied later.
    if (filter_.wants != nullptr && ++values_ > filter_.max_stops + 256) {
      fault = (top_key_.empty() ? "the text" : quote(top_key_)) + " is past the limit of " +
              std::to_string(filter_.max_stops) + " stops";
      return false;
    }
    Json* const parent = open_.empty() ? nullptr : open_.back();
    last_ = parent == nullptr     ? &root_
            : parent->is_object() ? &(*parent)[key_]
                                  : &parent->emplace_back();
    *last_ = std::move(value);
    return true;
  }

  bool open(Json::value_t kind) {
    if (!skipping_ && !add(kind)) return false;
    open_.push_back(last_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json& root_;
  KeyFilter filter_;
  std::vector<Json*> open_;
  Json* last_ = nullptr;
  std::string key_;
  std::string top_key_;
  std::size_t values_ = 0;  // under the last key that was filtered
  bool skipping_ = false;
};

inline Error too_much_json(const std::string& operation, const Limits& limits) {
  return Error(operation + ": past the limit of " + std::to_string(limits.max_json_bytes) +
               " bytes");
}

/// `limits` are in force.
inline Expected<nlohmann::json> parse(const std::string& operation, std::string_view bytes,
                                      const Limits& limits, KeyFilter filter = {}) {
  if (bytes.size() > limits.max_json_bytes) return too_much_json(operation, limits);
  std::string text = as_utf8(bytes);
  if (const auto fault = prepare(text, limits.max_json_depth))
    return Error(operation + ": " + *fault);
  nlohmann::json root;
  JsonBuilder builder(root, filter);
  if (!nlohmann::json::sax_parse(text, &builder)) return Error(operation + ": " + builder.fault);
  return Expected<nlohmann::json>(std::move(root));
}

}  // namespace tokenstop::detail
