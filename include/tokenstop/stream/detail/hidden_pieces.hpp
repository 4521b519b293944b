#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "../../base/detail/emit_buffer.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// The hidden tokens that lie in the held text. They are numbered from 0 in the row.
class HiddenPieces {
 public:
  enum class Role : std::uint8_t {
    Empty,        ///< a stop may span it, or spell it
    Marker,       ///< it may be one, or it ends the row
    Punctuation,  ///< a call's, so its bytes are in the text too
  };

  struct Piece {
    Offset offset;
    std::size_t length;
    Role role;
    bool is_armed;
    std::size_t bytes_before;  ///< of the row's earlier hidden pieces
  };

  void reset() noexcept {
    pieces_.clear();
    bytes_.clear();
    begin_ = bytes_added_ = 0;
  }

  bool empty() const noexcept { return pieces_.empty(); }
  std::size_t size() const noexcept { return pieces_.size(); }
  std::size_t begin() const noexcept { return begin_; }
  std::size_t end() const noexcept { return begin_ + size(); }
  const Piece& operator[](std::size_t number) const noexcept {
    return pieces_.held()[number - begin_];
  }

  std::string_view bytes(std::size_t number) const noexcept {
    const Piece& piece = (*this)[number];
    return {&bytes_.held()[piece.bytes_before - (*this)[begin_].bytes_before], piece.length};
  }

  void reserve(std::size_t length) {
    pieces_.reserve(1);
    bytes_.reserve(length);
  }
  void add(std::string_view bytes, Offset offset, Role role, bool is_armed) noexcept {
    pieces_.push_reserved({offset, bytes.size(), role, is_armed, bytes_added_});
    bytes_added_ += bytes.size();
    bytes_.append_reserved(bytes.data(), bytes.size());
  }

  /// Whether the oldest lies before `cut`, or at it and among the row's first `count`.
  bool has_before(Offset cut, std::size_t count) const noexcept {
    if (empty()) return false;
    const Offset offset = (*this)[begin_].offset;
    return offset < cut || (offset == cut && begin_ < count);
  }

  /// Gives up the oldest.
  std::string_view release() noexcept {
    const Span<char> bytes = bytes_.release(pieces_.release(1)[0].length);
    ++begin_;
    return {bytes.data(), bytes.size()};
  }

 private:
  EmitBuffer<Piece> pieces_;
  EmitBuffer<char> bytes_;
  std::size_t begin_ = 0;
  std::size_t bytes_added_ = 0;
};

}  // namespace tokenstop::detail
