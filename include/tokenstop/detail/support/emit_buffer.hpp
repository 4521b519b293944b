#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "../../span.hpp"
#include "compiler.hpp"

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
  EmitBuffer(const EmitBuffer& other) : EmitBuffer() {
    for (const T& element : other.held()) push(element);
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

  /// Space for `count` more elements, which `commit` then holds.
  TOKENSTOP_DETAIL_INLINE T* room(std::size_t count) {
    if (TOKENSTOP_DETAIL_RARELY(static_cast<std::size_t>(end_ - tail_) < count)) make_room(count);
    return tail_;
  }
  void commit(std::size_t count) noexcept { tail_ += count; }

  TOKENSTOP_DETAIL_INLINE void push(T element) {
    destroy_released();
    ::new (static_cast<void*>(room(1))) T(std::move(element));
    commit(1);
  }

  void append(const T* elements, std::size_t count) {
    std::uninitialized_copy_n(elements, count, room(count));
    commit(count);
  }

  /// Gives up the first `count` held elements.
  Span<T> release(std::size_t count) noexcept {
    return {std::exchange(head_, head_ + count), count};
  }

  /// Discards the last `count` held elements.
  void drop_last(std::size_t count) noexcept {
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

  std::size_t capacity() const noexcept { return static_cast<std::size_t>(end_ - begin_); }

  void destroy_released() noexcept {
    if constexpr (!std::is_trivially_destructible_v<T>) {
      std::destroy(std::exchange(alive_, head_), head_);
    }
  }

  TOKENSTOP_DETAIL_NOINLINE void make_room(std::size_t count) {
    destroy_released();
    const std::size_t kept = size();
    // With at most half the space needed, the front lies clear of the held elements, and at least
    // as many additions as moves come before the next time.
    if (2 * kept + count <= capacity()) {
      std::uninitialized_move(head_, tail_, begin_);
      std::destroy(head_, tail_);
      alive_ = head_ = begin_;
      tail_ = begin_ + kept;
      return;
    }
    const std::size_t wanted = (std::max)({min_capacity, 2 * kept + count, 2 * capacity()});
    EmitBuffer larger;
    larger.alive_ = larger.head_ = larger.tail_ = larger.begin_ =
        std::allocator<T>().allocate(wanted);
    larger.end_ = larger.begin_ + wanted;
    larger.tail_ = std::uninitialized_move(head_, tail_, larger.begin_);
    swap(larger);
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
