#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace tokenstop {

enum class Layout : std::uint8_t {
  Padded,   ///< an ended row stays in the batch, frozen, until another takes its slot
  Compact,  ///< an ended row leaves; the others keep their order
};

template <class Token = std::int32_t>
struct LoopOptions {
  Layout layout = Layout::Padded;
  std::optional<std::size_t> capacity = std::nullopt;  ///< slots; further rows wait their turn
  std::optional<Token> pad = std::nullopt;  ///< a frozen row's input; else its first EOS id, else 0
};

}  // namespace tokenstop
