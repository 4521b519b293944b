#pragma once

/// The harness's enums by name, as messages and the Python client spell them.

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <tokenstop/testing/parser_profile.hpp>
#include <tokenstop/testing/profile.hpp>
#include <type_traits>
#include <utility>
#include <vector>

#include "connection.hpp"

namespace bridge {

namespace testing = tokenstop::testing;

template <class Enum>
std::vector<std::pair<std::string_view, Enum>> choices_of() {
  std::vector<std::pair<std::string_view, Enum>> choices;
  for (const std::string& name : testing::detail::names_of<Enum>()) {
    const std::size_t index = choices.size();
    if constexpr (std::is_same_v<Enum, testing::Feature>) {  // its bits, then All and None
      if (name != "none") choices.emplace_back(name, name == "all" ? Enum::All : Enum{1U << index});
    } else {
      choices.emplace_back(name, static_cast<Enum>(index));
    }
  }
  return choices;
}

template <class Enum>
Enum read_enum(const Field& field) {
  return field.one_of(choices_of<Enum>());
}

/// Leaves the default if the field is absent.
template <class Enum>
void read_choice(const Field& field, Enum& choice) {
  if (field) choice = read_enum<Enum>(field);
}

template <class Enum>
std::string python_literal(std::string_view type) {
  std::string text = fmt::format("{} = Literal[\n", type);
  std::string line = "   ";
  for (const auto& choice : choices_of<Enum>()) {
    if (line.size() + choice.first.size() > 96) text += std::exchange(line, "   ") + '\n';
    line += fmt::format(" \"{}\",", choice.first);
  }
  return text + line + "\n]\n";
}

/// The block of tokenstop_harness.py that lets a type checker know the names.
inline std::string python_names() {
  using namespace testing;
  return python_literal<Feature>("Feature") + python_literal<Inclusion>("Inclusion") +
         python_literal<TieBreak>("TieBreak") + python_literal<Cut>("Cut") +
         python_literal<Holdback>("Holdback") + python_literal<TokenList>("TokenList") +
         python_literal<Blanks>("Blanks") + python_literal<TurnFeature>("TurnFeature") +
         python_literal<Fault>("Fault");
}

}  // namespace bridge
