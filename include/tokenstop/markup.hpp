#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "channel.hpp"
#include "detail/stream/compile_markup.hpp"
#include "detail/stream/presets.hpp"
#include "error.hpp"

namespace tokenstop {
namespace detail {
class MarkerStage;
}

/// How a chat model marks its reasoning, answer and tool calls: sections, and markers that lead
/// from one to another. It is immutable. Copies share the tables, and any thread may read them.
///
///     rules.markup = Markup::preset("qwen3");
///     rules.markup = Markup("answer", {{"answer", Channel::Answer, {{"<plan>", "plan"}}},
///                                      {"plan", Channel::Reasoning, {{"</plan>", "answer"}}}});
class Markup {
 public:
  struct Marker {
    std::string text;
    std::string to;        ///< the name of the section that it leads to
    bool leading = false;  ///< it counts only if nothing but blanks precedes it in the section
  };

  struct Section {
    std::string name;
    Channel channel = Channel::Answer;
    std::vector<Marker> markers = {};  ///< all that is looked for while a row is here
  };

  // What builds tables is a template, so that only the files that use it compile it.

  /// For a model with no markers: all of its text is one answer.
  template <class = void>
  Markup() : Markup("answer", {{"answer"}}) {}

  /// Throws Error for a bad section or marker.
  template <class = void>
  Markup(std::string_view start, std::vector<Section> sections)
      : Markup(try_build(start, std::move(sections)).value()) {}

  /// The form that returns the error.
  template <class = void>
  static Expected<Markup> try_build(std::string_view start, std::vector<Section> sections) {
    const std::string problem = detail::validate_markup(start, sections);
    if (!problem.empty()) return Error("Markup: " + problem);
    const std::size_t index = detail::find_section(sections, start);
    return Markup(std::make_shared<const Shared>(std::move(sections)), index);
  }

  /// A model family's markup, compiled once. Throws Error for an unknown name.
  template <class = void>
  static Markup preset(std::string_view name) {
    return try_preset(name).value();
  }

  /// The form that returns the error.
  template <class = void>
  static Expected<Markup> try_preset(std::string_view name) {
    std::string known;
    for (const auto& [preset_name, markup] : presets()) {
      if (preset_name == name) return markup;
      known.append(known.empty() ? "" : ", ").append(preset_name);
    }
    return Error("Markup: no preset is called " + detail::quote_briefly(name) + "; there are " +
                 known);
  }

  template <class = void>
  static std::vector<std::string_view> preset_names() {
    std::vector<std::string_view> names;
    for (const auto& preset : presets()) names.push_back(preset.first);
    return names;
  }

  /// This markup, starting where `prompt` leaves off, as when a template opens the thinking.
  /// Give it the assistant's turn so far, and never the user's text, which may quote a marker.
  [[nodiscard]] Markup after(std::string_view prompt) const noexcept {
    const detail::CompiledSection* section = &compiled_start();
    while (!prompt.empty()) {
      detail::Cursor<char> cursor = detail::cursor_on(section->all);
      prompt.remove_prefix(cursor.step_until_match(prompt));
      if (cursor.matched()) section = section->find(cursor.match())->to;
    }
    return Markup(shared_, static_cast<std::size_t>(section - shared_->compiled.data()));
  }

  const std::vector<Section>& sections() const noexcept { return shared_->sections; }
  const Section& start() const noexcept { return sections()[start_]; }

  // A move copies, so that no Markup is ever left without sections.
  Markup(const Markup&) = default;
  Markup& operator=(const Markup&) = default;
  ~Markup() = default;

 private:
  friend class detail::MarkerStage;

  struct Shared {
    template <class = void>
    explicit Shared(std::vector<Section> valid)
        : sections(std::move(valid)), compiled(detail::compile_markup(sections)) {}
    const std::vector<Section> sections;
    const std::vector<detail::CompiledSection> compiled;
  };

  Markup(std::shared_ptr<const Shared> shared, std::size_t start) noexcept
      : shared_(std::move(shared)), start_(start) {}

  const detail::CompiledSection& compiled_start() const noexcept {
    return shared_->compiled[start_];
  }

  template <class = void>
  static const std::vector<std::pair<std::string_view, Markup>>& presets() {
    static const auto compiled = [] {
      std::vector<std::pair<std::string_view, Markup>> all;
      for (const auto& [name, sections] : detail::presets<Section>()) {
        all.emplace_back(name, Markup(sections.front().name, sections));
      }
      return all;
    }();
    return compiled;
  }

  std::shared_ptr<const Shared> shared_;
  std::size_t start_ = 0;
};

}  // namespace tokenstop
