#include <filesystem>

#include "../common/command_line.hpp"
#include "server.hpp"

namespace {

struct Arguments {
  std::string model;
  int port = 8080;
  std::string markup = "qwen3";
  std::size_t slots = 4;
  std::size_t queue = 60;
  std::size_t context = 4096;
};

int serve(const Arguments& args) {
  const auto markup = tokenstop::Markup::try_preset(args.markup);
  if (!markup) throw CLI::ValidationError("--markup", markup.error().what());

  const llama_model_ptr weights = load_quietly(args.model);
  LlamaModel model(*weights, args.slots, args.context);
  const Vocabulary vocabulary(*weights);
  const std::size_t max_rows = args.slots + args.queue;
  const RequestReader reader(vocabulary, markup.value(), args.context, static_cast<int>(max_rows));
  Engine engine(model, args.slots, max_rows);

  // The spare threads turn clients away while the queue is full.
  Server server(engine, reader, vocabulary, std::filesystem::path(args.model).stem(), max_rows + 8);
  fmt::print("Listening on http://{}:{}\n", Server::host, server.bind(args.port));
  flush_output();
  return server.listen() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("An OpenAI-compatible chat server on llama.cpp and tokenstop, at 127.0.0.1.",
               "serve");
  app.footer(
      "Messages go into llama.cpp's built-in chat template that is nearest to the model's; the "
      "model's own is not run.");
  Arguments args;
  app.option_defaults()->always_capture_default();
  app.add_option("--model", args.model, "A GGUF file")->required()->check(CLI::ExistingFile);
  app.add_option("--port", args.port, "0 picks a free one")->check(CLI::Range(0, 65535));
  app.add_option("--markup", args.markup, "The preset that finds the model's thinking and calls");
  app.add_option("--slots", args.slots, "Rows decoded at once")->check(CLI::Range(1, 256));
  app.add_option("--queue", args.queue, "Rows that may wait for a slot")->check(CLI::Range(0, 256));
  app.add_option("--context", args.context, "Tokens a row, prompt included")
      ->check(CLI::Range(1, 1 << 20));
  return run_main(app, argc, argv, [&] { return serve(args); });
}
