#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/error.hpp"
#include "channel.hpp"
#include "detail/compile_markup.hpp"
#include "detail/marker_stage.hpp"
#include "detail/prompt.hpp"

namespace tokenstop {

class Markup;

namespace detail {
/// The marker stage with which a row begins. It is good for as long as a copy of the markup lives.
inline MarkerStage start_of(const Markup& markup) noexcept;
inline const std::vector<CompiledSection>& compiled_sections(const Markup& markup) noexcept;
}  // namespace detail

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
    /// It counts only if one of these comes next, blanks aside. In one, $name is any word.
    /// Markers that have this may share a text, and the first that counts is taken.
    std::vector<std::string> followed_by = {};
    bool hidden_only = false;  ///< it counts as a hidden token, and not spelled out
  };

  /// A string or a value, inside which the section's markers are text.
  struct Quote {
    std::string open;
    std::string close;
    bool has_escapes = false;  ///< a backslash takes the next byte with it
  };

  struct Section {
    std::string name;
    Channel channel = Channel::Answer;
    std::vector<Marker> markers = {};  ///< all that is looked for while a row is here
    std::vector<Quote> quotes = {};
    /// Makes a hidden section a header: text that none of its markers ends is this section's.
    std::string otherwise = {};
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
  template <class Lazy = void>
  static Markup preset(std::string_view name) {
    return try_preset<Lazy>(name).value();
  }

  /// The form that returns the error. These two are in family/presets.hpp.
  template <class = void>
  static Expected<Markup> try_preset(std::string_view name);
  template <class = void>
  static std::vector<std::string_view> preset_names();

  /// This markup, starting where `prompt` leaves off, as when a template opens the thinking.
  /// It reads from the last token like <|im_start|> that is no marker. A ChatRequest also knows
  /// the model's other control tokens, and is safe with a whole prompt in any format.
  [[nodiscard]] Markup after(std::string_view prompt) const noexcept {
    detail::MarkerStage stage(compiled_start(), detail::MarkerStage::Source::Prompt);
    prompt = detail::after_last_control(prompt, sections(), detail::looks_like_control);
    stage.skim({prompt}, {detail::Sequel::Cut});
    return starting_in(stage.section());
  }

  /// This markup, going on from what the assistant has written already. That is read as the
  /// model's own text would be, and none of it is released. It must not end inside a tool call.
  Expected<Markup> with_prefill(std::string_view text) const {
    if (prefill_) return Error("Markup: it has a prefill already");
    const auto prefill = std::make_shared<Prefill>();
    prefill->text = text;
    prefill->stage = detail::MarkerStage(compiled_start());
    prefill->stage.read_prefill(prefill->text);

    // A call's marker that is still waiting counts, unless it is a JSON answer's first brace too.
    const detail::TextView nothing{{}, prefill->stage.origin()};
    detail::MarkerStage at_worst = prefill->stage;
    const auto* const waiting = at_worst.read(nothing, {detail::Sequel::Cut}).marker;
    if (waiting && !(waiting->leading && at_worst.position() == nothing.begin))
      at_worst.enter(*waiting->to);
    if (at_worst.is_in_call()) {
      return Error("Markup: the prefill " + detail::quote_briefly(text) +
                   " ends inside a tool call");
    }
    Markup markup = starting_in(prefill->stage.section());
    markup.prefill_ = prefill;
    return markup;
  }

  const std::vector<Section>& sections() const noexcept { return shared_->sections; }
  const Section& start() const noexcept { return sections()[start_]; }

  // A move copies, so that no Markup is ever left without sections.
  Markup(const Markup&) = default;
  Markup& operator=(const Markup&) = default;
  ~Markup() = default;

 private:
  friend detail::MarkerStage detail::start_of(const Markup&) noexcept;
  friend const std::vector<detail::CompiledSection>& detail::compiled_sections(
      const Markup&) noexcept;

  struct Shared {
    template <class = void>
    explicit Shared(std::vector<Section> valid)
        : sections(std::move(valid)), compiled(detail::compile_markup(sections)) {}
    const std::vector<Section> sections;
    const std::vector<detail::CompiledSection> compiled;
  };

  struct Prefill {
    std::string text;
    detail::MarkerStage stage;  // it has read `text`
  };

  Markup(std::shared_ptr<const Shared> shared, std::size_t start) noexcept
      : shared_(std::move(shared)), start_(start) {}

  Markup starting_in(const detail::CompiledSection* section) const noexcept {
    return Markup(shared_, static_cast<std::size_t>(section - shared_->compiled.data()));
  }

  const detail::CompiledSection& compiled_start() const noexcept {
    return shared_->compiled[start_];
  }

  std::shared_ptr<const Shared> shared_;
  std::size_t start_ = 0;
  std::shared_ptr<const Prefill> prefill_;
};

inline detail::MarkerStage detail::start_of(const Markup& markup) noexcept {
  return markup.prefill_ ? markup.prefill_->stage : MarkerStage(markup.compiled_start());
}

inline const std::vector<detail::CompiledSection>& detail::compiled_sections(
    const Markup& markup) noexcept {
  return markup.shared_->compiled;
}

}  // namespace tokenstop
