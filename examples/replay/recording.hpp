#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tokenstop/message_reader.hpp>
#include <tokenstop/tokenstop.hpp>
#include <variant>
#include <vector>

namespace replay {

using Token = std::int64_t;

struct RecordedRow {
  tokenstop::Rules<Token> rules;
  std::vector<Token> tokens;
  std::vector<std::string> pieces;                          ///< one per token
  std::vector<std::size_t> steps;                           ///< they sum to the number of tokens
  tokenstop::Reason finish = tokenstop::Reason::Cancelled;  ///< if the tokens run out
  /// For a row that has a markup, or whose request has tools. It has the same rules.
  std::optional<tokenstop::ChatRequest<Token>> request = {};
  std::vector<std::string> warnings = {};
};

struct RecordedBatch {
  tokenstop::LoopOptions<Token> options;
  std::vector<RecordedRow> rows;
};

using Recording = std::variant<RecordedRow, RecordedBatch>;

/// By path, so that a file of many lines loads each folder once.
using Checkpoints = std::map<std::string, tokenstop::Checkpoint<Token>>;

/// Reads one line of a replay file. Throws tokenstop::Error, which names the key at fault.
Recording read_recording(const nlohmann::json& line, Checkpoints& loaded);

inline Recording read_recording(const nlohmann::json& line) {
  Checkpoints loaded;
  return read_recording(line, loaded);
}

}  // namespace replay
