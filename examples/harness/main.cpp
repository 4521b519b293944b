#include <tokenstop/testing/harness.hpp>

#include "../common/command_line.hpp"
#include "generate.hpp"

int main(int argc, char** argv) {
  using namespace tokenstop::testing;
  CLI::App app("Checks the decode loop in examples/harness/generate.hpp, which has a bug.",
               "harness");
  bool fixed = false;
  CheckOptions options;
  app.add_flag("--fixed", fixed, "Check the loop with its bug mended");
  app.add_option("--seed", options.seed, "Chooses the scenarios")->capture_default_str();

  return run_main(app, argc, argv, [&] {
    Profile profile(Feature::Eos | Feature::StopStrings | Feature::MaxTokens);
    profile.tie_break = TieBreak::FirstStart;
    const auto adapter = [&](Trial& trial) {
      const Script& script = trial.script();
      trial.returned().text =
          generate([&] { return trial.model().next(); }, script.eos[0], script.stop_strings,
                   script.max_tokens.value_or(1000), trial.text_callback(), fixed);
    };
    const Report report = check(profile, adapter, options);
    fmt::print("{}", report);
    return report.passed() ? 0 : 1;
  });
}
