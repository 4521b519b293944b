#include <algorithm>
#include <filesystem>
#include <optional>

#include "../common/command_line.hpp"
#include "server.hpp"

namespace {

struct Arguments {
  std::string model;
  std::optional<std::string> name;
  int port = 8080;
  std::optional<std::string> family;
  std::size_t slots = 4;
  std::size_t queue = 60;
  std::optional<std::size_t> context;
};

std::size_t context_of(const llama_model& weights, const Arguments& args) {
  const auto trained = static_cast<std::size_t>(llama_model_n_ctx_train(&weights));
  if (args.context > trained)
    throw CLI::ValidationError("--context", fmt::format("the model was trained on {}", trained));
  return args.context.value_or(std::min<std::size_t>(4096, trained));
}

tokenstop::Checkpoint<> checkpoint_of(const Vocabulary& vocabulary, const Arguments& args) {
  const auto shown =
      tokenstop::Checkpoint<>::from_vocabulary(
          vocabulary.pieces(), vocabulary.control_tokens(), vocabulary.end_of_generation(),
          vocabulary.chat_template() + vocabulary.chat_template("tool_use"))
          .value();
  if (!args.family) return shown;
  const auto family = tokenstop::ModelFamily::try_preset(*args.family);
  if (!family) throw CLI::ValidationError("--family", family.error().what());
  return shown.with_family(family.value());
}

int serve(const Arguments& args) {
  const llama_model_ptr weights = load_quietly(args.model);
  Slots slots(*weights, args.slots, context_of(*weights, args));
  const Vocabulary vocabulary(*weights);
  const tokenstop::Checkpoint<> model = checkpoint_of(vocabulary, args);

  const std::size_t max_rows = args.slots + args.queue;
  const std::string name = args.name.value_or(std::filesystem::path(args.model).stem());
  Reader reader(vocabulary, model, {name, slots.capacity(), max_rows});
  Engine engine(slots, max_rows);
  Server server(engine, reader, max_rows + 8);  // the spare threads turn clients away
  const int port = server.bind(args.port);

  if (model.family().name().empty()) {
    fmt::print(stderr, "Family: none, so tools are refused unless --family names one\n");
  } else {
    fmt::print(stderr, "Family: {}, {}\n", model.family().name(),
               args.family ? "by --family" : "as the model shows");
  }
  for (const std::string& warning : model.warnings()) fmt::print(stderr, "Warning: {}\n", warning);
  fmt::print("Listening on http://{}:{}\n", Server::host, port);
  flush_output();
  return server.listen() ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app(
      "A server for OpenAI's and Anthropic's clients, on llama.cpp and tokenstop, at "
      "127.0.0.1.",
      "serve");
  Arguments args;
  app.option_defaults()->always_capture_default();
  app.add_option("--model", args.model,
                 "A GGUF file; without one, examples/run fetches Granite 4.0 350M")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--name", args.name, "The model's name in responses, in place of the file's");
  app.add_option("--port", args.port, "0 picks a free one")->check(CLI::Range(0, 65535));
  app.add_option("--family", args.family,
                 "The family that reads thinking and calls, in place of the model's own");
  app.add_option("--slots", args.slots, "Rows decoded at once")->check(CLI::Range(1, 256));
  app.add_option("--queue", args.queue, "Rows that may wait for a slot")->check(CLI::Range(0, 256));
  app.add_option(
         "--context", args.context,
         "Tokens a row, prompt included: 4096, or as many as the model was trained on if fewer")
      ->check(CLI::Range(1, 1 << 20));
  return run_main(app, argc, argv, [&] { return serve(args); });
}
