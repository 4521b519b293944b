#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <string_view>

#include "../../base/detail/escape.hpp"
#include "../../base/error.hpp"
#include "../../base/limits.hpp"
#include "../../json/detail/parse.hpp"

namespace tokenstop::detail {

enum class Setting {
  Stops,
  StopIds,
  StopRegex,
  MaxTokens,
  MinTokens,
  ThinkingBudget,
  IgnoreEos,
  IncludeStop,
  SkipSpecialTokens,
  Repetition,
};

struct RequestKey {
  Setting setting;
  std::string_view name;
  std::string_view parent = {};
};

/// The table of docs/parts.md. Where several keys give one number, the first present wins.
inline constexpr RequestKey request_keys[] = {
    {Setting::Stops, "stop"},            // OpenAI, and most others
    {Setting::Stops, "stop_sequences"},  // Anthropic; LightLLM adds lists of ids
    {Setting::Stops, "stopSequences"},   // Gemini, Bedrock
    {Setting::Stops, "stop_sequence"},   // KoboldAI
    {Setting::Stops, "stop_words"},      // Triton

    {Setting::StopIds, "stop_token_ids"},  // vLLM, SGLang
    {Setting::StopRegex, "stop_regex"},    // SGLang

    {Setting::MaxTokens, "n_predict"},              // llama.cpp
    {Setting::MaxTokens, "num_predict"},            // ollama
    {Setting::MaxTokens, "max_completion_tokens"},  // OpenAI
    {Setting::MaxTokens, "max_tokens"},             // OpenAI, Anthropic
    {Setting::MaxTokens, "max_output_tokens"},      // OpenAI's Responses
    {Setting::MaxTokens, "max_new_tokens"},         // TGI, SGLang
    {Setting::MaxTokens, "max_tokens_to_sample"},   // Anthropic's Text Completions
    {Setting::MaxTokens, "maxOutputTokens"},        // Gemini
    {Setting::MaxTokens, "maxTokens"},              // Bedrock

    {Setting::MinTokens, "min_tokens"},      // vLLM
    {Setting::MinTokens, "min_new_tokens"},  // SGLang

    {Setting::ThinkingBudget, "thinking_token_budget"},    // vLLM
    {Setting::ThinkingBudget, "reasoning_budget_tokens"},  // llama.cpp
    {Setting::ThinkingBudget, "thinking_budget_tokens"},   // llama.cpp's chat endpoint
    {Setting::ThinkingBudget, "max_thinking_tokens"},
    {Setting::ThinkingBudget, "budget_tokens", "thinking"},         // Anthropic
    {Setting::ThinkingBudget, "thinkingBudget", "thinkingConfig"},  // Gemini, in either case
    {Setting::ThinkingBudget, "thinkingBudget", "thinking_config"},
    {Setting::ThinkingBudget, "thinking_budget", "thinkingConfig"},
    {Setting::ThinkingBudget, "thinking_budget", "thinking_config"},
    {Setting::ThinkingBudget, "max_tokens", "reasoning"},           // OpenRouter
    {Setting::ThinkingBudget, "thinking_budget", "custom_params"},  // SGLang

    {Setting::IgnoreEos, "ignore_eos"},                    // vLLM, SGLang, llama.cpp
    {Setting::IncludeStop, "include_stop_str_in_output"},  // vLLM
    {Setting::IncludeStop, "no_stop_trim"},                // SGLang
    {Setting::SkipSpecialTokens, "skip_special_tokens"},   // vLLM, SGLang
    {Setting::Repetition, "repetition_detection"},         // vLLM
};

/// Each key is read at the top level, and then in these.
inline constexpr std::string_view request_wrappers[] = {
    "options",            // ollama
    "parameters",         // TGI
    "sampling_params",    // SGLang
    "generationConfig",   // Gemini
    "generation_config",  // Gemini
    "inferenceConfig",    // Bedrock
};

/// A JsonFilter that builds only the keys above, and only as many values as could be accepted.
class RequestFilter {
 public:
  explicit RequestFilter(const Limits& limits) : limits_(limits) {}

  Expected<bool> operator()(const JsonPath& path, const nlohmann::json& value) {
    const auto key = std::find_if_not(path.begin(), path.end(), holds_keys);
    if (key - path.begin() > 2) return false;
    if (key == path.end()) return true;
    // Of a list where an object belongs, enough to show in an error.
    if (key->empty()) return ++stray_items_ <= 32;
    if (!any_key([&](const RequestKey& known) { return *key == known.name; })) return false;

    // With room for what is no stop, such as an empty string. The exact limits are applied later.
    constexpr std::size_t spare = 256;
    const auto past = [&](std::size_t limit, const char* unit) {
      return Error(quote(*key) + " is past the limit of " + std::to_string(limit) + unit);
    };
    if (value.is_number() && path.end() - key > 2) {  // an id in a sequence
      if (++ids_ > limits_.max_symbols + spare) return past(limits_.max_symbols, " symbols");
    } else if (++values_ > 2 * (limits_.max_stops + spare)) {  // strings, and ids
      return past(limits_.max_stops, " stops");
    }
    return true;
  }

 private:
  template <class Test>
  static bool any_key(Test test) {
    return std::any_of(std::begin(request_keys), std::end(request_keys), test);
  }

  static bool holds_keys(const std::string& name) {
    return std::count(std::begin(request_wrappers), std::end(request_wrappers), name) != 0 ||
           any_key([&](const RequestKey& key) { return !name.empty() && name == key.parent; });
  }

  Limits limits_;
  std::size_t values_ = 0;
  std::size_t ids_ = 0;
  std::size_t stray_items_ = 0;
};

}  // namespace tokenstop::detail
