#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "../stream/delta.hpp"

namespace tokenstop {

/// Counts from 0, in the order rows are added, and is never reused.
using RowId = std::uint64_t;

/// The id of a padded slot that no row has used.
inline constexpr RowId no_row = ~RowId{0};

/// A Delta as the loop's callback gets it. Its views die when the callback returns or takes the
/// row's result. A payload that the callback moves out is missing from the result.
template <class Token = std::int32_t, class Payload = NoPayload>
struct RowDelta : Delta<Token, Payload> {
  RowId id = no_row;
  /// Set when a row that the model has seen in this slot ends or is suspended: drop its cache.
  /// A suspension's delta is `empty()`, so read this first.
  std::optional<std::size_t> freed_slot;
  std::string_view message;  ///< why it ended, if the model, a finder or a failure said
};

template <class Token = std::int32_t, class Payload = NoPayload>
struct RowResult : Result<Token, Payload> {
  RowId id = no_row;
  std::string message;
};

}  // namespace tokenstop
