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
#include "request.hpp"

/// The HTTP side. Each request has a thread of its own for as long as it lasts.
class Server {
 public:
  Server(Engine& engine, RequestReader& reader, std::size_t threads)
      : engine_(engine), reader_(reader) {
    http_.new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
    http_.set_keep_alive_max_count(1);  // the unread rest of a refused body is no next request
    http_.set_tcp_nodelay(true);
    // The default, SO_REUSEPORT, would let two servers share a port without a word.
    http_.set_socket_options([](auto socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    http_.set_pre_routing_handler([this](const auto& request, auto& response) {
      if (request.method == "POST" &&
          (request.path == openai_path || request.path == anthropic_path))
        return httplib::Server::HandlerResponse::Unhandled;
      answer_without_body(request, response);
      return httplib::Server::HandlerResponse::Handled;
    });
    add_route(openai_path, Api::OpenAi);
    add_route(anthropic_path, Api::Anthropic);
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
  static constexpr const char* openai_path = "/v1/chat/completions";
  static constexpr const char* anthropic_path = "/v1/messages";
  static constexpr std::size_t max_body_bytes = 1 << 20;

  void add_route(const char* path, Api api) {
    http_.Post(path, [this, api](const httplib::Request& request, httplib::Response& response,
                                 const httplib::ContentReader& content) {
      if (request.is_multipart_form_data())
        return fail(api, response, 400, "the body must be JSON");
      if (const auto body = read_body(api, content, response)) chat(api, *body, response);
    });
  }

  static void send(httplib::Response& response, const nlohmann::json& body) {
    response.status = 200;
    response.set_content(body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                         "application/json");
  }

  static void fail(Api api, httplib::Response& response, int status, const std::string& message) {
    response.status = status;
    response.set_content(api == Api::OpenAi
                             ? tokenstop::OpenAiWriter::error_body(status, message)
                             : tokenstop::AnthropicWriter::error_body(status, message),
                         "application/json");
  }

  /// Counts the bytes itself, as cpp-httplib 0.11 does not apply its limit to a chunked body.
  static std::optional<std::string> read_body(Api api, const httplib::ContentReader& content,
                                              httplib::Response& response) {
    std::string body;
    const auto append = [&](const char* data, std::size_t size) {
      return body.append(data, size).size() <= max_body_bytes;
    };
    if (content(append)) return body;
    if (body.size() > max_body_bytes) {
      fail(api, response, 413,
           fmt::format("the body is past the limit of {} bytes", max_body_bytes));
    } else {
      fail(api, response, 400, "the body could not be read");
    }
    return std::nullopt;
  }

  /// These are answered before routing, which would read a body of any size.
  void answer_without_body(const httplib::Request& request, httplib::Response& response) const {
    if (request.method == "GET" && request.path == "/health") {
      send(response, {{"rows", engine_.rows()}});
    } else if (request.method == "GET" && request.path == "/v1/models") {
      const nlohmann::json model = {
          {"id", reader_.model_name()}, {"object", "model"}, {"created", 0}, {"owned_by", ""}};
      send(response, {{"object", "list"}, {"data", nlohmann::json::array({model})}});
    } else {
      fail(Api::OpenAi, response, 404,
           fmt::format("no such route; chat is at POST {} and {}", openai_path, anthropic_path));
    }
  }

  void chat(Api api, const std::string& body, httplib::Response& response) {
    std::shared_ptr<Job> job;
    try {
      job = std::make_shared<Job>(reader_.read(api, body));
    } catch (const tokenstop::Error& error) {
      return fail(api, response, 400, error.what());
    } catch (const std::exception& error) {
      return fail(api, response, 500, error.what());
    }
    if (!engine_.submit(job)) return fail(api, response, 503, "the queue is full");

    // A plain response is sent this way too, as only a provider can see that its client has gone.
    response.set_chunked_content_provider(
        job->request.chat.response.stream ? "text/event-stream" : "application/json",
        [job](std::size_t /*offset*/, httplib::DataSink& sink) { return respond(*job, sink); },
        [job](bool /*success*/) { job->abandoned = true; });
  }

  static bool respond(Job& job, httplib::DataSink& sink) {
    while (const auto bytes = job.read(std::chrono::milliseconds(100))) {
      if (!sink.is_writable()) return false;
      if (!bytes->empty() && !sink.write(bytes->data(), bytes->size())) return false;
    }
    sink.done();
    return true;
  }

  Engine& engine_;
  RequestReader& reader_;
  httplib::Server http_;
};
