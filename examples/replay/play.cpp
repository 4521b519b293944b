#include "play.hpp"

#include <nlohmann/json.hpp>
#include <tokenstop/message_reader.hpp>

namespace replay {
namespace {

using Json = nlohmann::ordered_json;

template <class Parts>
Json describe_parts(const Parts& parts) {
  Json list = Json::array();
  for (const auto& part : parts) {
    list.push_back({{"channel", channel_name(part.channel)},
                    {"section", part.section},
                    {"index", part.index},
                    {"text", part.text},
                    {"closed", part.closed}});
  }
  return list;
}

Json or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json describe_calls(const std::vector<tokenstop::MessageEvent>& events) {
  using Kind = tokenstop::MessageEvent::Kind;
  Json list = Json::array();
  for (const auto& event : events) {
    if (event.kind == Kind::Reasoning || event.kind == Kind::Answer) continue;
    Json& entry = list.emplace_back(Json{{"index", event.index}});
    if (event.kind == Kind::CallBegin) entry["name"] = event.text;
    if (event.kind == Kind::CallArguments) entry["arguments"] = event.text;
    if (event.kind == Kind::CallWhole) entry["status"] = "whole";
    if (event.kind == Kind::CallMalformed) entry["status"] = "malformed";
    if (event.kind == Kind::CallCut) entry.update({{"status", "cut"}, {"text", event.text}});
  }
  return list;
}

/// Ids are left out, since most differ from run to run.
Json describe_message(const tokenstop::Message& message) {
  Json calls = Json::array();
  for (const auto& call : message.calls) {
    // Parsing straight into an ordered object would be quadratic in its keys.
    const Json arguments = nlohmann::json::parse(call.arguments);
    calls.push_back({{"name", call.name}, {"arguments", arguments}});
  }
  return {{"reasoning", message.reasoning},
          {"answer", message.answer},
          {"calls", calls},
          {"finish_reason", or_null(message.openai_finish_reason())}};
}

using Reader = std::optional<tokenstop::MessageReader>;

Reader reader_for(const RecordedRow& row) { return row.request ? Reader(*row.request) : Reader(); }

void describe(const RecordedRow& row, const tokenstop::Result<Token>& result,
              std::string_view message, const Reader& reader, Json& output) {
  output["text"] = result.text;
  output["tokens"] = result.tokens;
  output["reason"] = name(*result.reason);
  output["stop"] = nullptr;
  if (!result.stop_string.empty()) output["stop"] = result.stop_string;
  if (!result.stop_tokens.empty()) output["stop"] = result.stop_tokens;
  output["sampled"] = result.sampled;
  if (!message.empty()) output["message"] = message;
  if (!row.warnings.empty()) output["warnings"] = row.warnings;
  if (reader) output["assistant"] = describe_message(reader->message());
  if (!row.rules.markup) return;
  output["parts"] = describe_parts(result.parts);
  output["channels"] = Json::array();
  for (const auto channel : result.channels) output["channels"].push_back(channel_name(channel));
  output["reasoning_tokens"] = result.reasoning_tokens;
  output["finish_reason"] = or_null(result.openai_finish_reason());
}

void play_row(const RecordedRow& row, Json& output) {
  tokenstop::Stream stream(row.rules);
  tokenstop::Result<Token> result;
  Reader reader = reader_for(row);
  Json deltas = Json::array();
  const auto record = [&](const tokenstop::Delta<Token>& delta) {
    result.append(delta);
    deltas.push_back(
        {{"text", delta.text}, {"tokens", std::vector(delta.tokens.begin(), delta.tokens.end())}});
    if (reader) deltas.back()["calls"] = describe_calls(reader->read(delta));
    if (!row.rules.markup) return;
    const auto forced = stream.forced();
    const auto masked = stream.masked();
    deltas.back()["parts"] = describe_parts(delta.parts);
    deltas.back()["forced"] = std::vector(forced.begin(), forced.end());
    deltas.back()["masked"] = std::vector(masked.begin(), masked.end());
  };
  std::size_t next = 0;
  for (const std::size_t width : row.steps) {
    if (stream.finished()) break;
    for (const std::size_t end = next + width; next < end; ++next)
      stream.offer(row.tokens[next], row.pieces[next]);
    record(stream.release());
  }
  if (!result.reason) record(stream.finish(row.finish));
  describe(row, result, stream.message(), reader, output);
  output["deltas"] = std::move(deltas);
}

void play_batch(const RecordedBatch& recorded, Json& output) {
  const RecordedModel model(recorded);
  Json fed = Json::array();
  const auto logged_model = [&](tokenstop::Batch<Token>& batch) {
    Json& inputs = fed.emplace_back(Json::array());
    for (const auto& row : batch) inputs.push_back(row.input() ? Json(*row.input()) : Json());
    model(batch);
  };
  tokenstop::BatchDecodeLoop loop(logged_model, recorded.options);
  model.add_rows_to(loop);
  Json rows = Json::array();
  std::vector<Reader> readers;
  readers.reserve(recorded.rows.size());
  for (const RecordedRow& row : recorded.rows) readers.push_back(reader_for(row));
  const auto results = loop.run([&](const tokenstop::RowDelta<Token>& delta) {
    if (Reader& reader = readers[delta.id]) reader->read(delta);
  });
  for (const auto& result : results) {
    describe(recorded.rows[result.id], result, result.message, readers[result.id],
             rows.emplace_back());
  }
  output["rows"] = std::move(rows);
  output["fed"] = std::move(fed);
}

}  // namespace

void play(const Recording& recording, Json& output) {
  if (const auto* row = std::get_if<RecordedRow>(&recording)) {
    play_row(*row, output);
  } else {
    play_batch(std::get<RecordedBatch>(recording), output);
  }
}

}  // namespace replay
