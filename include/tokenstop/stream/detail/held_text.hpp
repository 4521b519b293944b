#pragma once

#include <cassert>
#include <cstddef>
#include <string_view>

#include "../../base/detail/compiler.hpp"
#include "../../base/detail/emit_buffer.hpp"
#include "../../base/detail/utf8.hpp"
#include "run.hpp"

namespace tokenstop::detail {

/// A row's unreleased bytes. The stages read them as the model wrote them; they leave as UTF-8.
class HeldText {
 public:
  void reset(bool raw_bytes, Offset origin) noexcept {
    bytes_.clear();
    end_ = origin;
    raw_bytes_ = raw_bytes;
    needs_decoding_ = false;
  }

  Offset begin() const noexcept { return end_ - bytes_.size(); }
  Offset end() const noexcept { return end_; }
  std::size_t size() const noexcept { return bytes_.size(); }

  /// Empty unless `from` is before `to`.
  std::string_view view(Offset from, Offset to) const noexcept {
    if (from >= to) return {};
    assert(begin() <= from && to <= end_);
    return {bytes_.held().end() - (end_ - from), static_cast<std::size_t>(to - from)};
  }

  /// All the held bytes, and the first `written` of the room.
  TextView all(std::size_t written = 0) const noexcept {
    return {{bytes_.held().data(), size() + written}, begin()};
  }

  /// Adding a piece takes three steps, so that the caller can scan it while copying it, and can
  /// still back out after any allocation: write it to `room`, `reserve_decoding`, then `commit`.
  char* room(std::size_t length) { return bytes_.reserve(length); }
  void reserve_decoding(std::size_t length, bool is_ascii) {
    if (raw_bytes_ || (is_ascii && !needs_decoding_)) return;
    decoded_.reserve(utf8_growth * (size() + length));
    needs_decoding_ = true;
  }
  void commit(std::size_t length) noexcept {
    bytes_.commit(length);
    end_ += length;
  }

  void truncate(Offset cut) noexcept {
    assert(begin() <= cut && cut <= end_);
    bytes_.drop_last(static_cast<std::size_t>(end_ - cut));
    end_ = cut;
  }

  /// Releases what lies before `cut`. An unfinished character stays held, unless `is_final`.
  /// Until the next piece is added, the views that this gives lie end to end.
  std::string_view release(Offset cut, bool is_final) noexcept {
    assert(cut <= end_);
    const std::size_t length = cut > begin() ? static_cast<std::size_t>(cut - begin()) : 0;
    const Span<char> text = needs_decoding_ ? decode(length, is_final) : bytes_.release(length);
    return {text.data(), text.size()};
  }

 private:
  TOKENSTOP_DETAIL_NOINLINE Span<char> decode(std::size_t length, bool is_final) noexcept {
    bytes_.release(decode_utf8({bytes_.held().data(), length}, is_final, decoded_));
    needs_decoding_ = !bytes_.empty();
    return decoded_.release(decoded_.size());
  }

  EmitBuffer<char> bytes_;
  Offset end_ = 0;
  bool raw_bytes_ = false;
  bool needs_decoding_ = false;  // some held byte may not be ASCII
  EmitBuffer<char> decoded_;
};

}  // namespace tokenstop::detail
