#include "recording.hpp"

#include <tokenstop/json.hpp>

#include "read_rules.hpp"

namespace replay {
namespace {

using Keys = std::vector<std::string_view>;
using tokenstop::ModelFamily;
using ChatRequest = tokenstop::ChatRequest<Token>;
using Checkpoint = tokenstop::Checkpoint<Token>;

void refuse_beside(const Field& row, const char* key, std::initializer_list<const char*> others) {
  for (const char* other : others) {
    if (row.at(key) && row.at(other))
      row.at(key).refuse(fmt::format("cannot stand beside {}", other));
  }
}

/// From a folder, or from the files that the row holds.
std::optional<Checkpoint> read_checkpoint(const Field& row, Checkpoints& loaded) {
  if (const auto folder = row.at("checkpoint")) {
    const std::string path(folder.text());
    if (path.find('\0') != std::string::npos) folder.refuse("must be a path");
    if (loaded.count(path) == 0) loaded.emplace(path, *row.require(Checkpoint::load(path)));
    return loaded.at(path);
  }
  const nlohmann::json generation_config = row.at("generation_config").json();
  const nlohmann::json config = row.at("config").json();
  const nlohmann::json tokenizer_config = row.at("tokenizer_config").json();
  if (generation_config.is_null() && config.is_null() && tokenizer_config.is_null())
    return std::nullopt;
  auto checkpoint =
      *row.require(Checkpoint::from_configs(generation_config, config, tokenizer_config));
  // Files are put in a row for their EOS, so having none is a mistake.
  if (checkpoint.rules().eos.empty())
    row.blame(tokenstop::Error(
        "checkpoint: no EOS id: neither generation_config nor config gives an eos_token_id"));
  return checkpoint;
}

/// A preset's name, or a family as ModelFamily::from_json reads one.
ModelFamily family_named(const Field& field) {
  return *field.require(field.is_object() ? ModelFamily::from_json(field.json())
                                          : ModelFamily::try_preset(field.text()));
}

std::string prefill_of(const Field& row) {
  return row.at("prefill") ? read_bytes(row.at("prefill")) : "";
}

/// With no request, the rules stay as they are given, and a call to any tool is read.
void keep_rules(const Field& field, const Rules& given, const ModelFamily& family,
                RecordedRow& row) {
  row.rules = given;
  if (!given.markup) return;
  const auto markup = given.markup->after(field.at("prompt").text(""));
  const std::string prefill = prefill_of(field);
  row.rules.markup = prefill.empty() ? markup : *field.require(markup.with_prefill(prefill));
  row.request = field.require(ChatRequest::try_build(given, family, tokenstop::Tools::any(), ""));
  row.request->rules = row.rules;
}

void read_rules_row(const Field& field, RecordedRow& row) {
  const Rules rules = read_rules(field.at("rules"));
  const auto markup = field.at("rules").at("markup");
  keep_rules(field, rules, markup.is_string() ? family_named(markup) : ModelFamily(), row);
}

void read_model_row(const Field& field, Checkpoint model, RecordedRow& row) {
  if (const auto preset = field.at("preset")) model = model.with_family(family_named(preset));
  row.rules = model.rules();
  row.warnings = model.warnings();
  auto limits = tokenstop::Limits::most();  // a recording is its owner's, and no client's
  limits.vocabulary_size = model.vocabulary_size();
  auto tools = tokenstop::Tools::any();
  const auto request = field.at("request");
  if (request) {
    row.rules = *field.require(tokenstop::rules_from_request(request.json(), row.rules, limits));
    tools = *field.require(tokenstop::tools_from_request(request.json(), limits));
  }
  const std::string prefill = prefill_of(field);
  auto chat = *field.require(ChatRequest::try_build(
      row.rules, model, std::move(tools), {field.at("prompt").text(""), prefill}, limits));
  chat.rules.must_answer = static_cast<bool>(request);
  row.rules = chat.rules;
  if (chat.rules.markup) row.request = chat;
}

RecordedRow read_row(const Field& field, Keys keys, Checkpoints& loaded) {
  keys.insert(keys.end(), {"tokens", "pieces", "rules", "request", "generation_config", "config",
                           "tokenizer_config", "checkpoint", "preset", "prompt", "prefill",
                           "finish", "name", "why"});
  field.allow_only(keys);
  refuse_beside(
      field, "rules",
      {"request", "generation_config", "config", "tokenizer_config", "checkpoint", "preset"});
  refuse_beside(field, "checkpoint", {"generation_config", "config", "tokenizer_config"});
  const std::optional<Checkpoint> checkpoint = read_checkpoint(field, loaded);
  RecordedRow row;
  if (field.at("rules")) {
    read_rules_row(field, row);
  } else {
    read_model_row(field, checkpoint ? *checkpoint : Checkpoint::from_configs({}, {}, {}).value(),
                   row);
  }
  row.tokens = read_ids(field.at("tokens"));
  const std::size_t count = row.tokens.size();

  const auto pieces = field.at("pieces");
  row.pieces = pieces ? pieces.list(read_bytes) : std::vector<std::string>(count);
  if (row.pieces.size() != count)
    pieces.refuse(fmt::format("must have one piece for each of {} tokens", count));
  if (const auto folder = field.at("checkpoint"); folder && !pieces) {
    if (!checkpoint->has_pieces())
      folder.refuse("it has no tokenizer.json, so the row must give its pieces");
    for (std::size_t index = 0; index < count; ++index)
      row.pieces[index] = checkpoint->piece(row.tokens[index]);
  }

  const auto steps = field.at("steps");
  row.steps = steps ? steps.list([](const Field& step) { return step.count(1); })
                    : std::vector<std::size_t>(count, 1);
  std::size_t sum = 0;
  for (const std::size_t step : row.steps) sum += std::min(step, count + 1);
  if (sum != count) steps.refuse(fmt::format("must sum to the number of tokens, {}", count));

  if (const auto finish = field.at("finish")) {
    using tokenstop::Reason;
    row.finish = finish.one_of(
        {Reason::Cancelled, Reason::Error, Reason::Length, Reason::Stop, Reason::ContextFull},
        tokenstop::name);
  }
  return row;
}

RecordedBatch read_batch(const Field& field, Checkpoints& loaded) {
  field.allow_only({"rows", "layout", "pad", "name", "why", "version", "expect"});
  RecordedBatch batch;
  if (const auto layout = field.at("layout")) {
    using tokenstop::Layout;
    batch.options.layout =
        layout.one_of<Layout>({{"padded", Layout::Padded}, {"compact", Layout::Compact}});
  }
  if (const auto pad = field.at("pad")) batch.options.pad = pad.integer();
  batch.rows = field.at("rows").list([&](const Field& row) { return read_row(row, {}, loaded); });
  return batch;
}

}  // namespace

Recording read_recording(const nlohmann::json& line, Checkpoints& loaded) {
  const Field field(line, "the line");
  // First, since a later version's keys would be unknown.
  if (const auto version = field.at("version"); version && version.json() != 1) {
    version.refuse("only version 1 can be read");
  }
  if (const auto expect = field.at("expect")) expect.object();
  if (line.contains("rows")) return read_batch(field, loaded);
  return read_row(field, {"steps", "version", "expect"}, loaded);
}

}  // namespace replay
