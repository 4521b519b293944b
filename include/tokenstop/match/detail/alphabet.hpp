#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "../../base/span.hpp"

namespace tokenstop::detail {

/// Numbers the distinct symbols of a list from 1. Every other symbol is class 0.
template <class Symbol, bool = sizeof(Symbol) == 1>
class Alphabet {
 public:
  explicit Alphabet(Span<const Symbol> symbols) : symbols_(symbols.size() + 1) {
    std::copy(symbols.begin(), symbols.end(), symbols_.begin() + 1);
    std::sort(symbols_.begin() + 1, symbols_.end());
    symbols_.erase(std::unique(symbols_.begin() + 1, symbols_.end()), symbols_.end());

    unsigned bits = 8;
    while (bits < 18 && (std::size_t{1} << bits) < 16 * symbols_.size()) ++bits;
    shift_ = 64 - bits;
    slots_.resize(std::size_t{1} << bits);
    for (std::uint32_t number = 1; number < size(); ++number) {
      std::uint32_t& slot = slots_[hash(symbols_[number])];
      slot = slot == 0 ? number : crowded;
    }
  }

  std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(symbols_.size()); }

  std::uint32_t class_of(Symbol symbol) const noexcept {
    std::uint32_t number = slots_[hash(symbol)];
    if (number == crowded) {
      // Bisecting, not probing: ids that a client picks to collide cost a logarithm and no more.
      const auto found = std::lower_bound(symbols_.begin() + 1, symbols_.end() - 1, symbol);
      number = static_cast<std::uint32_t>(found - symbols_.begin());
    }
    return number * static_cast<std::uint32_t>(symbols_[number] == symbol);
  }

 private:
  static constexpr std::uint32_t crowded = ~std::uint32_t{0};

  std::size_t hash(Symbol symbol) const noexcept {
    return static_cast<std::size_t>((static_cast<std::uint64_t>(symbol) * 0x9E3779B97F4A7C15U) >>
                                    shift_);
  }

  std::vector<Symbol> symbols_;       // by class, and so sorted from 1 on
  std::vector<std::uint32_t> slots_;  // by hash: the class of the one symbol there, 0 or `crowded`
  unsigned shift_ = 0;
};

template <class Byte>
class Alphabet<Byte, true> {
 public:
  explicit Alphabet(Span<const Byte> bytes) {
    for (const Byte byte : bytes) classes_[static_cast<unsigned char>(byte)] = 1;
    for (std::uint16_t& number : classes_) {
      size_ += number;
      number = static_cast<std::uint16_t>(number * (size_ - 1));
    }
  }

  std::uint32_t size() const noexcept { return size_; }
  std::uint32_t class_of(Byte byte) const noexcept {
    return classes_[static_cast<unsigned char>(byte)];
  }

 private:
  std::uint16_t classes_[256] = {};
  std::uint32_t size_ = 1;
};

}  // namespace tokenstop::detail
