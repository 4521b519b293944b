#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "../../base/detail/emit_buffer.hpp"
#include "../../stream/reason.hpp"

namespace tokenstop::detail {

/// What the model has said of one row in the current call. It waits here until the call returns,
/// so that a model that throws has advanced no row.
template <class Token, class Payload>
struct PendingStep {
  struct Sample {
    Token id;
    Payload payload;
    std::size_t bytes;
  };

  void add(Token id, std::string_view piece, Payload&& payload) {
    pieces.reserve(piece.size());  // first, so that no sample is ever without its piece
    samples.push({id, std::move(payload), piece.size()});
    pieces.append(piece.data(), piece.size());
  }

  void clear() noexcept {
    samples.clear();
    pieces.clear();
    deferred = false;
    ending.reset();
  }

  EmitBuffer<Sample> samples;
  EmitBuffer<char> pieces;  // end to end
  bool deferred = false;
  std::optional<Reason> ending;
  std::string message;  // with `ending`
};

}  // namespace tokenstop::detail
