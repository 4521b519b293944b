#pragma once

#include <httplib.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "engine.hpp"
#include "reply.hpp"
#include "request.hpp"

/// The HTTP side. Each request has a thread of its own for as long as it lasts.
class Server {
 public:
  Server(Engine& engine, const RequestReader& reader, const Vocabulary& vocabulary,
         std::string model_name, std::size_t threads)
      : engine_(engine),
        reader_(reader),
        vocabulary_(vocabulary),
        model_name_(std::move(model_name)) {
    http_.new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
    http_.set_keep_alive_max_count(1);  // the unread rest of a refused body is no next request
    http_.set_tcp_nodelay(true);
    // The default, SO_REUSEPORT, would let two servers share a port without a word.
    http_.set_socket_options([](auto socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    http_.set_pre_routing_handler([this](const auto& request, auto& response) {
      if (request.method == "POST" && request.path == chat_path)
        return httplib::Server::HandlerResponse::Unhandled;
      answer_without_body(request, response);
      return httplib::Server::HandlerResponse::Handled;
    });
    http_.Post(chat_path, [this](const httplib::Request& request, httplib::Response& response,
                                 const httplib::ContentReader& content) {
      if (request.is_multipart_form_data()) return fail(response, 400, "the body must be JSON");
      if (const auto body = read_body(content, response)) chat(*body, response);
    });
  }

  /// Returns the port, which the system chooses if given 0.
  int bind(int port) {
    if (port == 0)
      port = http_.bind_to_any_port(host);
    else if (!http_.bind_to_port(host, port))
      throw std::runtime_error(fmt::format("cannot listen on port {}", port));
    if (port < 0) throw std::runtime_error("cannot listen on any port");
    return port;
  }

  bool listen() { return http_.listen_after_bind(); }

  static constexpr const char* host = "127.0.0.1";

 private:
  static constexpr const char* chat_path = "/v1/chat/completions";
  static constexpr std::size_t max_body_bytes = 1 << 20;

  static void send(httplib::Response& response, int status, const Json& body) {
    response.status = status;
    response.set_content(to_text(body), "application/json");
  }

  static void fail(httplib::Response& response, int status, const std::string& message) {
    send(response, status, error_body(status, message));
  }

  /// Counts the bytes itself, as cpp-httplib 0.11 does not apply its limit to a chunked body.
  static std::optional<std::string> read_body(const httplib::ContentReader& content,
                                              httplib::Response& response) {
    std::string body;
    const auto append = [&](const char* data, std::size_t size) {
      return body.append(data, size).size() <= max_body_bytes;
    };
    if (content(append)) return body;
    if (body.size() > max_body_bytes) {
      fail(response, 413, fmt::format("the body is past the limit of {} bytes", max_body_bytes));
    } else {
      fail(response, 400, "the body could not be read");
    }
    return std::nullopt;
  }

  /// These are answered before routing, which would read a body of any size.
  void answer_without_body(const httplib::Request& request, httplib::Response& response) const {
    if (request.method == "GET" && request.path == "/health") {
      send(response, 200, {{"rows", engine_.rows()}});
    } else if (request.method == "GET" && request.path == "/v1/models") {
      const Json model = {
          {"id", model_name_}, {"object", "model"}, {"created", 0}, {"owned_by", ""}};
      send(response, 200, {{"object", "list"}, {"data", Json::array({model})}});
    } else {
      fail(response, 404, fmt::format("no such route; chat is at POST {}", chat_path));
    }
  }

  void chat(const std::string& body, httplib::Response& response) {
    std::shared_ptr<Job> job;
    try {
      job = std::make_shared<Job>(reader_.read(body));
    } catch (const tokenstop::Error& error) {
      return fail(response, 400, error.what());
    }
    if (!engine_.submit(job)) return fail(response, 503, "the queue is full");

    // A plain response is sent this way too, as only a provider can see that its client has gone.
    response.set_chunked_content_provider(
        job->request.stream ? "text/event-stream" : "application/json",
        [this, job](std::size_t /*offset*/, httplib::DataSink& sink) {
          return respond(*job, sink);
        },
        [job](bool /*success*/) { job->abandoned = true; });
  }

  bool respond(Job& job, httplib::DataSink& sink) const {
    Reply reply(vocabulary_, job.request, model_name_);
    while (!reply.finished()) {
      const std::string bytes = reply.add(job.read(std::chrono::milliseconds(100)));
      if (!sink.is_writable()) return false;
      if (!bytes.empty() && !sink.write(bytes.data(), bytes.size())) return false;
    }
    sink.done();
    return true;
  }

  Engine& engine_;
  const RequestReader& reader_;
  const Vocabulary& vocabulary_;
  std::string model_name_;
  httplib::Server http_;
};
