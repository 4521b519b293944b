#include "play.hpp"

#include <nlohmann/json.hpp>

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

void describe(const RecordedRow& row, const tokenstop::Result<Token>& result,
              std::string_view message, Json& output) {
  output["text"] = result.text;
  output["tokens"] = result.tokens;
  output["reason"] = name(*result.reason);
  output["stop"] = nullptr;
  if (!result.stop_string.empty()) output["stop"] = result.stop_string;
  if (!result.stop_tokens.empty()) output["stop"] = result.stop_tokens;
  output["sampled"] = result.sampled;
  if (!message.empty()) output["message"] = message;
  if (!row.rules.markup) return;
  output["parts"] = describe_parts(result.parts);
  output["channels"] = Json::array();
  for (const auto channel : result.channels) output["channels"].push_back(channel_name(channel));
  output["reasoning_tokens"] = result.reasoning_tokens;
  const std::string_view finish_reason = result.openai_finish_reason();
  output["finish_reason"] = finish_reason.empty() ? Json() : Json(finish_reason);
}

void play_row(const RecordedRow& row, Json& output) {
  tokenstop::Stream stream(row.rules);
  tokenstop::Result<Token> result;
  Json deltas = Json::array();
  const auto record = [&](const tokenstop::Delta<Token>& delta) {
    result.append(delta);
    deltas.push_back(
        {{"text", delta.text}, {"tokens", std::vector(delta.tokens.begin(), delta.tokens.end())}});
    if (!row.rules.markup) return;
    const auto forced = stream.forced();
    deltas.back()["parts"] = describe_parts(delta.parts);
    deltas.back()["forced"] = std::vector(forced.begin(), forced.end());
  };
  std::size_t next = 0;
  for (const std::size_t width : row.steps) {
    if (stream.finished()) break;
    for (const std::size_t end = next + width; next < end; ++next)
      stream.offer(row.tokens[next], row.pieces[next]);
    record(stream.release());
  }
  if (!result.reason) record(stream.finish(row.finish));
  describe(row, result, stream.message(), output);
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
  for (const auto& result : loop.run())
    describe(recorded.rows[result.id], result, result.message, rows.emplace_back());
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
