#pragma once

#include <nlohmann/json_fwd.hpp>

#include "recording.hpp"

namespace replay {

/// Puts a recording through the library, and adds what came out to `output`.
void play(const Recording& recording, nlohmann::ordered_json& output);

/// The model of a recorded batch, one token a step. It ends a row that runs out of tokens.
class RecordedModel {
 public:
  explicit RecordedModel(const RecordedBatch& batch) : rows_(batch.rows) {}

  void add_rows_to(tokenstop::BatchDecodeLoop<Token>& loop) const {
    for (const RecordedRow& row : rows_) {
      const tokenstop::RowId id = loop.add(row.rules);
      if (row.tokens.empty() && row.finish == tokenstop::Reason::Cancelled) loop.cancel(id);
    }
  }

  void operator()(tokenstop::Batch<Token>& batch) const {
    for (auto& row : batch) {
      if (row.frozen()) continue;
      const RecordedRow& recorded = rows_[row.id()];
      const std::size_t next = row.position();
      if (next < recorded.tokens.size()) row.emit(recorded.tokens[next], recorded.pieces[next]);
      if (next + 1 >= recorded.tokens.size()) row.finish(recorded.finish);
    }
  }

 private:
  const std::vector<RecordedRow>& rows_;
};

}  // namespace replay
