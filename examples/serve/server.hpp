#pragma once

#include <fmt/format.h>
#include <httplib.h>

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <regex>
#include <stdexcept>
#include <string>
#include <tokenstop/format.hpp>
#include <tokenstop/reply.hpp>
#include <utility>

#include "engine.hpp"
#include "reader.hpp"
#include "refusal.hpp"

/// The HTTP side. Each request has a thread of its own for as long as it lasts.
class Server {
 public:
  Server(Engine& engine, Reader& reader, std::size_t threads) : engine_(engine), reader_(reader) {
    http_.new_task_queue = [threads] { return new httplib::ThreadPool(threads); };
    http_.set_keep_alive_max_count(1);  // an idle client would hold a thread
    http_.set_tcp_nodelay(true);
    // The default, SO_REUSEPORT, would let two servers share a port without a word.
    http_.set_socket_options([](auto socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    // Routing would read the body of any request.
    http_.set_pre_routing_handler([this](const auto& request, auto& response) {
      if (is_local(request) && request.method == "POST" && routes_.count(request.path) != 0)
        return httplib::Server::HandlerResponse::Unhandled;
      answer_without_body(request, response);
      return httplib::Server::HandlerResponse::Handled;
    });
    for (const auto& route : routes_) {
      http_.Post(route.first, [this](const httplib::Request& request, httplib::Response& response,
                                     const httplib::ContentReader& content) {
        answer(request, response, content);
      });
    }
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
  using Api = tokenstop::Api;

  static constexpr const char* count_path = "/v1/messages/count_tokens";
  static constexpr std::size_t max_body_bytes = 1 << 20;

  /// Any web page can send to this port: from its own origin, or by a name that leads here.
  static bool is_local(const httplib::Request& request) {
    static const std::regex local(R"((https?://)?(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?)",
                                  std::regex::icase);
    return std::regex_match(request.get_header_value("Host"), local) &&
           std::regex_match(request.get_header_value("Origin", host), local);
  }

  static void log(const httplib::Request& request, int status, const std::string& outcome) {
    const std::string line =
        fmt::format("{} {} {} {}", request.method, request.path, status, outcome);
    fmt::print(stderr, "{}\n", tokenstop::Error(line));  // which escapes the client's text
  }

  static void send(const httplib::Request& request, httplib::Response& response,
                   const nlohmann::json& body) {
    response.status = 200;
    response.set_content(body.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
                         "application/json");
    log(request, response.status, "ok");
  }

  void fail(const httplib::Request& request, httplib::Response& response,
            const tokenstop::ApiError& error) const {
    const auto route = routes_.find(request.path);
    response.status = error.status;
    response.set_content(error.body(route == routes_.end() ? Api::Chat : route->second),
                         "application/json");
    log(request, error.status, error.message);
  }

  void answer_without_body(const httplib::Request& request, httplib::Response& response) const {
    if (!is_local(request)) {
      fail(request, response, {403, "the Host, and any Origin, must be localhost or 127.0.0.1"});
    } else if (request.method == "GET" && request.path == "/health") {
      send(request, response, {{"rows", engine_.rows()}});
    } else if (request.method == "GET" && request.path == "/v1/models") {
      const nlohmann::json model = {
          {"id", reader_.model_name()}, {"object", "model"}, {"created", 0}, {"owned_by", ""}};
      send(request, response, {{"object", "list"}, {"data", nlohmann::json::array({model})}});
    } else {
      std::string message = "no such route; those for POST are";
      for (const auto& route : routes_) message += ' ' + route.first;
      fail(request, response, {404, message});
    }
  }

  void answer(const httplib::Request& request, httplib::Response& response,
              const httplib::ContentReader& content) {
    try {
      const std::string body = read_body(request, content);
      if (request.path == count_path)
        send(request, response, {{"input_tokens", reader_.count_tokens(body)}});
      else
        generate(request, response, reader_.read(routes_.at(request.path), body));
    } catch (const Refusal& refusal) {
      fail(request, response, *refusal.error);
    } catch (const tokenstop::Error& error) {
      fail(request, response, tokenstop::ApiError::bad_request(error));
    } catch (const std::exception& error) {
      fail(request, response, {500, error.what()});
    }
  }

  static std::string read_body(const httplib::Request& request,
                               const httplib::ContentReader& content) {
    if (request.is_multipart_form_data()) throw Refusal({400, "the body must be JSON"});
    std::string body;
    const auto append = [&](const char* data, std::size_t size) {
      return body.append(data, size).size() <= max_body_bytes;
    };
    if (content(append)) return body;
    if (body.size() <= max_body_bytes) throw Refusal({400, "the body could not be read"});
    throw Refusal({413, fmt::format("the body is past the limit of {} bytes", max_body_bytes)});
  }

  void generate(const httplib::Request& request, httplib::Response& response,
                const std::shared_ptr<Job>& job) {
    if (!engine_.submit(job)) throw Refusal({503, "the queue is full"});
    if (job->response.stream) {
      const auto provide = [job, &request](std::size_t /*offset*/, httplib::DataSink& sink) {
        const bool is_whole = relay(request, *job, [&](const std::string& bytes) {
          return sink.write(bytes.data(), bytes.size());
        });
        if (is_whole) sink.done();
        return is_whole;
      };
      response.set_chunked_content_provider("text/event-stream", provide,
                                            [job](bool /*success*/) { job->is_abandoned = true; });
    } else {
      std::string body;
      const auto gather = [&](const std::string& bytes) { return !body.append(bytes).empty(); };
      response.status = relay(request, *job, gather) ? job->reply.status() : 499;
      response.set_content(body, "application/json");
    }
  }

  /// Gives `write` the job's bytes. Returns false if the client went before their end.
  template <class Write>
  static bool relay(const httplib::Request& request, Job& job, Write write) {
    const auto start = std::chrono::steady_clock::now();
    while (const auto bytes = job.outbox.read(std::chrono::milliseconds(100))) {
      if (bytes->empty() ? request.is_connection_closed() : !write(*bytes)) {
        job.is_abandoned = true;
        log(request, 499, "the client has gone");
        return false;
      }
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    const auto& usage = job.reply.usage;
    log(request, job.reply.status(),
        fmt::format("{} prompt tokens, {} cached, {:.2f} s", usage.prompt_tokens,
                    usage.cached_tokens, time.count()));
    return true;
  }

  const std::map<std::string, Api> routes_ = {{"/v1/chat/completions", Api::Chat},
                                              {"/v1/completions", Api::Completions},
                                              {"/v1/messages", Api::Messages},
                                              {count_path, Api::Messages},
                                              {"/v1/responses", Api::Responses}};
  Engine& engine_;
  Reader& reader_;
  httplib::Server http_;
};
