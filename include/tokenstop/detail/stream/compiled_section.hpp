#pragma once

#include <string_view>
#include <vector>

#include "../../channel.hpp"
#include "../../stop_set.hpp"

namespace tokenstop::detail {

struct CompiledSection;

struct CompiledMarker {
  std::string_view text;
  const CompiledSection* to;
  bool leading;
};

/// A section of a Markup as rows read it. The views and pointers are into that Markup.
struct CompiledSection {
  const CompiledMarker* find(std::string_view text) const noexcept {
    for (const CompiledMarker& marker : markers) {
      if (marker.text == text) return &marker;
    }
    return nullptr;
  }

  std::string_view name;
  Channel channel = Channel::Answer;
  std::vector<CompiledMarker> markers;
  StopSet<char> all;
  StopSet<char> not_leading;
  bool begins_marker[256] = {};  // by byte
};

}  // namespace tokenstop::detail
