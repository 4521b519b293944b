#include "recording.hpp"

#include "field.hpp"

namespace replay {
namespace {

using Keys = std::vector<std::string_view>;
using Rules = tokenstop::Rules<Token>;

std::vector<Token> read_ids(const Field& field) {
  return field.list([](const Field& id) { return id.integer(); });
}

template <class Symbol, class Read>
tokenstop::StopSet<Symbol> read_stops(const Field& field, Read read) {
  // Counted first, so that a list past the limit is not copied.
  const std::size_t max_stops = tokenstop::Limits().max_stops;
  if (field.json().size() > max_stops)
    field.refuse(fmt::format("that is past the limit of {} stops", max_stops));
  return field.require(tokenstop::StopSet<Symbol>::try_build(field.list(read)));
}

Rules read_rules(const Field& field) {
  field.allow_only({"eos", "stop_tokens", "stop_strings", "max_tokens", "min_tokens", "include_eos",
                    "include_stop", "reasoning", "repetition"});
  Rules rules;
  if (const auto eos = field.find("eos")) rules.eos = read_ids(*eos);
  if (const auto stops = field.find("stop_tokens"))
    rules.stop_tokens = read_stops<Token>(*stops, read_ids);
  if (const auto stops = field.find("stop_strings")) {
    rules.stop_strings =
        read_stops<char>(*stops, [](const Field& stop) { return std::string_view(stop.text()); });
  }
  if (const auto cap = field.find("max_tokens")) rules.max_tokens = cap->count();
  if (const auto minimum = field.find("min_tokens")) rules.min_tokens = minimum->count();
  if (const auto flag = field.find("include_eos")) rules.include_eos = flag->flag();
  if (const auto flag = field.find("include_stop")) rules.include_stop = flag->flag();
  if (const auto rule = field.find("reasoning")) {
    rule->allow_only({"open", "close", "starts_open"});
    const auto starts_open = rule->find("starts_open");
    const std::string& open = rule->at("open").text();
    const std::string& close = rule->at("close").text();
    const bool is_open = starts_open && starts_open->flag();
    rules.reasoning = tokenstop::Reasoning{open, close, is_open};
  }
  if (const auto rule = field.find("repetition")) {
    rule->allow_only({"min_period", "max_period", "count"});
    const auto min_period = rule->find("min_period");
    rules.repetition =
        tokenstop::Repetition{min_period ? min_period->count() : 1, rule->at("max_period").count(),
                              rule->at("count").count()};
  }
  if (const auto error = rules.check()) field.blame(*error);
  return rules;
}

Rules read_any_rules(const Field& row) {
  const auto request = row.find("request");
  const auto generation_config = row.find("generation_config");
  const auto config = row.find("config");
  if (const auto rules = row.find("rules")) {
    if (request || generation_config || config) {
      rules->refuse("cannot stand beside request, generation_config or config");
    }
    return read_rules(*rules);
  }
  Rules defaults;
  if (generation_config || config) {
    const nlohmann::json missing;
    defaults.eos = row.require(
        tokenstop::eos_from_configs<Token>(generation_config ? generation_config->json() : missing,
                                           config ? config->json() : missing));
  }
  return request ? row.require(tokenstop::rules_from_request(request->json(), defaults)) : defaults;
}

std::string read_piece(const Field& piece) {
  if (piece.json().is_string()) return piece.text();
  if (!piece.json().is_array()) piece.refuse("must be a string or a list of byte values");
  const auto bytes =
      piece.list([](const Field& byte) { return static_cast<char>(byte.integer(0, 255)); });
  return {bytes.begin(), bytes.end()};
}

RecordedRow read_row(const Field& field, Keys keys) {
  keys.insert(keys.end(), {"tokens", "pieces", "rules", "request", "generation_config", "config",
                           "name", "why"});
  field.allow_only(keys);
  RecordedRow row;
  row.rules = read_any_rules(field);
  row.tokens = read_ids(field.at("tokens"));
  const std::size_t count = row.tokens.size();

  const auto pieces = field.find("pieces");
  row.pieces = pieces ? pieces->list(read_piece) : std::vector<std::string>(count);
  if (row.pieces.size() != count)
    pieces->refuse(fmt::format("must have one piece for each of {} tokens", count));

  const auto steps = field.find("steps");
  row.steps = steps ? steps->list([](const Field& step) { return step.count(1); })
                    : std::vector<std::size_t>(count, 1);
  std::size_t sum = 0;
  for (const std::size_t step : row.steps) sum += std::min(step, count + 1);
  if (sum != count) steps->refuse(fmt::format("must sum to the number of tokens, {}", count));
  return row;
}

RecordedBatch read_batch(const Field& field) {
  field.allow_only({"rows", "layout", "pad", "name", "why", "version", "expect"});
  RecordedBatch batch;
  if (const auto layout = field.find("layout")) {
    if (layout->json() != "padded" && layout->json() != "compact")
      layout->refuse(R"(must be "padded" or "compact")");
    if (layout->json() == "compact") batch.options.layout = tokenstop::Layout::Compact;
  }
  if (const auto pad = field.find("pad")) batch.options.pad = pad->integer();
  batch.rows = field.at("rows").list([](const Field& row) { return read_row(row, {}); });
  return batch;
}

}  // namespace

Recording read_recording(const nlohmann::json& line) {
  const Field field(line);
  // First, since a later version's keys would be unknown.
  if (const auto version = field.find("version"); version && version->json() != 1) {
    version->refuse("only version 1 can be read");
  }
  if (const auto expect = field.find("expect"); expect && !expect->json().is_object()) {
    expect->refuse("must be an object");
  }
  if (line.contains("rows")) return read_batch(field);
  return read_row(field, {"steps", "version", "expect"});
}

}  // namespace replay
