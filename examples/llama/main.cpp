#include <fstream>

#include "../common/command_line.hpp"
#include "model.hpp"
#include "save.hpp"

namespace {

struct Arguments {
  std::string model;
  std::vector<std::string> prompts;
  std::vector<std::string> stops;
  std::vector<std::string> stop_tokens;
  std::size_t max_tokens = 64;
  std::size_t min_tokens = 0;
  std::size_t slots = 4;
  std::size_t context = 512;
  bool chat = false;
  std::string save;
};

std::vector<llama_token> parse_ids(const std::string& list, const Vocabulary& vocabulary) {
  std::vector<llama_token> ids;
  for (const std::string& id : CLI::detail::split(list, ',')) {
    if (!CLI::detail::lexical_cast(id, ids.emplace_back()))
      throw CLI::ValidationError("--stop-tokens", "expects ids such as 7,8");
    if (ids.back() < 0 || ids.back() >= vocabulary.size())
      throw CLI::ValidationError("--stop-tokens", "the model has no token " + id);
  }
  return ids;
}

tokenstop::Rules<llama_token> rules_for(const Arguments& args, const Vocabulary& vocabulary) {
  tokenstop::Rules<llama_token> rules;
  rules.eos = vocabulary.end_of_generation();
  rules.stop_strings = args.stops;
  std::vector<std::vector<llama_token>> sequences;
  sequences.reserve(args.stop_tokens.size());
  for (const std::string& list : args.stop_tokens) sequences.push_back(parse_ids(list, vocabulary));
  rules.stop_tokens = sequences;
  rules.max_tokens = args.max_tokens;
  rules.min_tokens = args.min_tokens;
  return rules;
}

int generate(const Arguments& args) {
  std::ofstream saved;
  if (!args.save.empty()) saved.open(args.save);
  if (!saved) throw CLI::ValidationError(args.save, "cannot be written");

  const llama_model_ptr weights = load_quietly(args.model);
  const std::size_t slots = std::min(args.slots, args.prompts.size());
  LlamaModel model(*weights, slots, args.context);
  const Vocabulary vocabulary(*weights);
  const tokenstop::Rules<llama_token> rules = rules_for(args, vocabulary);

  LlamaLoop loop(std::ref(model), {tokenstop::Layout::Compact, slots});
  for (const std::string& prompt : args.prompts) {
    model.add(loop.add(rules),
              vocabulary.tokenize(args.chat ? vocabulary.as_chat(prompt) : prompt));
  }
  const auto results = loop.run([&](const auto& delta) {
    if (delta.freed_slot) model.free_slot(*delta.freed_slot);
    fmt::print("{}\n", delta);
    flush_output();
  });

  int status = 0;
  fmt::print("\n");
  for (const auto& result : results) {
    double logprob = 0;
    for (const tokenstop::Logprob& token : result.payloads) logprob += token.logprob;
    fmt::print("{}; logprob {:.2f}\n", result, logprob);
    if (saved.is_open())
      saved << replay_line(args.prompts[result.id], rules, model.sampled(result.id), vocabulary,
                           result)
            << '\n';
    if (result.reason == tokenstop::Reason::Error) status = 1;
  }
  if (saved.is_open() && !saved.flush()) throw std::runtime_error("could not write " + args.save);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Decodes prompts in one batch with llama.cpp, stopped and streamed by tokenstop.",
               "llama");
  Arguments args;
  app.option_defaults()->always_capture_default();
  app.add_option("PROMPT", args.prompts, "One row each")->required();
  app.add_option("--model", args.model, "A GGUF file")->required()->check(CLI::ExistingFile);
  add_stop_option(app, args.stops, "A stop string");
  app.add_option("--stop-tokens", args.stop_tokens,
                 "A stop sequence of ids, such as 7,8; may be repeated")
      ->allow_extra_args(false);
  app.add_option("--max-tokens", args.max_tokens, "The cap of each row")->check(at_least(0));
  app.add_option("--min-tokens", args.min_tokens, "Tokens before a stop or EOS counts")
      ->check(at_least(0));
  app.add_option("--slots", args.slots, "Rows decoded at once; the others wait")
      ->check(CLI::Range(1, 256));
  app.add_option("--context", args.context, "Tokens a row, prompt included")
      ->check(CLI::Range(1, 1 << 20));
  app.add_flag("--chat", args.chat,
               "Put each prompt into llama.cpp's built-in chat template that is nearest to the "
               "model's; the model's own is not run");
  app.add_option("--save", args.save, "Write the run as a replay file");
  return run_main(app, argc, argv, [&] { return generate(args); });
}
