#pragma once

/// Writes what the bridge sends. The first keys are always there, and null stands for none. Those
/// of later features are there only when they are set, so a client gets none that it did not ask
/// for.

#include <cstddef>
#include <optional>
#include <string>
#include <tokenstop/testing/harness.hpp>
#include <vector>

#include "connection.hpp"

namespace bridge {

namespace testing = tokenstop::testing;

template <class List, class Write>
Json list_json(const List& list, Write write) {
  Json items = Json::array();
  for (const auto& item : list) items.push_back(write(item));
  return items;
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// A JSON string holds only UTF-8, so other bytes go as numbers.
inline Json bytes_json(const std::string& bytes) {
  if (tokenstop::detail::is_utf8(bytes)) return bytes;
  return std::vector<unsigned char>(bytes.begin(), bytes.end());
}

template <class T>
void add_if_set(Json& json, const char* key, const T& value) {
  if (value != T()) json[key] = value;
}

inline Json sample_json(const testing::Sample& sample) {
  return {{"id", sample.id}, {"piece", bytes_json(sample.piece)}, {"logprob", sample.logprob}};
}

inline Json markup_json(const testing::PlainMarkup& markup) {
  const auto marker_json = [](const testing::PlainMarkup::Marker& marker) {
    Json json = {{"text", marker.text}, {"to", marker.to}, {"leading", marker.leading}};
    add_if_set(json, "followed_by", marker.followed_by);
    add_if_set(json, "hidden_only", marker.hidden_only);
    return json;
  };
  const auto quote_json = [](const tokenstop::Markup::Quote& quote) -> Json {
    return {{"open", quote.open}, {"close", quote.close}, {"has_escapes", quote.has_escapes}};
  };
  Json sections = Json::object();
  for (const auto& section : markup.sections) {
    Json& json = sections[section.name];
    json = {{"channel", channel_name(section.channel)},
            {"markers", list_json(section.markers, marker_json)}};
    if (!section.quotes.empty()) json["quotes"] = list_json(section.quotes, quote_json);
    add_if_set(json, "otherwise", section.otherwise);
  }
  return {{"start", markup.start}, {"sections", sections}};
}

inline Json script_json(const testing::Script& script) {
  Json json = {{"eos", script.eos},
               {"stop_tokens", script.stop_tokens},
               {"stop_strings", list_json(script.stop_strings, bytes_json)},
               {"max_tokens", or_null(script.max_tokens)},
               {"min_tokens", script.min_tokens},
               {"include_eos", script.include_eos},
               {"include_stop", script.include_stop},
               {"repetition", nullptr},
               {"markup", script.markup ? markup_json(*script.markup) : Json()},
               {"prompt", list_json(script.prompt, sample_json)},
               {"samples", list_json(script.samples, sample_json)}};
  if (const auto& rule = script.repetition) {
    json["repetition"] = {
        {"min_period", rule->min_period}, {"max_period", rule->max_period}, {"count", rule->count}};
  }
  add_if_set(json, "hidden", script.hidden);
  if (script.max_reasoning_tokens) json["max_reasoning_tokens"] = *script.max_reasoning_tokens;
  add_if_set(json, "closing_tokens", script.closing_tokens);
  add_if_set(json, "generation_prompt", script.generation_prompt);
  if (script.markup) add_if_set(json, "prefill", script.markup->prefill);
  return json;
}

inline Json trial_message(testing::Trial& trial) {
  Json scripts = Json::array();
  for (std::size_t row = 0; row < trial.rows(); ++row)
    scripts.push_back(script_json(trial.script(row)));
  return {{"type", "trial"},
          {"scripts", scripts},
          {"poison", sample_json(trial.model().poison())},
          {"vocabulary_size", trial.model().vocabulary_size()}};
}

inline Json samples_message(const std::vector<std::vector<testing::Sample>>& steps) {
  const auto step_json = [](const auto& step) { return list_json(step, sample_json); };
  return {{"type", "samples"}, {"steps", list_json(steps, step_json)}};
}

inline Json turn_message(const testing::ParserTrial& trial) {
  Json tools = Json::array();
  for (const testing::OfferedTool& tool : trial.tools) {
    const Json function = {{"name", tool.name}, {"parameters", Json::parse(tool.parameters)}};
    tools.push_back({{"type", "function"}, {"function", function}});
  }
  return {{"type", "turn"},
          {"prompt", trial.prompt},
          {"starts_in_thinking", trial.starts_in_thinking},
          {"tools", tools},
          {"text", trial.text},
          {"pieces", trial.pieces},
          {"is_cut", trial.is_cut}};
}

inline Json failure_json(const testing::Failure& failure) {
  return {{"fault", testing::fault_name(failure.fault)},
          {"rule", testing::broken_rule(failure.fault)},
          {"count", failure.count},
          {"where", failure.where},
          {"scripts", list_json(failure.scenario.rows, script_json)},
          {"before", failure.before ? list_json(failure.before->rows, script_json) : Json()},
          {"replay", failure.replay},
          {"account", failure.account},
          {"turn", failure.trial ? turn_message(*failure.trial) : Json()}};
}

inline Json report_message(const testing::Report& report) {
  Json reached = Json::object();
  for (const auto& [name, member] : testing::size_fields)
    reached[std::string(name)] = or_null(report.reached.*member);
  Json waived = Json::object();
  for (const auto& [fault, count] : report.waived) waived[std::string(fault_name(fault))] = count;
  return {{"type", "report"},          {"passed", report.passed()},
          {"text", to_string(report)}, {"failures", list_json(report.failures, failure_json)},
          {"checked", report.checked}, {"skipped", report.skipped},
          {"reached", reached},        {"waived", waived},
          {"hints", report.hints},     {"turned_off", report.turned_off}};
}

}  // namespace bridge
