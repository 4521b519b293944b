#pragma once

#include <fmt/format.h>

#include <functional>
#include <optional>
#include <string>
#include <tokenstop/format.hpp>
#include <tokenstop/tokenstop.hpp>
#include <vector>

using Lines = std::vector<std::string>;

inline tokenstop::Rules<> capped_at(std::size_t max_tokens) {
  tokenstop::Rules rules;
  rules.max_tokens = max_tokens;
  return rules;
}

/// Gives every row, frozen or not, the ids 10, 11, 12 and the pieces a, b, c, call by call.
/// Logs a call as id/slot:input for each row, with * for a frozen one.
struct CountingModel {
  template <class Batch>
  void operator()(Batch& batch) {
    const auto call = static_cast<int>(calls.size());
    std::string& line = calls.emplace_back();
    for (auto& row : batch) {
      line +=
          fmt::format("{}{}/{}:{}{}", line.empty() ? "" : " ",
                      row.id() == tokenstop::no_row ? "_" : std::to_string(row.id()), row.slot(),
                      row.input() ? std::to_string(*row.input()) : "-", row.frozen() ? "*" : "");
      row.emit(10 + call, std::string(1, static_cast<char>('a' + call)), static_cast<float>(call));
    }
  }
  Lines calls;
};

using Loop = tokenstop::BatchDecodeLoop<std::int32_t, float>;

inline auto log_to(Lines& lines) {
  return [&lines](const auto& delta) { lines.push_back(fmt::format("{}", delta)); };
}
