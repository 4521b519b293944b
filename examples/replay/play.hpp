#pragma once

#include <nlohmann/json_fwd.hpp>

#include "recording.hpp"

namespace replay {

/// Puts a recording through the library, and adds what came out to `output`.
void play(const Recording& recording, nlohmann::ordered_json& output);

/// The model of a recorded batch, one token a step. A row that runs out of tokens is cancelled.
class RecordedModel {
 public:
  explicit RecordedModel(const RecordedBatch& batch) : rows_(batch.rows) {}

  void add_rows_to(tokenstop::BatchDecodeLoop<Token>& loop) const {
    for (const RecordedRow& row : rows_) {
      const tokenstop::RowId id = loop.add(row.rules);
      if (row.tokens.empty()) loop.cancel(id);
    }
  }

  void operator()(tokenstop::Batch<Token>& batch) const {
    for (auto& row : batch) {
      if (row.frozen()) continue;
      const RecordedRow& recorded = rows_[row.id()];
      row.emit(recorded.tokens[row.position()], recorded.pieces[row.position()]);
      if (row.position() + 1 == recorded.tokens.size()) row.finish(tokenstop::Reason::Cancelled);
    }
  }

 private:
  const std::vector<RecordedRow>& rows_;
};

}  // namespace replay
