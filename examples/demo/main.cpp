#include <fmt/ranges.h>
#if __has_include(<sys/ioctl.h>)
#include <sys/ioctl.h>
#include <unistd.h>
#endif

#include <chrono>
#include <fstream>
#include <map>
#include <optional>
#include <thread>
#include <tokenstop/json.hpp>
#include <tokenstop/message_reader.hpp>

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
  std::map<tokenstop::RowId, tokenstop::MessageReader> readers;  // of the chat rows
};

void add_rows(Demo& demo, const std::string& path, const Arguments& args) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  for (std::string line; std::getline(file, line);) {
    const nlohmann::json json = tokenstop::parse_json(line).value();
    auto row = std::get<replay::RecordedRow>(replay::read_recording(json));
    if (!args.stops.empty()) row.rules.stop_strings = args.stops;
    if (args.max_tokens) row.rules.max_tokens = args.max_tokens;
    if (row.request) demo.readers.emplace(demo.batch.rows.size(), *row.request);
    demo.batch.rows.push_back(row);
    demo.columns.emplace_back().prompt = json.at("name");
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

/// A call is shown as name(arguments), which grows as the model writes it.
void add_event(Column& column, const tokenstop::MessageEvent& event) {
  using Kind = tokenstop::MessageEvent::Kind;
  using tokenstop::Channel;
  if (event.kind == Kind::Reasoning) column.released.emplace_back(Channel::Reasoning, event.text);
  if (event.kind == Kind::Answer) column.released.emplace_back(Channel::Answer, event.text);
  if (event.kind == Kind::CallBegin)
    column.released.emplace_back(Channel::ToolCall, event.text + "(");
  if (event.kind == Kind::CallArguments)
    column.released.emplace_back(Channel::ToolCall, event.text);
  if (event.kind == Kind::CallWhole) column.released.emplace_back(Channel::ToolCall, ")\n");
}

/// A line for each thing that was said.
std::vector<std::string> lines_of(const tokenstop::Message& message) {
  std::vector<std::string> lines;
  if (!message.reasoning.empty())
    lines.push_back("reasoning " + tokenstop::quote(message.reasoning));
  if (!message.answer.empty()) lines.push_back(tokenstop::quote(message.answer));
  for (const tokenstop::ToolCall& call : message.calls)
    lines.push_back(fmt::format("calls {}({})", call.name, call.arguments));
  if (lines.empty()) lines.push_back(tokenstop::quote(""));
  return lines;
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
  add_rows(demo, DEMO_FOLDER "/recordings.jsonl", args);
  add_rows(demo, DEMO_FOLDER "/chat.jsonl", args);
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
    if (demo.readers.count(delta.id) == 0) {
      column.released.emplace_back(tokenstop::Channel::Answer, delta.text);
    } else {
      for (const auto& event : demo.readers.at(delta.id).read(delta)) add_event(column, event);
    }
    column.held.erase(0, delta.reason ? std::string::npos : delta.text.size());
    column.frozen = delta.reason.has_value();
    if (delta.reason) column.status = "frozen: " + ending_of(delta);
  };
  tokenstop::BatchDecodeLoop<replay::Token> loop(model);
  recordings.add_rows_to(loop);

  fmt::print("Recordings of SmolLM2-135M-Instruct and granite-4.0-350m, in a BatchDecodeLoop\n\n");
  std::optional<Screen> screen = terminal();
  for (bool more = screen.has_value(); more;) {
    more = loop.step(on_delta);
    screen->draw(demo.columns);
    std::this_thread::sleep_for(std::chrono::milliseconds(args.delay_ms));
  }
  fmt::print("row  reason       sampled  emitted  text\n");
  for (const auto& result : loop.run(on_delta)) {
    const auto lines = demo.readers.count(result.id) == 0
                           ? std::vector{tokenstop::quote(result.text)}
                           : lines_of(demo.readers.at(result.id).message());
    const std::string next_line = "\n" + std::string(36, ' ');
    fmt::print("{:<3}  {:<11}  {:>7}  {:>7}  {}\n", result.id, *result.reason, result.sampled,
               result.emitted(), fmt::join(lines, next_line));
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Plays recordings of real models through BatchDecodeLoop.", "demo");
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
