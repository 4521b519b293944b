#include <csignal>
#include <iostream>
#include <tokenstop/testing/harness.hpp>

#include "../common/command_line.hpp"
#include "remote_loop.hpp"
#include "remote_parser.hpp"

namespace {

namespace testing = tokenstop::testing;

testing::Report check_loop(bridge::Connection& connection, const bridge::Field& message) {
  const auto options = bridge::read_options(message, "scenarios", {});
  const auto profile = bridge::read_profile(message.at("profile"));
  try {
    return check(
        profile, [&](auto& trial) { bridge::RemoteLoop(connection, trial).run(); }, options);
  } catch (const tokenstop::Error& error) {  // no scenario fits the profile
    bridge::Connection::fail(error.what());
  }
}

testing::Report check_parser(bridge::Connection& connection, const bridge::Field& message) {
  const auto options = bridge::read_options(message, "turns", {1, 500});
  return testing::check_parser(
      bridge::read_parser_profile(message.at("profile")),
      [&](auto& trial) { bridge::run_remote_parser(connection, trial); }, options);
}

bool check_remote() {
  bridge::Connection connection;
  const testing::Report report = connection.receive([&](const bridge::Field& message) {
    return message.at("type").text() == "check" ? check_loop(connection, message)
                                                : check_parser(connection, message);
  });
  connection.send(bridge::report_message(report));
  return report.passed();
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app(
      "Runs the harness on a decode loop or a parser in another process, over JSON lines on "
      "standard input and output. The protocol is in docs/bridge.md.",
      "bridge");
  bool prints_names = false;
  app.add_flag("--python-names", prints_names,
               "Print the names that tokenstop_harness.py declares");
  return run_main(app, argc, argv, [&] {
    if (prints_names) {
      std::cout << bridge::python_names();
      return 0;
    }
#ifdef SIGPIPE
    std::signal(SIGPIPE, SIG_IGN);  // so that a closed pipe gets a message
#endif
    std::ios::sync_with_stdio(false);
    return check_remote() ? 0 : 1;
  });
}
