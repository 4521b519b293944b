#pragma once

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <tokenstop/base/error.hpp>
#include <utility>
#include <vector>

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): POSIX puts it in no header

/// A process that runs chat_template.py, whose docstring has the protocol.
class TemplateProcess {
 public:
  TemplateProcess() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) throw std::runtime_error("no socket pair");
    socket_ = ends[0];
    const timeval patience{15, 0};  // the child allows itself less, unless it has been stopped
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(socket_, SOL_SOCKET, option, &patience, sizeof patience);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {0, 1}) posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    std::string words[] = {PYTHON, "-B", TEMPLATE_SCRIPT};
    char* const command[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
    const int error = posix_spawnp(&pid_, PYTHON, &actions, nullptr, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error == 0) return;
    close(socket_);
    throw std::runtime_error("cannot start " PYTHON ", which runs the chat template");
  }
  TemplateProcess(const TemplateProcess&) = delete;
  TemplateProcess& operator=(const TemplateProcess&) = delete;
  ~TemplateProcess() {
    close(socket_);
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  nlohmann::ordered_json ask(const nlohmann::ordered_json& json) const {
    const std::string question =
        json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n';
    const ssize_t sent = send(socket_, question.data(), question.size(), MSG_NOSIGNAL);
    std::string line;
    for (char bytes[4096]; line.empty() || line.back() != '\n';) {
      const bool is_asked = sent == static_cast<ssize_t>(question.size());
      const ssize_t size = is_asked ? recv(socket_, bytes, sizeof bytes, 0) : 0;
      if (size <= 0) throw std::runtime_error("the chat template hung, or its process died");
      line.append(bytes, static_cast<std::size_t>(size));
    }
    return nlohmann::ordered_json::parse(line);
  }

 private:
  int socket_ = -1;
  pid_t pid_ = 0;
};

/// The model's own Jinja template. A request has a process to itself, so a hang delays no other.
class ChatTemplate {
 public:
  explicit ChatTemplate(nlohmann::ordered_json model) : model_(std::move(model)), idle_(start()) {}

  /// Throws tokenstop::Error if the request is at fault, and std::runtime_error if the process is.
  std::vector<std::string> render(const nlohmann::ordered_json& conversation) {
    std::unique_ptr<TemplateProcess> process = exchange_idle(nullptr);
    if (!process) process = start();
    const nlohmann::ordered_json answer = process->ask(conversation);
    exchange_idle(std::move(process));
    if (answer.contains("error")) throw tokenstop::Error(answer["error"].get<std::string>());
    return answer.at("parts");
  }

 private:
  std::unique_ptr<TemplateProcess> start() const {
    auto process = std::make_unique<TemplateProcess>();
    const nlohmann::ordered_json answer = process->ask(model_);
    if (answer.contains("error")) throw std::runtime_error(answer["error"].get<std::string>());
    return process;
  }

  std::unique_ptr<TemplateProcess> exchange_idle(std::unique_ptr<TemplateProcess> process) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(idle_, std::move(process));
  }

  nlohmann::ordered_json model_;
  std::mutex mutex_;
  std::unique_ptr<TemplateProcess> idle_;
};
