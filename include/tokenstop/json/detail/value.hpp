#pragma once

#include <nlohmann/json.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "../../base/detail/escape.hpp"
#include "../../base/detail/integers.hpp"

namespace tokenstop::detail {

/// Null is absent.
template <class Json>
const Json* member(const Json& object, std::string_view key) {
  const auto found = object.find(typename Json::string_t(key.data(), key.size()));
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

/// A basic_json may have a string type of its own.
template <class String>
std::string_view view_of(const String& text) {
  return {text.data(), text.size()};
}

template <class Json>
std::string_view text_of(const Json& string) {
  return view_of(string.template get_ref<const typename Json::string_t&>());
}

/// A client's value for an error message: short and printable, whatever its size and depth.
template <class Json>
std::string brief(const Json& value, bool is_nested = false) {
  if (value.is_string()) return quote(cut_short(text_of(value), 40));
  if (value.is_number_float() && !std::isfinite(value.template get<double>())) {
    const auto number = value.template get<double>();
    return std::isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity";
  }
  if (value.is_binary()) return "binary data";
  if (!value.is_structured()) return std::string(view_of(value.dump()));
  std::string items;
  for (auto item = value.begin(); item != value.end(); ++item) {
    if (!items.empty()) items += ", ";
    if (is_nested || items.size() > 40) {
      items += "...";
      break;
    }
    if (value.is_object()) items += quote(cut_short(view_of(item.key()), 40)) + ": ";
    items += brief(*item, true);
  }
  return value.is_object() ? '{' + items + '}' : '[' + items + ']';
}

/// 64, 64.0 and "64" are all 64. Nothing, for what is not a whole number that fits 64 signed bits.
template <class Json>
std::optional<std::int64_t> whole_number(const Json& value) {
  if (value.is_number_unsigned() && !fits<std::int64_t>(value.template get<std::uint64_t>()))
    return std::nullopt;
  if (value.is_number_integer()) return value.template get<std::int64_t>();
  if (value.is_number_float()) {
    const auto number = value.template get<double>();
    if (std::fabs(number) < 0x1p63 && std::floor(number) == number)
      return static_cast<std::int64_t>(number);
  } else if (value.is_string()) {
    const std::string_view text = text_of(value);
    // A long one would be copied into the parser's error, several times.
    if (text.size() <= 1024 && text.find_first_not_of("0123456789+-.eE") == std::string_view::npos)
      return whole_number(nlohmann::json::parse(std::string(text), nullptr, false));
  }
  return std::nullopt;
}

template <class Integer, class Json>
std::optional<Integer> natural_number(const Json& value) {
  const std::optional<std::int64_t> number = whole_number(value);
  if (!number || *number < 0 || !fits<Integer>(*number)) return std::nullopt;
  return static_cast<Integer>(*number);
}

}  // namespace tokenstop::detail
