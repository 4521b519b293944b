#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <optional>
#include <thread>
#include <tokenstop/json.hpp>

#include "../common/command_line.hpp"
#include "../replay/play.hpp"
#include "screen.hpp"

namespace {

struct Arguments {
  std::vector<std::string> stops;
  std::optional<std::size_t> max_tokens;
  int delay_ms = 150;
};

struct Demo {
  replay::RecordedBatch batch;
  std::vector<Column> columns;
};

Demo load(const Arguments& args) {
  Demo demo;
  std::ifstream file(RECORDINGS);
  for (std::string line; std::getline(file, line);) {
    const nlohmann::json json = tokenstop::parse_json(line).value();
    auto row = std::get<replay::RecordedRow>(replay::read_recording(json));
    if (!args.stops.empty()) row.rules.stop_strings = args.stops;
    if (args.max_tokens) row.rules.max_tokens = args.max_tokens;
    demo.batch.rows.push_back(row);
    demo.columns.emplace_back().prompt = json.at("name");
  }
  if (demo.columns.empty()) throw std::runtime_error("cannot read " RECORDINGS);
  return demo;
}

/// A row is cancelled here only if its recording runs out.
std::string ending_of(const tokenstop::RowDelta<replay::Token>& delta) {
  std::string ending(name(*delta.reason));
  if (!delta.stop_string.empty()) ending += fmt::format(" \"{}\"", delta.stop_string);
  if (!delta.stop_tokens.empty())
    ending += fmt::format(" [{}]", fmt::join(delta.stop_tokens, ", "));
  return ending;
}

std::optional<Screen> terminal() {
  winsize size{};
  if (isatty(STDOUT_FILENO) == 0 || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
    return std::nullopt;
  return size.ws_col != 0 ? Screen(size.ws_col, size.ws_row) : Screen(80, 24);
}

int show(const Arguments& args) {
  Demo demo = load(args);
  const replay::RecordedModel recordings(demo.batch);
  const auto model = [&](tokenstop::Batch<replay::Token>& batch) {
    recordings(batch);
    for (const auto& row : batch) {
      if (row.frozen()) continue;
      demo.columns[row.id()].held += demo.batch.rows[row.id()].pieces[row.position()];
      demo.columns[row.id()].status = fmt::format("token {}", row.position() + 1);
    }
  };
  const auto on_delta = [&](const tokenstop::RowDelta<replay::Token>& delta) {
    Column& column = demo.columns[delta.id];
    column.released += delta.text;
    column.held.erase(0, delta.reason ? std::string::npos : delta.text.size());
    column.frozen = delta.reason.has_value();
    if (delta.reason) column.status = "frozen: " + ending_of(delta);
  };
  tokenstop::BatchDecodeLoop<replay::Token> loop(model);
  recordings.add_rows_to(loop);

  fmt::print("Recordings of SmolLM2-135M-Instruct, played through BatchDecodeLoop\n\n");
  std::optional<Screen> screen = terminal();
  for (bool more = screen.has_value(); more;) {
    more = loop.step(on_delta);
    screen->draw(demo.columns);
    std::this_thread::sleep_for(std::chrono::milliseconds(args.delay_ms));
  }
  fmt::print("row  reason       sampled  emitted  text\n");
  for (const auto& result : loop.run()) {
    fmt::print("{:<3}  {:<11}  {:>7}  {:>7}  {}\n", result.id, *result.reason, result.sampled,
               result.emitted(), tokenstop::quote(result.text));
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Plays recorded token streams of a real model through BatchDecodeLoop.", "demo");
  app.footer(
      "Other examples: examples/run replay | llama | harness | llama-server, each with --help.");
  Arguments args;
  add_stop_option(app, args.stops, "A stop string for every row, in place of their own");
  app.add_option("--max-tokens", args.max_tokens, "The cap of every row")->check(at_least(0));
  app.add_option("--delay", args.delay_ms, "Milliseconds a step, on a terminal")
      ->check(at_least(0))
      ->capture_default_str();
  return run_main(app, argc, argv, [&] { return show(args); });
}
