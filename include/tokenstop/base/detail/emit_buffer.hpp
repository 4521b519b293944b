#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "../span.hpp"
#include "compiler.hpp"
#include "scope_exit.hpp"

namespace tokenstop::detail {

/// A contiguous queue: elements are held from when they are added until they are released.
///
///     begin_ ... [ released ] head_ [ held ] tail_ [ room ] end_
///
/// Released elements stay readable until the next addition. Held ones move to the front only when
/// the room runs out, so an element costs amortised constant time and memory follows what is held.
/// Not a std::vector: that cannot be written past its size, nor viewed when T is bool.
template <class T>
class EmitBuffer {
 public:
  EmitBuffer() = default;
  /// A copy has as much room, so what was reserved holds for it too.
  EmitBuffer(const EmitBuffer& other) : EmitBuffer(other.capacity()) {
    append(other.head_, other.size());
  }
  EmitBuffer(EmitBuffer&& other) noexcept { swap(other); }
  EmitBuffer& operator=(EmitBuffer other) noexcept {
    swap(other);
    return *this;
  }
  ~EmitBuffer() {
    clear();
    if (begin_) std::allocator<T>().deallocate(begin_, capacity());
  }

  std::size_t size() const noexcept { return static_cast<std::size_t>(tail_ - head_); }
  bool empty() const noexcept { return head_ == tail_; }
  Span<T> held() const noexcept { return {head_, size()}; }

  /// Makes room for `count` more elements, and returns where they go. If memory fails, nothing
  /// changes. If moving an element throws, the buffer is left empty.
  T* reserve(std::size_t count) {
    if (room() < count) make_room(count);
    return tail_;
  }
  /// Holds `count` elements that the caller has written in the room.
  void commit(std::size_t count) noexcept {
    assert(count <= room());
    tail_ += count;
  }

  template <class Element = T>
  TOKENSTOP_DETAIL_INLINE void push_reserved(Element&& element) {
    assert(room() != 0);
    destroy_released();
    ::new (static_cast<void*>(tail_)) T(std::forward<Element>(element));
    commit(1);
  }

  template <class Element = T>
  void push(Element&& element) {
    reserve(1);
    push_reserved(std::forward<Element>(element));
  }

  void append_reserved(const T* elements, std::size_t count) {
    assert(count <= room());
    std::uninitialized_copy_n(elements, count, tail_);
    commit(count);
  }

  void append(const T* elements, std::size_t count) {
    reserve(count);
    append_reserved(elements, count);
  }

  /// Gives up the first `count` held elements.
  Span<T> release(std::size_t count) noexcept {
    assert(count <= size());
    return {std::exchange(head_, head_ + count), count};
  }

  /// Discards the last `count` held elements.
  void drop_last(std::size_t count) noexcept {
    assert(count <= size());
    std::destroy(tail_ - count, tail_);
    tail_ -= count;
  }

  void clear() noexcept {
    std::destroy(alive_, tail_);
    alive_ = head_ = tail_ = begin_;
  }

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
  static constexpr std::size_t min_capacity = std::clamp<std::size_t>(1024 / sizeof(T), 8, 256);

  explicit EmitBuffer(std::size_t capacity) {
    if (capacity != 0) alive_ = head_ = tail_ = begin_ = std::allocator<T>().allocate(capacity);
    end_ = begin_ + capacity;
  }

  std::size_t capacity() const noexcept { return static_cast<std::size_t>(end_ - begin_); }
  std::size_t room() const noexcept { return static_cast<std::size_t>(end_ - tail_); }

  void destroy_released() noexcept {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      std::destroy(std::exchange(alive_, head_), head_);
    }
  }

  TOKENSTOP_DETAIL_NOINLINE void make_room(std::size_t count) {
    destroy_released();
    const Span<T> kept = held();
    // With at most half the space needed, the front lies clear of the held elements, and at least
    // as many additions as moves come before the next time.
    const std::size_t needed = 2 * kept.size() + count;
    EmitBuffer other(needed <= capacity() ? 0 : (std::max)({min_capacity, needed, 2 * capacity()}));
    alive_ = head_ = tail_ = begin_;
    if (other.capacity() != 0) swap(other);
    const ScopeExit destroy_originals([&] { std::destroy(kept.begin(), kept.end()); });
    tail_ = std::uninitialized_move(kept.begin(), kept.end(), begin_);
  }

  void swap(EmitBuffer& other) noexcept {
    std::swap(head_, other.head_);
    std::swap(tail_, other.tail_);
    std::swap(end_, other.end_);
    std::swap(begin_, other.begin_);
    std::swap(alive_, other.alive_);
  }

  T* head_ = nullptr;
  T* tail_ = nullptr;
  T* end_ = nullptr;
  T* begin_ = nullptr;
  T* alive_ = nullptr;  // the first element whose destructor has yet to run
};

}  // namespace tokenstop::detail
