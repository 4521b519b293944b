#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "../../base/detail/text.hpp"
#include "value.hpp"

namespace tokenstop::detail {

inline std::string percent_decoded(std::string_view uri) {
  std::string text;
  for (std::size_t at = 0; at < uri.size(); ++at) {
    const std::string digits(uri.substr(at + 1, uri[at] == '%' ? 2 : 0));
    const bool is_escape = digits.size() == 2 &&
                           digits.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
    text += is_escape ? static_cast<char>(std::strtol(digits.c_str(), nullptr, 16)) : uri[at];
    at += is_escape ? 2 : 0;
  }
  return text;
}

/// What a schema's local $ref points to, or null. nlohmann's json_pointer would throw on a bad one.
template <class Json>
const Json* referred_to(const Json& root, const Json& schema) {
  const Json* const reference = member(schema, "$ref");
  const std::string_view uri = reference && reference->is_string() ? text_of(*reference) : "";
  if (!begins_with(uri, "#") || uri.size() > 1024) return nullptr;
  const std::string pointer = percent_decoded(uri.substr(1));
  const Json* value = &root;
  for (std::string_view path = pointer; value && !path.empty();) {
    const std::size_t end = (std::min)(path.find('/', 1), path.size());
    std::string key(path.substr(1, end - 1));
    replace_all(key, "~1", "/");
    replace_all(key, "~0", "~");
    const std::size_t index =
        value->is_array() ? natural_number<std::size_t>(Json(key)).value_or(SIZE_MAX) : SIZE_MAX;
    value = index < value->size() ? &(*value)[index] : member(*value, key);
    path.remove_prefix(end);
  }
  return value;
}

}  // namespace tokenstop::detail
