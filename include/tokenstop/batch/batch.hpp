#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>  // for the iterator tags, at a fraction of <iterator>'s compile time

#include "../base/span.hpp"
#include "detail/scheduled_row.hpp"
#include "row.hpp"

namespace tokenstop {

template <class Token, class Payload>
class BatchDecodeLoop;

/// The rows of one call of the model.
template <class Token = std::int32_t, class Payload = NoPayload>
class Batch {
  using Pointer = typename detail::ScheduledRow<Token, Payload>::Pointer;

 public:
  class iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Row<Token, Payload>;
    using difference_type = std::ptrdiff_t;
    using pointer = value_type*;
    using reference = value_type&;

    iterator() = default;
    reference operator*() const noexcept { return (*at_)->row(); }
    pointer operator->() const noexcept { return &**this; }
    iterator& operator++() noexcept {
      ++at_;
      return *this;
    }
    iterator operator++(int) noexcept { return iterator(at_++); }
    bool operator==(iterator other) const noexcept { return at_ == other.at_; }
    bool operator!=(iterator other) const noexcept { return at_ != other.at_; }

   private:
    friend class Batch;
    explicit iterator(const Pointer* at) noexcept : at_(at) {}
    const Pointer* at_ = nullptr;
  };

  std::size_t size() const noexcept { return rows_.size(); }
  Row<Token, Payload>& operator[](std::size_t index) const noexcept { return rows_[index]->row(); }
  iterator begin() const noexcept { return iterator(rows_.begin()); }
  iterator end() const noexcept { return iterator(rows_.end()); }

 private:
  friend class BatchDecodeLoop<Token, Payload>;

  explicit Batch(Span<const Pointer> rows) noexcept : rows_(rows) {}

  Span<const Pointer> rows_;
};

}  // namespace tokenstop
