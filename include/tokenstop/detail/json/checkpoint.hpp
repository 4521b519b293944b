#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include "../../error.hpp"
#include "../../limits.hpp"
#include "parse.hpp"
#include "value.hpp"

namespace tokenstop::detail {

inline std::string shown(const std::filesystem::path& path) {
  const auto text = path.u8string();  // of char, or from C++20 of char8_t
  return escape(std::string(text.begin(), text.end()));
}

/// Null if there is no such file. A link that leads nowhere is there, and unreadable.
inline Expected<nlohmann::json> read_config(const std::filesystem::path& path) {
  std::error_code code;
  if (std::filesystem::symlink_status(path, code).type() == std::filesystem::file_type::not_found) {
    return Expected<nlohmann::json>(nlohmann::json());
  }
  const std::string operation = "checkpoint: " + shown(path) + " is unreadable";
  const auto size = std::filesystem::file_size(path, code);
  if (code) return Error(operation + ": " + code.message());
  if (size > Limits().max_json_bytes) return too_much_json(operation, {});
  std::string bytes(static_cast<std::size_t>(size), '\0');
  if (!std::ifstream(path, std::ios::binary)
           .read(bytes.data(), static_cast<std::streamsize>(size))) {
    return Error(operation + ": it could not be opened and read");
  }
  return parse(operation, bytes, {});
}

/// The ids in one object, which may be null. None, if the key is missing, null or an empty list.
template <class Token, class Json>
Expected<std::vector<Token>> eos_in(const Json& object, const std::string& place) {
  if (!object.is_null() && !object.is_object()) {
    return Error("checkpoint: " + place + " is " + brief(object) + ", but must be an object");
  }
  std::vector<Token> ids;
  const Json* const value = member(object, "eos_token_id");
  if (!value) return ids;
  for (std::size_t index = 0; index < (value->is_array() ? value->size() : 1); ++index) {
    const auto id = natural_number<Token>(value->is_array() ? (*value)[index] : *value);
    if (!id) {
      return Error("checkpoint: eos_token_id in " + place + " is " + brief(*value) +
                   ", but must be a token id or a list of them");
    }
    ids.push_back(*id);
  }
  return ids;
}

template <class Token>
bool settles(const Expected<std::vector<Token>>& ids) {
  return !ids || !ids.value().empty();
}

template <class Token, class Json>
Expected<std::vector<Token>> eos_in_config(const Json& config, const std::string& checkpoint) {
  if (auto ids = eos_in<Token>(config, "config.json"); settles(ids)) return ids;
  for (const char* key : {"text_config", "decoder", "generator"}) {
    const Json* const part = member(config, key);
    if (!part || !part->is_object()) continue;  // some models name their decoder with a string
    if (auto ids = eos_in<Token>(*part, std::string(key) + " of config.json"); settles(ids))
      return ids;
  }
  return Error("checkpoint: no EOS id: neither generation_config.json nor config.json" +
               checkpoint + " gives an eos_token_id");
}

}  // namespace tokenstop::detail
