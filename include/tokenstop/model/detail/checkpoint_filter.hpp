#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "../../base/detail/escape.hpp"
#include "../../base/error.hpp"
#include "../../json/detail/parse.hpp"

namespace tokenstop::detail {

/// A vocabulary has at most this many tokens, and their ids are below it.
inline constexpr std::size_t max_vocabulary_size = 4194304;

/// A JsonFilter for a checkpoint's file. A value of two bytes can take eighty once it is built, so
/// this builds no more of a token than is read, and refuses a file that still has too many values.
class CheckpointFilter {
 public:
  static constexpr std::size_t max_values = 1048576;

  explicit CheckpointFilter(std::string_view file) : is_tokenizer_(file == "tokenizer.json") {}

  Expected<bool> operator()(const JsonPath& path, const nlohmann::json& value) {
    if (path.empty()) return true;
    if (!is_read(path)) return false;
    if (is_tokenizer_ && path[0] == "model" && path.size() > 2) {
      // In the vocabulary, a token is "text": id, or [text, score], of which the text is read.
      if (path.size() > 3) return std::exchange(awaits_text_, false);
      awaits_text_ = value.is_array();
      if (!path[2].empty() && value.is_number()) {
        if (++tokens_ <= max_vocabulary_size) return true;
        return past(max_vocabulary_size, " tokens", path);
      }
    }
    if (++values_ <= max_values) return true;
    return past(max_values, " values", path);
  }

 private:
  bool is_read(const JsonPath& path) const {
    if (path[0] == (is_tokenizer_ ? "added_tokens" : "added_tokens_decoder"))
      return path.size() < 3 || path[2] == "id" || path[2] == "content" || path[2] == "special";
    if (!is_tokenizer_ || path[0] == "decoder") return true;
    // Most of the file is `model.merges`.
    return path[0] == "model" && (path.size() == 1 || path[1] == "vocab");
  }

  static Error past(std::size_t limit, const char* unit, const JsonPath& path) {
    return Error("past the limit of " + std::to_string(limit) + unit + ", at the key " +
                 quote(cut_short(path[0], 40)));
  }

  bool is_tokenizer_;
  bool awaits_text_ = false;
  std::size_t tokens_ = 0;
  std::size_t values_ = 0;
};

}  // namespace tokenstop::detail
