#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "../../markup.hpp"
#include "../../tools.hpp"
#include "../family/record.hpp"

namespace tokenstop::detail {

/// What the readers of a row's calls are told of its family and its request.
struct CallContext {
  const Tool* offered(std::string_view name) const {
    for (const Tool& tool : tools.offered) {
      if (tool.name == name) return &tool;
    }
    return nullptr;
  }

  bool knows_tools() const { return !tools.offered.empty() || tools.choice == ToolChoice::None; }

  Tools tools;
  std::vector<CallForm> forms = {};
  Texts openers = {};
  Texts unmarked = {};  // the markers that are a call's own first bytes
  Texts closers = {};
  Texts punctuation = {};  // the forms' ends too
  Texts special_tokens = {};
  std::vector<Markup::Quote> quotes = {};
  std::size_t max_depth = 0;
};

/// What has been read of one call.
struct CallSoFar {
  std::string name;
  std::string id;
  std::string json = {};       // of the arguments, and not yet sent
  bool is_bare_name = false;   // nothing round the name says that it is one
  bool has_arguments = false;  // they have begun,
  bool is_complete = false;    // and ended
};

}  // namespace tokenstop::detail
