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

using Calls = std::vector<Lines>;

template <class Row>
std::string fields_of(const Row& row) {
  return fmt::format("row={} slot={} input={}{}",
                     row.id() == tokenstop::no_row ? "none" : std::to_string(row.id()), row.slot(),
                     row.input() ? std::to_string(*row.input()) : "none",
                     row.frozen() ? " frozen" : "");
}

/// Gives every row, frozen or not, the ids 10, 11, 12 and the pieces a, b, c, call by call.
struct CountingModel {
  template <class Batch>
  void operator()(Batch& batch) {
    const auto call = static_cast<int>(calls.size());
    Lines& rows = calls.emplace_back();
    for (auto& row : batch) {
      rows.push_back(fields_of(row));
      row.emit(10 + call, std::string(1, static_cast<char>('a' + call)), static_cast<float>(call));
    }
  }
  Calls calls;
};

using Loop = tokenstop::BatchDecodeLoop<std::int32_t, float>;

inline auto log_to(Lines& lines) {
  return [&lines](const auto& delta) { lines.push_back(fmt::format("{}", delta)); };
}
