#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "call_context.hpp"
#include "input.hpp"
#include "json_readers.hpp"
#include "schema.hpp"
#include "tag_reader.hpp"

namespace tokenstop::detail {

/// A header at the front of a text.
struct FoundHeader : Matched {
  const CallContext::Header* header = nullptr;
};

/// The first of `headers` that matches, or still may.
template <class Test>
FoundHeader find_header(const CallContext& context, const std::vector<CallContext::Header>& headers,
                        const Input& in, Test is_allowed) {
  for (const CallContext::Header& header : headers) {
    const Matched found = is_allowed(header) ? in.match(header.pattern) : Matched();
    if (found.match == Match::No) continue;
    // What $_ passes over must not be the start of a value, nor the end of a message.
    const auto is_passed = [&](const std::string& closer) {
      return has_text(found.skipped, closer);
    };
    const bool has_run_on =
        header.pattern[0] != '$'
            ? has_text(found.skipped, "<")
            : std::any_of(context.closers.begin(), context.closers.end(), is_passed);
    if (!has_run_on) return {found, &header};
  }
  return {};
}

/// Reads one call as it comes, from after its header to its end.
class OneCall {
 public:
  OneCall(const CallContext& context, const FoundHeader& found, std::string_view header)
      : context_(&context), form_(found.header->form), reader_(reader_for(context, *form_)) {
    // Kimi's id is `functions.NAME:0`.
    std::string_view name =
        found.name.empty() ? found.id.substr(0, found.id.rfind(':')) : found.name;
    constexpr std::string_view prefix = "functions.";
    if (begins_with(name, prefix) && !context.offered(name)) name.remove_prefix(prefix.size());
    so_far = {std::string(name), std::string(found.id), context.offered(name)};
    so_far.is_bare_name = trim(header) == found.name;
    so_far.needs_fit = found.header->is_slip;
  }

  CallSoFar so_far;

  const CallContext::Form& form() const { return *form_; }

  /// The brackets that are open.
  std::size_t depth() const {
    return std::visit([](const auto& reader) { return reader.depth(); }, reader_);
  }

  Step read(Input& in) {
    if (so_far.name.empty() && form_->syntax != Syntax::Object) return Step::Failed;
    if (!has_arguments_ended_) {
      const Step step = std::visit([&](auto& reader) { return reader.read(in, so_far); }, reader_);
      if (step != Step::Done) return step;
      has_arguments_ended_ = true;
    }
    const bool has_ended =
        form_->end.empty() || form_->syntax == Syntax::Tags || form_->syntax == Syntax::Object;
    return has_ended ? Step::Done : read_end(in);
  }

  /// Whether a reading that needed a slip, or a tag as text, is one that its tool would take.
  /// A custom tool has no way to be given any other.
  bool fits_if_it_must() const {
    if (!so_far.needs_fit && !(so_far.tool && so_far.tool->is_custom)) return true;
    const auto arguments = nlohmann::json::parse(so_far.json, nullptr, false);
    Keys keys;
    for (const auto& item : arguments.items()) keys.insert(item.key());
    return arguments.is_object() && Schema(so_far.tool).fits(keys);
  }

  /// The follower of a call that had no marker: a blank, a separator, more format, or the row's
  /// end.
  static Match is_set_apart(const CallContext& context, Input in) {
    if (begins_with(in.text, "]")) in.take(1);
    if (in.text.empty()) return in.is_final || in.is_cut ? Match::Yes : Match::Maybe;
    if (is_blank(in.text[0]) || in.text[0] == ',' || in.text[0] == ';') return Match::Yes;
    return format_follows(context, in);
  }

 private:
  using Reader = std::variant<ObjectReader, ArgumentsReader, TagReader>;

  static Reader reader_for(const CallContext& context, const CallContext::Form& form) {
    if (form.syntax == Syntax::Object) return ObjectReader(context, form);
    if (form.syntax == Syntax::Tags) return TagReader(context, form);
    return ArgumentsReader(context, form);
  }

  static Match format_follows(const CallContext& context, const Input& in) {
    const auto any = [](const CallContext::Header& /*header*/) { return true; };
    const Match match =
        (std::max)({in.match_any(context.closers).match, in.match_any(context.openers).match,
                    in.match(context.punctuation).match,
                    find_header(context, context.tagged_headers, in, any).match});
    return match == Match::Maybe && in.is_cut ? Match::Yes : match;
  }

  /// No other argument can come, so the end tag may be lost. Stray text before it may be the rest
  /// of a string that a bare quote cut short.
  Step read_end(Input& in) const {
    in.take_blanks();
    if (in.text.empty()) return in.is_final || in.is_cut ? Step::Done : Step::Wait;
    const Matched end = in.match(form_->end);
    if (end.match == Match::Yes) in.take(end.length);
    const Match match = end.match == Match::No || in.is_cut
                            ? (std::max)(end.match, format_follows(*context_, in))
                            : end.match;
    return match == Match::Yes ? Step::Done : Input::unmatched({match});
  }

  const CallContext* context_;
  const CallContext::Form* form_;
  Reader reader_;
  bool has_arguments_ended_ = false;
};

}  // namespace tokenstop::detail
