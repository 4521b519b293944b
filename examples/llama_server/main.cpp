#include "../common/command_line.hpp"
#include "adapter.hpp"

int main(int argc, char** argv) {
  CLI::App app("Runs the harness on a llama-server that you have started on 127.0.0.1.",
               "llama-server");
  int port = 0;
  tokenstop::testing::CheckOptions options;
  options.scenarios = 100;
  app.add_option("--port", port, "The server's port")->required()->check(CLI::Range(1, 65535));
  app.add_option("--seed", options.seed, "Chooses the scenarios")->capture_default_str();
  app.add_option("--scenarios", options.scenarios, "Two requests each")
      ->check(at_least(1))
      ->capture_default_str();
  return run_main(app, argc, argv, [&] {
    LlamaServer server(port);
    const tokenstop::testing::Report report = check_llama_server(server, options);
    fmt::print("{}", report);
    return report.passed() ? 0 : 1;
  });
}
