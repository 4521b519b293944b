#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../../message/detail/pattern.hpp"
#include "../../model/checkpoint.hpp"
#include "../../request/tools.hpp"
#include "arguments.hpp"
#include "formats.hpp"

namespace tokenstop::detail {

/// What a request allows the model to write.
struct Demand {
  const Tools& tools;
  const nlohmann::ordered_json&
      described_tools;                          ///< in OpenAI's chat shape; null if there are none
  const nlohmann::ordered_json* answer_schema;  ///< null if the answer is free
};

/// Writes the structural tag of a whole turn from the family's spellings, which its reader reads.
class TurnFormat {
 public:
  /// `markup` is the row's, and starts where the prompt ends.
  TurnFormat(const Checkpoint<>& model, const std::optional<Markup>& markup, const Demand& demand)
      : evidence_(ModelDetails::evidence(model)),
        family_(markup ? model.family() : ModelFamily()),
        row_(row_of(family_)),
        markup_(markup.value_or(Markup())),
        demand_(demand) {
    const std::vector<std::int32_t> eos = model.rules().eos;
    for (const auto& [text, id] : ModelDetails::control_tokens(model)) {
      if (std::count(eos.begin(), eos.end(), id) != 0) eos_.push_back(text);
    }
    // A vocabulary can have thousands, most of which begin alike.
    for (const auto& token : ModelDetails::control_tokens(model)) {
      const std::string_view text = token.first;
      const std::size_t length = begins_with(text, "<|") ? 2
                                 : begins_with(text, "<\xEF\xBD\x9C")
                                     ? 4
                                     : text.find_first_of("0123456789", 4);
      if (hidden_.size() < 64) add_new(hidden_, text.substr(0, length));
    }
    markers_ = with_markers(
        eos_, [](Channel from) { return from == Channel::Answer || from == Channel::Reasoning; });
  }

  /// Nothing, if calls are allowed and the family has no way to spell them.
  std::optional<std::string> write(bool has_thinking, bool may_begin_thinking) const {
    const std::optional<std::string> calls =
        demand_.described_tools.is_null() ? std::nullopt : block_of_calls();
    if (!calls && !demand_.described_tools.is_null()) return std::nullopt;
    Texts parts;
    if (const std::string thought = has_thinking ? thinking(may_begin_thinking) : "";
        !thought.empty())
      parts.push_back(thought);
    if (!has_headers() && row_.answer_spelling.empty())
      parts.push_back(formats::regex("[ \\n]{0,2}"));
    Texts choices;
    if (calls) choices.push_back(*calls);
    if (demand_.tools.choice != ToolChoice::Required) choices.push_back(answer());
    parts.push_back(formats::one_of(choices));
    return R"({"type":"structural_tag","format":)" + formats::sequence(parts) + '}';
  }

 private:
  static void add_new(Texts& texts, std::string_view text) {
    if (std::count(texts.begin(), texts.end(), text) == 0) texts.emplace_back(text);
  }

  /// `texts`, and the markers that count anywhere in the sections of some channels.
  template <class Test>
  Texts with_markers(Texts texts, Test is_wanted) const {
    for (const Markup::Section& section : markup_.sections()) {
      for (const Markup::Marker& marker : section.markers) {
        if (is_wanted(section.channel) && !marker.leading) add_new(texts, marker.text);
      }
    }
    return texts;
  }

  bool has_headers() const {
    const std::vector<Markup::Section>& sections = markup_.sections();
    const std::size_t start = find_section(sections, row_.start);
    return start < sections.size() && sections[start].channel == Channel::Hidden;
  }

  /// The prompt has written the header of an answer.
  bool is_in_answer() const { return has_headers() && markup_.start().channel == Channel::Answer; }

  std::string thinking(bool may_begin) const {
    const bool is_open = markup_.start().channel == Channel::Reasoning;
    auto [begin, end] = around(row_.thought_spelling, "$text");
    Texts ends = {end};
    if (row_.thought_spelling.empty()) {
      // The pair that a budget would close, or the closers of the section that is open.
      const std::string closing = evidence_.closing_text(family_);
      for (const MarkerPair& pair : row_.thinking) {
        if (begin.empty() || (pair.close == trim(closing) && ends[0] != pair.close))
          begin = pair.open, ends = {pair.close};
      }
      if (is_open) ends.clear();
      for (const Markup::Marker& marker : markup_.start().markers) {
        const Channel to = markup_.sections()[find_section(markup_.sections(), marker.to)].channel;
        if (is_open && to == Channel::Answer) add_new(ends, marker.text);
      }
    }
    if (is_open && !ends.empty()) return formats::tag("", formats::any_text(markers_), ends);
    return begin.empty() || !may_begin || is_in_answer()
               ? ""
               : formats::maybe(formats::tag(begin, formats::any_text(markers_), ends));
  }

  std::string answer() const {
    const auto [begin, end] = around(row_.answer_spelling, "$text");
    return formats::between(is_in_answer() ? "" : begin,
                            demand_.answer_schema ? json_answer() : free_text(), end);
  }

  std::string json_answer() const {
    const Exclusions banned(
        with_markers(hidden_, [](Channel from) { return from == Channel::Answer; }), true);
    SchemaSplitter splitter(*demand_.answer_schema);
    constexpr std::size_t max_blanks = 20;  // a model indents an answer
    return formats::json(
        SchemaWriter(splitter, banned.narrow).write(splitter.split(*demand_.answer_schema)),
        banned.texts, max_blanks);
  }

  /// It begins no call, with a marker or without.
  std::string free_text() const {
    Texts excludes = markers_;
    for (const Markup::Marker& marker : row_.unmarked_calls) {
      for (const std::string& follower : marker.leading ? marker.followed_by : Texts()) {
        const auto [before, after] = around(follower, "$name");
        if (before == follower) excludes.push_back(marker.text + follower);
        for (const Tool& tool : demand_.tools.offered) {
          if (before != follower)
            excludes.push_back(
                std::string(marker.text).append(before).append(tool.name).append(after));
        }
      }
    }
    return formats::any_text(excludes);
  }

  std::pair<const CallForm*, const Spelling*> choose_spelling() const {
    std::pair<const CallForm*, const Spelling*> best = {};
    int best_rank = -1;
    for (const CallForm& form : row_.forms) {
      for (const Spelling& spelling : form.spellings) {
        const int rank = spelling.sign.empty() ? 1 : evidence_.in_template(spelling.sign) ? 2 : 0;
        if (rank > best_rank || rank == 2) best = {&form, &spelling}, best_rank = rank;
      }
    }
    return best;
  }

  /// JSON's strings are read to their quote, whatever they hold. A raw value is not.
  Texts tags_of(const CallForm& form) const {
    if (form.syntax != Syntax::Tags && form.quote.empty()) return eos_;
    Texts tags = with_markers(markers_, [](Channel from) { return from == Channel::ToolCall; });
    Texts patterns = form.begin;
    patterns.insert(patterns.end(), form.end.begin(), form.end.end());
    for (const ValueTag& value : form.values) {
      patterns.insert(patterns.end(), {value.open, value.close});
      for (const std::string_view joint :
           {"$key", "\n"}) {  // GLM's key has a closer, and its value an opener
        const std::string rest = around(value.open, joint).second;
        if (has_text(rest, "<")) patterns.push_back(rest.substr(rest.find('<')));
      }
    }
    for (const std::string& pattern : patterns) {
      const std::string_view start =
          std::string_view(pattern).substr(0, pattern.find_first_of("$\n"));
      if (start.size() > 2 && !is_word_byte(start[0])) add_new(tags, trim(start));
    }
    if (!form.quote.empty()) add_new(tags, form.quote);
    return tags;
  }

  /// The part of a call's spelling before or after its arguments.
  static void add_header(std::string_view spelling, std::string_view name, Texts& parts) {
    std::string text;
    while (!spelling.empty()) {
      const auto take = [&](std::string_view hole) {
        return begins_with(spelling, hole) && (spelling.remove_prefix(hole.size()), true);
      };
      if (take("$name")) {
        text += name;
      } else if (const bool is_id = take("$id"); is_id || take("$index")) {
        parts.push_back(formats::text(std::exchange(text, {})));
        parts.push_back(formats::regex(is_id ? "[a-zA-Z0-9]{9}" : "0|[1-9][0-9]{0,3}"));
      } else {
        text += spelling[0];
        spelling.remove_prefix(1);
      }
    }
    if (!text.empty()) parts.push_back(formats::text(text));
  }

  std::optional<std::string> block_of_calls() const {
    const auto [form, spelling] = choose_spelling();
    if (!spelling) return std::nullopt;
    const ArgumentsFormat arguments(*form, *spelling, tags_of(*form));
    const auto [before, after] = around(spelling->call, "$arguments");
    const Tools& tools = demand_.tools;
    Texts calls;
    for (std::size_t at = 0; at < tools.offered.size(); ++at) {
      const std::string& name = tools.offered[at].name;
      const bool is_quoted = form->syntax == Syntax::Object;
      if (!allows(tools, name) || (!is_quoted && std::any_of(name.begin(), name.end(), ends_name)))
        continue;
      std::string spelled;
      append_escaped(spelled, name);
      Texts parts;
      add_header(before, spelled, parts);
      parts.push_back(arguments.write(demand_.described_tools[at]["function"]["parameters"]));
      add_header(after, spelled, parts);
      calls.push_back(formats::tag("", formats::sequence(parts), {""}));
    }
    if (calls.empty()) return std::nullopt;

    const bool is_one =
        !tools.parallel || !tools.required_name.empty() || spelling->between == "$none";
    const std::string open =
        (is_in_answer() ? around(row_.thought_spelling, "$text").second : "") + spelling->open;
    const std::string block = formats::between(
        open, is_one ? formats::one_of(calls) : formats::one_or_more(calls, spelling->between),
        spelling->close);
    const auto opens_it = [&, start = open + before](const std::string& marker) {
      return begins_with(start, marker);
    };
    const bool may_follow_words = tools.choice != ToolChoice::Required && !demand_.answer_schema &&
                                  !has_headers() &&
                                  std::any_of(markers_.begin(), markers_.end(), opens_it);
    return may_follow_words ? formats::sequence({free_text(), block}) : block;
  }

  const Evidence& evidence_;
  ModelFamily family_;
  const Family& row_;
  Markup markup_;
  Demand demand_;
  Texts eos_;
  Texts hidden_;   // how the tokens begin that an answer would lose
  Texts markers_;  // those of the thinking and the answer, and the EOS
};

}  // namespace tokenstop::detail
