#include <filesystem>
#include <optional>

#include "../common/command_line.hpp"
#include "server.hpp"

namespace {

struct Arguments {
  std::string model;
  int port = 8080;
  std::optional<std::string> markup;
  bool must_answer = true;
  std::size_t slots = 4;
  std::size_t queue = 60;
  std::size_t context = 4096;
};

int serve(const Arguments& args) {
  const auto family = tokenstop::ModelFamily::try_preset(args.markup.value_or("qwen3"));
  if (!family) throw CLI::ValidationError("--markup", family.error().what());

  const llama_model_ptr weights = load_quietly(args.model);
  LlamaModel model(*weights, args.slots, args.context);
  const Vocabulary vocabulary(*weights);
  auto checkpoint = tokenstop::Checkpoint<llama_token>::from_vocabulary(
                        vocabulary.pieces(), vocabulary.control_tokens(),
                        vocabulary.end_of_generation(), vocabulary.chat_template())
                        .value();
  const bool is_recognised = !args.markup && !checkpoint.family().name().empty();
  if (!is_recognised) checkpoint = checkpoint.with_family(family.value());

  const std::size_t max_rows = args.slots + args.queue;
  RequestReader reader(
      vocabulary, checkpoint,
      {std::filesystem::path(args.model).stem(), args.context, max_rows, args.must_answer});
  Engine engine(model, args.slots, max_rows);
  Server server(engine, reader, max_rows + 8);  // the spare threads turn clients away
  const int port = server.bind(args.port);

  fmt::print(stderr, "Family: {}, {}\n", checkpoint.family().name(),
             is_recognised ? "as the model shows"
             : args.markup ? "by --markup"
                           : "as the model shows none");
  for (const std::string& warning : checkpoint.warnings())
    fmt::print(stderr, "Warning: {}\n", warning);
  fmt::print("Listening on http://{}:{}\n", Server::host, port);
  flush_output();
  return server.listen() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app(
      "A chat server for OpenAI's and Anthropic's clients, on llama.cpp and tokenstop, at "
      "127.0.0.1.",
      "serve");
  Arguments args;
  app.option_defaults()->always_capture_default();
  app.add_option("--model", args.model, "A GGUF file")->required()->check(CLI::ExistingFile);
  app.add_option("--port", args.port, "0 picks a free one")->check(CLI::Range(0, 65535));
  app.add_option("--markup", args.markup,
                 "The family that reads thinking and calls, in place of the model's own");
  app.add_flag_callback(
      "--no-must-answer", [&] { args.must_answer = false; }, "Let a row end while it thinks");
  app.add_option("--slots", args.slots, "Rows decoded at once")->check(CLI::Range(1, 256));
  app.add_option("--queue", args.queue, "Rows that may wait for a slot")->check(CLI::Range(0, 256));
  app.add_option("--context", args.context, "Tokens a row, prompt included")
      ->check(CLI::Range(1, 1 << 20));
  return run_main(app, argc, argv, [&] { return serve(args); });
}
