#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <string>
#include <string_view>
#include <tokenstop/error.hpp>
#include <type_traits>

using Json = nlohmann::json;

/// The client gets a 400, as for the library's own errors.
[[noreturn]] inline void refuse(std::string_view why) {
  throw tokenstop::Error(fmt::format("request: {}", why));
}

/// A member that must have the type of its default. SDKs send null for one that is absent.
inline Json field(const Json& object, const char* key, const Json& absent) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return absent;
  if (std::string_view(found->type_name()) != absent.type_name())
    refuse(fmt::format("{} has the type {}, not {}", key, found->type_name(), absent.type_name()));
  return *found;
}

inline std::string required_text(const Json& object, const char* key, std::string_view owner) {
  if (!object.contains(key) || object[key].is_null())
    refuse(fmt::format("{} must be an object with a {}", owner, key));
  return field(object, key, "");
}

template <class Number>
Number number_field(const Json& object, const char* key, Number absent, Number least, Number most) {
  constexpr bool whole = std::is_integral_v<Number>;
  const Json value = field(object, key, absent);
  if ((whole && !value.is_number_integer()) || !(value >= least && value <= most)) {
    refuse(fmt::format("{} is {}, but must be a {} from {} to {}", key, value.dump(),
                       whole ? "whole number" : "number", least, most));
  }
  return value.get<Number>();
}
