// Turns of every family, each spoilt in one way. None may give a call that the model did not make.

#include <algorithm>
#include <cstdlib>
#include <random>
#include <regex>
#include <set>

#include "../support/catch.hpp"
#include "../support/message.hpp"
#include "../support/spelled.hpp"

namespace damage_test {
namespace {

using namespace spelled;

enum class Damage { None, TagLost, TagTwice, EarlyEnd, Quoted, Sketch, Example, NoTools };

struct Spoilt {
  std::string text;
  std::vector<Call> made;
  std::optional<std::string> answer = {};  // of a turn that must be read exactly
};

class Spoiler {
 public:
  Spoiler(const Format& format, unsigned seed) : format_(format), random_(seed) {
    for (const char* name : {"get_weather", "write_file", "remove", "send_mail"}) {
      Call& call = all_.emplace_back(Call{name});
      std::vector<std::string> keys = {"path", "days", "text", "force"};
      for (std::size_t left = 1 + below(3); left-- > 0;) {
        std::swap(keys[below(keys.size())], keys.back());
        call.arguments[keys.back()] = value_for(keys.back());
        keys.pop_back();
      }
    }
    calls_.assign(all_.begin(), all_.begin() + count());
    others_.assign(all_.begin() + 2, all_.begin() + 2 + count());
  }

  /// Nothing, if the format has no such turn.
  std::optional<Spoilt> spoil(Damage damage) {
    const std::string text = format_.block(calls_);
    const std::string other = format_.block(others_);
    if (damage == Damage::None) return Spoilt{text, calls_, ""};
    if (damage == Damage::EarlyEnd) return Spoilt{text.substr(0, 1 + below(text.size())), calls_};
    if (damage == Damage::TagLost || damage == Damage::TagTwice) return with_slip(text, damage);
    if (damage == Damage::Quoted) {
      all_[0].arguments["body"] = calls_[0].arguments["body"] =
          "Call it so:\n" + other + "\nThe end.";
      return Spoilt{format_.block(calls_), calls_};
    }
    // No text can hold a message, and K3's calls begin by ending the answer.
    if (format_.has_headers() || format_.family.name() == "kimi-k3") return std::nullopt;
    if (below(2) == 0 || damage == Damage::NoTools || format_.block(calls_)[0] != '<')
      calls_.clear();
    if (damage == Damage::Sketch) {
      const std::string part =
          other.substr(0, below(2) == 0 ? other.size() : 1 + below(other.size()));
      const std::string thought =
          format_.thought("I could write " + part + (calls_.empty() ? " but no." : ""));
      const std::string answer = calls_.empty() ? "No need." : "";
      if (thought.empty() || !format_.prompt().empty()) return std::nullopt;
      return Spoilt{thought + answer + format_.block(calls_), calls_, answer};
    }
    const std::string mark = damage == Damage::NoTools ? " " : below(2) == 0 ? "\n```\n" : "``";
    const std::string answer = "It looks so:" + mark + other + mark + "That is all.";
    return Spoilt{answer + format_.block(calls_), calls_, answer};
  }

  /// A tool's first key is required, and so is `body`.
  Tools tools() const {
    Tools tools;
    for (const Call& call : all_) {
      nlohmann::json schema;
      for (const auto& [key, value] : call.arguments.items()) {
        if (schema.is_null() || key == "body") schema["required"].push_back(key);
        schema["properties"][key]["type"] = value.type_name();
      }
      tools.offered.push_back({call.name, schema});
    }
    return tools;
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }

 private:
  std::ptrdiff_t count() { return format_.takes_several() && below(2) == 0 ? 2 : 1; }

  Json value_for(const std::string& key) {
    const char* const words[] = {"alpha", "Z\xC3\xBCrich",    "/srv/old", "two words",
                                 "10115", "a line\nand more", "a < b, c"};
    return key == "days"    ? Json(below(99))
           : key == "force" ? Json(below(2) == 0)
                            : Json(words[below(std::size(words))]);
  }

  std::optional<Spoilt> with_slip(const std::string& text, Damage damage) {
    static const std::regex tag(R"(<(?!!)[^<> \n][^<>\n]{0,80}>|\[[A-Z_]{4,}\])");
    const std::vector<std::smatch> tags(std::sregex_iterator(text.begin(), text.end(), tag), {});
    if (tags.empty()) return std::nullopt;
    const std::smatch& one = tags[below(tags.size())];
    const std::string before = text.substr(0, static_cast<std::size_t>(one.position()));
    std::string after = text.substr(before.size() + one.str().size());
    if (damage == Damage::TagTwice) return Spoilt{before + one.str() + one.str() + after, calls_};
    if (detail::ends_with(before, "\n") && detail::begins_with(after, "\n")) after.erase(0, 1);
    return Spoilt{before + after, calls_};
  }

  const Format& format_;
  std::mt19937 random_;
  std::vector<Call> all_, calls_, others_;
};

/// Those of the text that a tokenizer would keep whole, and hide.
std::vector<std::string> special_tokens(const std::string& text) {
  static const std::regex token(R"(<\|[^<>\s]+>|<[a-z_]+\|>|\[/?[A-Z_]{4,}\]|\]<\]minimax\[>\[|)"
                                "\xEF\xBD\x9C[DG][SC]ML\xEF\xBD\x9C");
  const std::set<std::string> found(std::sregex_token_iterator(text.begin(), text.end(), token),
                                    {});
  return {found.begin(), found.end()};
}

/// For each format and kind. Set TOKENSTOP_TURNS for a longer run.
unsigned turns() {
  const char* count = std::getenv("TOKENSTOP_TURNS");  // NOLINT(concurrency-mt-unsafe)
  return count != nullptr ? static_cast<unsigned>(std::stoul(count)) : 3;
}

/// Returns how many of the turn's calls were kept.
std::size_t check_turn(const Format& format, Damage damage, Spoiler& spoiler, const Spoilt& turn) {
  const Tools tools = damage == Damage::NoTools ? Tools() : spoiler.tools();
  const bool hides = damage <= Damage::Quoted && spoiler.below(2) == 0;
  CAPTURE(format.family.name(), static_cast<int>(damage), hides, turn.text);
  Rules rules;
  rules.hidden = {spoken::special_id};
  const spoken::Turn row{
      ChatRequest<>::try_build(rules, format.family, tools, format.prompt()).value(), turn.text,
      Reason::Stop, hides ? special_tokens(turn.text) : std::vector<std::string>()};
  Message message;
  const std::string in_pieces = row.in_pieces_of(1 + spoiler.below(6), &message);
  CHECK(in_pieces == row.in_pieces_of(turn.text.size()));

  std::multiset<std::string> left;
  for (const Call& call : turn.made) left.insert(call.shown());
  for (const ToolCall& call : message.calls) {
    const std::string shown = call.name + nlohmann::json::parse(call.arguments).dump();
    const bool is_offered = std::any_of(tools.offered.begin(), tools.offered.end(),
                                        [&](const Tool& tool) { return tool.name == call.name; });
    CAPTURE(shown);
    CHECK((left.count(shown) != 0 || (!is_offered && !turn.answer)));
    left.erase(shown);
  }
  if (turn.answer) {
    CHECK(left.empty());
    CHECK(detail::trim(message.answer) == *turn.answer);
  }
  return turn.made.size() - left.size();
}

TEST_CASE("every form of every family has a spelling") {
  for (const std::string_view name : Markup::preset_names()) {
    CAPTURE(name);
    const ModelFamily family = ModelFamily::preset(name);
    CHECK(detail::row_of(family).forms.empty() == (name == "plain"));
    for (const detail::CallForm& form : detail::row_of(family).forms)
      CHECK_FALSE(form.spellings.empty());
  }
}

TEST_CASE("a spoilt turn gives no wrong call, and most of its calls are kept") {
  const auto [damage, least_percent] =
      GENERATE(table<Damage, std::size_t>({{Damage::None, 100},
                                           {Damage::TagLost, 50},
                                           {Damage::TagTwice, 85},
                                           {Damage::EarlyEnd, 10},
                                           {Damage::Quoted, 85},
                                           {Damage::Sketch, 100},
                                           {Damage::Example, 100},
                                           {Damage::NoTools, 100}}));
  std::size_t made = 0;
  std::size_t kept = 0;
  unsigned seed = 0;
  for (const Format& format : formats()) {
    for (unsigned left = turns(); left-- > 0;) {
      Spoiler spoiler(format, ++seed);
      const std::optional<Spoilt> turn = spoiler.spoil(damage);
      if (!turn) continue;
      made += turn->made.size();
      kept += check_turn(format, damage, spoiler, *turn);
    }
  }
  CAPTURE(static_cast<int>(damage), kept, made);
  CHECK(100 * kept >= least_percent * made);
}

}  // namespace
}  // namespace damage_test
