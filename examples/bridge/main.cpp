#include <csignal>
#include <iostream>
#include <tokenstop/testing/harness.hpp>

#include "../common/command_line.hpp"
#include "remote_loop.hpp"

namespace {

bool check_remote_loop() {
  bridge::Connection connection;
  const auto [profile, options] = connection.receive(bridge::read_check);
  try {
    const auto report = tokenstop::testing::check(
        profile, [&](auto& trial) { bridge::RemoteLoop(connection, trial).run(); }, options);
    bridge::Connection::send(bridge::report_message(report));
    return report.passed();
  } catch (const tokenstop::Error& error) {  // no scenario fits the profile
    bridge::Connection::fail(error.what());
  }
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app(
      "Runs the harness on a decode loop in another process, over JSON lines on standard input "
      "and output. The protocol is in docs/bridge.md.",
      "bridge");
  return run_main(app, argc, argv, [] {
#ifdef SIGPIPE
    std::signal(SIGPIPE, SIG_IGN);  // so that a closed pipe gets a message
#endif
    std::ios::sync_with_stdio(false);
    return check_remote_loop() ? 0 : 1;
  });
}
