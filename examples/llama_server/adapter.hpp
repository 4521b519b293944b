#pragma once

#include <exception>
#include <string>
#include <tokenstop/testing/harness.hpp>

#include "client.hpp"

/// Runs the harness on llama-server. It cannot call the scripted model, so a grammar forces each
/// script's tokens from whatever model it has loaded. Throws if the server fails or refuses.
inline tokenstop::testing::Report check_llama_server(
    LlamaServer& server, const tokenstop::testing::CheckOptions& options) {
  using namespace tokenstop::testing;
  // The server's own EOS follows when a grammar ends, and forcing it would abort build 9222. So
  // this id only marks the place, and is never sent.
  constexpr Token end_of_grammar = 0;

  Profile profile(Feature::Eos | Feature::StopStrings | Feature::MaxTokens);
  profile.tie_break = TieBreak::FirstStart;
  profile.holdback = Holdback::Safe;
  profile.vocabulary = Vocabulary{{}, {{end_of_grammar, ""}}};
  for (const char* piece : {"a", "b", "c", "ab", "ba", "ac", "ca", "aa", "abc"}) {
    const nlohmann::json ids = server.post("/tokenize", {{"content", piece}}).at("tokens");
    if (ids.size() != 1 || ids[0] == end_of_grammar) continue;
    profile.vocabulary->tokens.push_back(
        {ids[0], server.post("/detokenize", {{"tokens", ids}}).at("content")});
  }

  const auto generate = [&](Trial& trial) {
    const Script& script = trial.script();
    std::string grammar = R"(root ::= "")";
    for (const Sample& sample : script.samples) {
      if (sample.id != end_of_grammar) grammar += fmt::format(" <[{}]>", sample.id);
    }
    nlohmann::json request = {
        {"prompt", "."}, {"grammar", grammar}, {"stop", script.stop_strings}, {"temperature", 0}};
    if (script.max_tokens) request["n_predict"] = *script.max_tokens;

    const auto on_text = trial.text_callback();
    for (const auto& event : server.stream("/completion", request))
      on_text(event.at("content").get<std::string>());
    const nlohmann::json answer = server.post("/completion", request);
    trial.returned().text = answer.at("content");
    trial.returned().finish_reason = answer.at("stop_type") == "limit" ? "length" : "stop";
  };

  // The harness takes an exception for a fault of the loop, which a failing server is not.
  std::exception_ptr failure;
  const auto adapter = [&](Trial& trial) {
    try {
      if (!failure) generate(trial);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  };
  Report report = check(profile, adapter, options);
  if (failure) std::rethrow_exception(failure);
  return report;
}
