#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "own_tags.hpp"

namespace tokenstop::detail {

/// Where a form's own tags lie in a text that is all there, and which of them pair up. It is built
/// once for all the calls in doubt, so that reading them stays linear.
class TagIndex {
 public:
  struct Placed : Tag {
    std::size_t begin;
    std::size_t surplus;  ///< closers from here on that no opener from here on accounts for

    std::size_t end() const { return begin + length; }
  };
  using Iterator = std::vector<Placed>::const_iterator;

  TagIndex(const OwnTags& own, std::string_view text) : own_(&own), text_(text) {
    for (std::size_t at = 0; at < text.size();) {
      const Tag tag = own.may_begin(text[at]) ? own.match(input(at)) : Tag();
      if (tag.kind != Tag::None) tags_.push_back({tag, at, 0});
      at += (std::max<std::size_t>)(tag.length, 1);
    }
    std::size_t surplus = 0;
    for (auto tag = tags_.rbegin(); tag != tags_.rend(); ++tag) {
      if (tag->kind == Tag::Closer) ++surplus;
      if ((tag->kind == Tag::Key || tag->kind == Tag::Opener) && surplus != 0) --surplus;
      tag->surplus = surplus;
    }
  }

  const OwnTags& own() const { return *own_; }
  std::string_view text() const { return text_; }
  Input input(std::size_t offset) const { return {text_.substr(offset), true}; }

  Iterator from(std::size_t offset) const {
    return std::partition_point(tags_.begin(), tags_.end(),
                                [&](const Placed& tag) { return tag.begin < offset; });
  }
  Iterator end() const { return tags_.end(); }

  /// Whether a value that begins at `offset` has a closer, once those in it have paired up.
  bool has_closer(std::size_t offset) const {
    const auto first = from(offset);
    return first != end() && first->surplus != 0;
  }

  /// The end of the last closer that may be a value's which began before `offset`.
  std::size_t past_closers(std::size_t offset) const {
    for (auto tag = from(offset); tag != end() && tag->surplus != 0; ++tag) offset = tag->end();
    return offset;
  }

 private:
  const OwnTags* own_;
  std::string_view text_;
  std::vector<Placed> tags_;
};

}  // namespace tokenstop::detail
