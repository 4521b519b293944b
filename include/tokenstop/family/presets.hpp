#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../stream/markup.hpp"
#include "detail/expand.hpp"
#include "detail/table.hpp"

// Markup's presets. They are templates, so that only the files that use one compile the table.
namespace tokenstop {

template <class Lazy>
std::vector<std::string_view> Markup::preset_names() {
  std::vector<std::string_view> names;
  for (const detail::facts::Fact& fact : detail::facts::table<Lazy>()) {
    if (fact.key == detail::facts::family) names.emplace_back(fact.texts[0]);
  }
  return names;
}

namespace detail {

struct Preset {
  Family family;
  Markup markup;
};

/// Each built-in family with its bare markup, in the table's order. They are compiled once.
template <class Lazy = void>
const std::vector<Preset>& presets() {
  static const std::vector<Preset> all = [] {
    std::vector<Preset> compiled;
    for (const std::string_view name : Markup::preset_names<Lazy>()) {
      const Family family = facts::RowReader<Lazy>::read(facts::table<Lazy>(), name);
      compiled.push_back({family, Expansion<Lazy>(family).build().value()});
    }
    return compiled;
  }();
  return all;
}

template <class Lazy = void>
Expected<const Preset*> find_preset(std::string_view name) {
  std::string known;
  for (const Preset& preset : presets<Lazy>()) {
    if (preset.family.name == name) return &preset;
    known.append(known.empty() ? "" : ", ").append(preset.family.name);
  }
  return Error("no preset is called " + quote_briefly(name) + "; there are " + known);
}

}  // namespace detail

template <class Lazy>
Expected<Markup> Markup::try_preset(std::string_view name) {
  const Expected<const detail::Preset*> preset = detail::find_preset<Lazy>(name);
  if (!preset) return preset.error();
  return preset.value()->markup;
}

}  // namespace tokenstop
