#include <fmt/ranges.h>
#if __has_include(<sys/ioctl.h>)
#include <sys/ioctl.h>
#include <unistd.h>
#endif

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

void add_rows(Demo& demo, const std::string& path, bool scripted, const Arguments& args) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  for (std::string line; std::getline(file, line);) {
    const nlohmann::json json = tokenstop::parse_json(line).value();
    auto row = std::get<replay::RecordedRow>(replay::read_recording(json));
    if (!args.stops.empty()) row.rules.stop_strings = args.stops;
    if (args.max_tokens) row.rules.max_tokens = args.max_tokens;
    demo.batch.rows.push_back(row);
    Column& column = demo.columns.emplace_back();
    column.prompt = json.at("name");
    column.scripted = scripted;
  }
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
#if __has_include(<sys/ioctl.h>)
  winsize size{};
  if (isatty(STDOUT_FILENO) != 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
    return size.ws_col != 0 ? Screen(size.ws_col, size.ws_row) : Screen(80, 24);
#endif
  return std::nullopt;
}

int show(const Arguments& args) {
  Demo demo;
  add_rows(demo, DEMO_FOLDER "/recordings.jsonl", false, args);
  add_rows(demo, DEMO_FOLDER "/scripted.jsonl", true, args);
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
    if (!demo.batch.rows[delta.id].rules.markup)
      column.released.emplace_back(tokenstop::Channel::Answer, delta.text);
    for (const auto& part : delta.parts) column.released.emplace_back(part.channel, part.text);
    column.held.erase(0, delta.reason ? std::string::npos : delta.text.size());
    column.frozen = delta.reason.has_value();
    if (delta.reason) column.status = "frozen: " + ending_of(delta);
  };
  tokenstop::BatchDecodeLoop<replay::Token> loop(model);
  recordings.add_rows_to(loop);

  fmt::print("Recordings of SmolLM2-135M-Instruct and one scripted row, in a BatchDecodeLoop\n\n");
  std::optional<Screen> screen = terminal();
  for (bool more = screen.has_value(); more;) {
    more = loop.step(on_delta);
    screen->draw(demo.columns);
    std::this_thread::sleep_for(std::chrono::milliseconds(args.delay_ms));
  }
  fmt::print("row  reason       sampled  emitted  text\n");
  for (const auto& result : loop.run()) {
    fmt::print("{:<3}  {:<11}  {:>7}  {:>7}  {}\n", result.id, *result.reason, result.sampled,
               result.emitted(),
               demo.columns[result.id].scripted ? "(scripted)" : tokenstop::quote(result.text));
    for (const auto& part : result.parts)
      fmt::print("{:>34}  {}\n", channel_name(part.channel), tokenstop::quote(part.text));
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Plays recordings of a real model, and one scripted row, through BatchDecodeLoop.",
               "demo");
  app.footer(
      "Other examples: examples/run replay | harness | bridge | llama | llama-server | serve, each "
      "with --help.");
  Arguments args;
  add_stop_option(app, args.stops, "A stop string for every row, in place of their own");
  app.add_option("--max-tokens", args.max_tokens, "The cap of every row")->check(at_least(0));
  app.add_option("--delay", args.delay_ms, "Milliseconds a step, on a terminal")
      ->check(at_least(0))
      ->capture_default_str();
  return run_main(app, argc, argv, [&] { return show(args); });
}
