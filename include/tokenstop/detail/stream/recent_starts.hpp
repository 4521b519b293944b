#pragma once

#include <cstddef>
#include <cstdint>

namespace tokenstop::detail {

/// Counts the tokens that begin in the newest few bytes of a text. Searching the queue for them
/// would end in a mispredicted branch, at every token of a row that has many stops.
class RecentStarts {
 public:
  void add(std::size_t bytes) noexcept {
    if (bytes == 0 || bytes > reach) return forget();
    counts_ = (counts_ + 0x1111111111111111U) << (4 * bytes);
    known_ += bytes;
  }
  void forget() noexcept { counts_ = known_ = 0; }

  bool knows(std::size_t bytes) const noexcept { return bytes <= reach && bytes <= known_; }
  std::size_t within(std::size_t bytes) const noexcept { return (counts_ >> (4 * bytes)) % 16; }

 private:
  static constexpr std::size_t reach = 15;

  std::uint64_t counts_ = 0;  // hex digit n is the count for the newest n bytes
  std::uint64_t known_ = 0;   // bytes added since `forget`
};

}  // namespace tokenstop::detail
