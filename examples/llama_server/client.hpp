#pragma once

#include <fmt/format.h>
#include <httplib.h>
#include <nlohmann/json.hpp>

#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

/// A llama-server on this machine.
class LlamaServer {
 public:
  explicit LlamaServer(int port) : client_("127.0.0.1", port) { client_.set_read_timeout(120); }

  nlohmann::json post(const std::string& path, const nlohmann::json& body) {
    return nlohmann::json::parse(exchange(path, body));
  }

  /// The events of a streamed answer.
  std::vector<nlohmann::json> stream(const std::string& path, nlohmann::json body) {
    body["stream"] = true;
    std::vector<nlohmann::json> events;
    std::istringstream lines(exchange(path, body));
    for (std::string line; std::getline(lines, line);) {
      // An error comes after the status of 200. Older builds give it a field of its own.
      if (line.rfind("error: ", 0) == 0) report(path, nlohmann::json::parse(line.substr(7)));
      if (line.rfind("data: ", 0) != 0) continue;
      const nlohmann::json& event = events.emplace_back(nlohmann::json::parse(line.substr(6)));
      if (event.contains("error")) report(path, event["error"]);
    }
    return events;
  }

 private:
  [[noreturn]] static void report(const std::string& path, const nlohmann::json& error) {
    throw std::runtime_error(
        fmt::format("{} sent an error: {}", path,
                    error.is_object() ? error.value("message", error.dump()) : error.dump()));
  }

  std::string exchange(const std::string& path, const nlohmann::json& body) {
    const auto response = client_.Post(path, body.dump(), "application/json");
    if (!response) throw std::runtime_error("llama-server does not answer " + path);
    if (response->status != 200) {
      throw std::runtime_error(
          fmt::format("{} gave {}: {}", path, response->status, response->body));
    }
    return response->body;
  }

  httplib::Client client_;
};
