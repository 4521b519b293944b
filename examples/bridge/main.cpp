#include <csignal>
#include <iostream>
#include <tokenstop/testing/harness.hpp>

#include "../common/command_line.hpp"
#include "remote_loop.hpp"
#include "remote_parser.hpp"

namespace {

bool check_remote_loop(bridge::Connection& connection, const bridge::Field& message) {
  const auto [profile, options] = bridge::read_check(message);
  try {
    const auto report = tokenstop::testing::check(
        profile, [&](auto& trial) { bridge::RemoteLoop(connection, trial).run(); }, options);
    bridge::Connection::send(bridge::report_message(report));
    return report.passed();
  } catch (const tokenstop::Error& error) {  // no scenario fits the profile
    bridge::Connection::fail(error.what());
  }
}

bool check_remote() {
  bridge::Connection connection;
  return connection.receive([&](const bridge::Field& message) {
    const bridge::Field type = message.at("type");
    if (type.json() != "check" && type.json() != "check_parser")
      type.refuse(R"(must be "check" at first, or "check_parser")");
    // Before the keys, since a later version's would be unknown.
    if (const auto version = message.at("version"); version.json() != bridge::protocol_version)
      version.refuse(fmt::format("this bridge speaks version {}", bridge::protocol_version));
    return type.text() == "check" ? check_remote_loop(connection, message)
                                  : bridge::check_remote_parser(connection, message);
  });
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app(
      "Runs the harness on a decode loop or a parser in another process, over JSON lines on "
      "standard input and output. The protocol is in docs/bridge.md.",
      "bridge");
  return run_main(app, argc, argv, [] {
#ifdef SIGPIPE
    std::signal(SIGPIPE, SIG_IGN);  // so that a closed pipe gets a message
#endif
    std::ios::sync_with_stdio(false);
    return check_remote() ? 0 : 1;
  });
}
