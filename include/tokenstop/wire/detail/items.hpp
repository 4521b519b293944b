#pragma once

#include <nlohmann/json.hpp>

#include <cstddef>
#include <ctime>
#include <string>
#include <string_view>
#include <utility>

#include "response.hpp"

namespace tokenstop::detail {

/// The shape of OpenAI's Responses API, whose one output is a list of items.
class Items {
  using Json = nlohmann::json;

 public:
  /// `echo` has the request's fields that the response repeats.
  explicit Items(Json echo) : echo_(std::move(echo)) {}

  void begin(Response& out) {
    for (const char* type : {"created", "in_progress"})
      event(out, type, {{"response", response(out, "in_progress")}});
  }

  void open(Response& out, std::size_t /*choice*/, const Block& block) {
    event(out, "output_item.added",
          {{"output_index", output_.size()}, {"item", item(block, "in_progress")}});
    Json fixed = place(block);
    if (block.kind != Block::Call) {
      fixed["part"] = part(block);
      event(out, "content_part.added", fixed);
      fixed.erase("part");
    }
    const std::string type = "response." + stem(block) + ".delta";
    fixed["type"] = type;
    delta_start_ =
        "event: " + type + "\ndata: " + with_member(to_wire(fixed), "sequence_number", "");
    delta_start_.pop_back();
  }

  void add(Response& out, std::size_t /*choice*/, const Block& block, std::string_view text) {
    if (!block.is_custom()) add_delta(out, block, text);
  }

  /// Clients run a call whatever its status, so one that was cut is never done.
  void close(Response& out, std::size_t /*choice*/, const Block& block) {
    if (block.kind == Block::Call && block.is_cut) return;
    const bool has_logprobs = block.kind == Block::Answer && !out.choices[0].logprobs.empty();
    if (block.is_custom() || has_logprobs)
      add_delta(out, block, has_logprobs ? "" : custom_input(block.text));
    const Json whole = item(block, block.is_cut ? "incomplete" : "completed");
    Json done = place(block);
    if (block.kind == Block::Call) {
      const char* const key = block.is_custom() ? "input" : "arguments";
      done.update({{key, whole[key]}, {"name", whole["name"]}});
    } else {
      done["text"] = block.text;
    }
    if (block.kind == Block::Answer) done["logprobs"] = logprobs_;
    event(out, stem(block) + ".done", std::move(done));
    if (block.kind != Block::Call) {
      Json last = place(block);
      last["part"] = part(block);
      event(out, "content_part.done", std::move(last));
    }
    event(out, "output_item.done", {{"output_index", output_.size()}, {"item", whole}});
    output_.push_back(whole);
    if (block.kind == Block::Answer) logprobs_.clear();
  }

  static void end_step(Response& /*out*/, std::size_t /*choice*/) {}

  /// It leaves out the request's tools and instructions, which can be long.
  void pulse(Response& out, std::size_t /*choice*/) {
    event(out, "in_progress", {{"response", bare_response(out, "in_progress")}});
  }

  static void end_choice(Response& /*out*/, std::size_t /*choice*/) {}

  void end(Response& out) {
    Json last = last_response(out);
    const std::string status = last["status"];
    event(out, status, {{"response", std::move(last)}});
  }

  void write_whole(Response& out, const Tools& /*tools*/) {
    logprobs_ = describe(out.choices[0].logprobs);
    for (const Block& block : out.choices[0].blocks) {
      output_.push_back(item(block, block.is_cut ? "incomplete" : "completed"));
      if (block.kind == Block::Answer) logprobs_.clear();
    }
    out.bytes += to_wire(last_response(out));
  }

  /// OpenAI's client raises only the nested error, and its type has the flat one.
  void fail(Response& out, const ApiError& cause) {
    const Json error = cause.json(Api::Responses)["error"];
    Json failed = response(out, "failed");
    failed["error"] = error;
    if (!out.options.stream) return void(out.bytes += to_wire(failed));
    Json both = error;
    both.update({{"type", "error"}, {"error", error}, {"sequence_number", sequence_++}});
    out.bytes += "event: error\ndata: " + to_wire(both) + "\n\n";
    event(out, "failed", {{"response", std::move(failed)}});
  }

 private:
  static std::string stem(const Block& block) {
    constexpr const char* stems[] = {"reasoning_text", "output_text", "function_call_arguments"};
    return block.is_custom() ? "custom_tool_call_input" : stems[block.kind];
  }

  /// Of the open item, or the next.
  std::string item_id(const Block& block) const {
    constexpr const char* prefixes[] = {"rs_", "msg_", "fc_"};
    return (block.is_custom() ? "ctc_" : prefixes[block.kind]) + random_ +
           std::to_string(output_.size());
  }

  Json place(const Block& block) const {
    Json json = {{"item_id", item_id(block)}, {"output_index", output_.size()}};
    if (block.kind != Block::Call) json["content_index"] = 0;
    return json;
  }

  Json part(const Block& block) const {
    Json json = {{"type", stem(block)}, {"text", block.text}};
    if (block.kind == Block::Answer)
      json.update({{"annotations", Json::array()}, {"logprobs", logprobs_}});
    return json;
  }

  Json item(const Block& block, std::string_view status) const {
    Json json = {{"id", item_id(block)}, {"status", status}};
    if (block.kind != Block::Call)
      json["content"] = status == "in_progress" ? Json::array() : Json::array({part(block)});
    if (block.kind == Block::Reasoning)
      json.update({{"type", "reasoning"}, {"summary", Json::array()}});
    if (block.kind == Block::Answer) json.update({{"type", "message"}, {"role", "assistant"}});
    if (block.kind != Block::Call) return json;
    json.update({{"type", block.is_custom() ? "custom_tool_call" : "function_call"},
                 {"call_id", block.id},
                 {"name", block.name}});
    json[block.is_custom() ? "input" : "arguments"] =
        block.is_custom() ? custom_input(block.text) : block.text;
    if (block.tool && !block.tool->group.empty())
      json.update({{"namespace", block.tool->group}, {"name", block.tool->name_in_group}});
    return json;
  }

  void add_delta(Response& out, const Block& block, std::string_view text) {
    out.bytes.append(delta_start_).append(std::to_string(sequence_++)).append(R"(,"delta":)");
    append_text(out.bytes, text);
    if (block.kind == Block::Answer && out.options.logprobs) {
      const Json added = describe(std::exchange(out.choices[0].logprobs, {}));
      logprobs_.insert(logprobs_.end(), added.begin(), added.end());
      out.bytes.append(R"(,"logprobs":)").append(to_wire(added));
    } else if (block.kind == Block::Answer) {
      out.bytes += R"(,"logprobs":[])";
    }
    out.bytes += "}\n\n";
  }

  Json bare_response(const Response& out, std::string_view status) const {
    static const Json defaults = Json::parse(R"({"object": "response", "output": [], "tools": [],
      "tool_choice": "auto", "parallel_tool_calls": true, "truncation": "disabled", "metadata": {},
      "text": {"format": {"type": "text"}}, "temperature": 1, "top_p": 1, "presence_penalty": 0,
      "frequency_penalty": 0, "top_logprobs": 0, "store": false, "background": false,
      "service_tier": "default", "completed_at": null, "incomplete_details": null, "error": null,
      "previous_response_id": null, "instructions": null, "reasoning": null, "usage": null,
      "max_output_tokens": null, "max_tool_calls": null, "safety_identifier": null,
      "prompt_cache_key": null})");
    Json json = defaults;
    json.update({{"id", out.options.id.empty() ? "resp_" + random_ : out.options.id},
                 {"created_at", out.created},
                 {"model", out.options.model},
                 {"status", status}});
    return json;
  }

  Json response(const Response& out, std::string_view status) const {
    Json json = bare_response(out, status);
    json.update(echo_);
    json["output"] = output_;
    return json;
  }

  Json last_response(const Response& out) const {
    const bool is_whole = out.choices[0].message().openai_finish_reason() != "length";
    Json json = response(out, is_whole ? "completed" : "incomplete");
    if (is_whole) json["completed_at"] = std::time(nullptr);
    if (!is_whole) json["incomplete_details"]["reason"] = "max_output_tokens";
    json["usage"] = {{"input_tokens", out.usage.prompt_tokens},
                     {"output_tokens", out.completion_tokens()},
                     {"total_tokens", out.total_tokens()},
                     {"input_tokens_details",
                      {{"cached_tokens", out.cached_tokens()}, {"cache_write_tokens", 0}}},
                     {"output_tokens_details", {{"reasoning_tokens", out.reasoning_tokens()}}}};
    return json;
  }

  void event(Response& out, const std::string& name, Json data) {
    data.update({{"type", "response." + name}, {"sequence_number", sequence_++}});
    out.bytes += "event: response." + name + "\ndata: " + to_wire(data) + "\n\n";
  }

  Json echo_;
  std::string random_ = random_response_id();
  Json output_ = Json::array();    // the items that are done
  Json logprobs_ = Json::array();  // of the open message
  std::size_t sequence_ = 0;
  std::string delta_start_;
};

}  // namespace tokenstop::detail
