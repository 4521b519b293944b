#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "delta.hpp"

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
  /// Set once for each row that the model has seen live, on its ending: drop this slot's cache.
  std::optional<std::size_t> freed_slot;
  std::string_view message;  ///< on an ending that the model gave or caused: why
};

template <class Token = std::int32_t, class Payload = NoPayload>
struct RowResult : Result<Token, Payload> {
  RowId id = no_row;
  std::string message;
};

}  // namespace tokenstop
