// tokenstop._core. src/tokenstop/_core.pyi has its types and its documentation.

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tokenstop/base/detail/scope_exit.hpp>
#include <tokenstop/reply.hpp>
#include <tokenstop/reply/detail/binding.hpp>
#include <utility>
#include <vector>

namespace {

namespace nb = nanobind;
using namespace nb::literals;
using namespace tokenstop;
using Ids = std::vector<std::int32_t>;

template <class Action>
auto without_gil(Action action) {
  const nb::gil_scoped_release released;
  return action();
}

nb::object loads(const std::string& json) {
  return nb::module_::import_("json").attr("loads")(json);
}

/// A str or a bytes as it is, for as long as that lives.
std::optional<std::string_view> text_of(nb::handle value) {
  if (nb::isinstance<nb::bytes>(value))
    return std::string_view(nb::borrow<nb::bytes>(value).c_str(), nb::len(value));
  if (!nb::isinstance<nb::str>(value)) return std::nullopt;
  Py_ssize_t size = 0;
  const char* const data = PyUnicode_AsUTF8AndSize(value.ptr(), &size);
  if (!data) throw nb::python_error();
  return std::string_view(data, static_cast<std::size_t>(size));
}

std::string dumps(nb::handle value) {
  if (const auto text = text_of(value)) return std::string(*text);
  try {
    return nb::cast<std::string>(nb::module_::import_("json").attr("dumps")(value));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError) && !error.matches(PyExc_RecursionError)) throw;
    throw Error(std::string("that is no JSON: ") + nb::str(error.value()).c_str());
  }
}

std::int32_t id_of(nb::handle value) {
  std::int32_t id = 0;
  if (PyIndex_Check(value.ptr()) && !nb::isinstance<nb::bool_>(value) && nb::try_cast(value, id))
    return id;
  throw Error(detail::escape(detail::cut_short(nb::repr(value).c_str(), 40)) + " is no token id");
}

/// One id, or any list, array or tensor of them.
Ids ids_of(nb::handle given) {
  const nb::object value =
      nb::hasattr(given, "tolist") ? given.attr("tolist")() : nb::borrow(given);
  if (!nb::isinstance<nb::iterable>(value)) return {id_of(value)};
  Ids ids;
  for (const nb::handle item : value) ids.push_back(id_of(item));
  return ids;
}

std::string prompt_of(const Checkpoint<>& model, nb::handle prompt) {
  if (const auto text = text_of(prompt)) return std::string(*text);
  std::string text;
  for (const std::int32_t id : ids_of(prompt)) {
    if (!model.has_id(id))
      throw Error("the prompt's id " + std::to_string(id) + " is not in the model's vocabulary");
    text += model.piece(id);
  }
  return text;
}

struct PyRequest {
  Checkpoint<> model;
  Request own;
};

/// A whole reply, or one of its choices.
class PyReply {
 public:
  explicit PyReply(Reply reply) : shared_(std::make_shared<Shared>(Shared{std::move(reply)})) {}

  Reply& reply() const {
    if (shared_->is_busy) throw Error("the reply is in use by another thread");
    return shared_->reply;
  }

  Reply::Choice choice;

  std::vector<PyReply> choices() const {
    std::vector<PyReply> all(reply().choices(), *this);
    for (std::size_t index = 0; index < all.size(); ++index) all[index].choice = index;
    return all;
  }

  nb::bytes push(nb::handle output, std::optional<float> logprob, nb::handle top) const {
    if (logprob) {
      std::vector<Candidate> others;
      for (const nb::handle pair : top.is_none() ? nb::list() : nb::list(top.attr("items")()))
        others.push_back({id_of(pair[0]), nb::cast<float>(pair[1])});
      const Candidate sampled = {id_of(output), *logprob};
      return to_bytes(reply().push(sampled, others, choice));
    }
    if (nb::isinstance<nb::int_>(output)) {
      const std::int32_t id = id_of(output);
      return to_bytes(reply().push(id, choice));
    }
    const auto text = text_of(output);
    return text ? push_many(*text) : push_many(ids_of(output));
  }

  /// It is made once, as a sampler may ask at every token.
  nb::object constraint(GrammarStart start) const {
    const Reply& own = reply();
    nb::object& known = shared_->constraints[static_cast<std::size_t>(start)];
    if (known.is_valid()) return known;
    const std::optional<std::string> tag = own.constraint(start);
    return known = tag ? loads(*tag) : nb::none();
  }

  static nb::bytes to_bytes(const Expected<std::string_view>& bytes) {
    return nb::bytes(bytes.value().data(), bytes.value().size());
  }

 private:
  struct Shared {
    Reply reply;
    bool is_busy = false;  // the GIL guards it
    nb::object constraints[2] = {};
  };

  /// Taking the GIL back can cost milliseconds, so a token or two keep it.
  template <class Output>
  nb::bytes push_many(const Output& output) const {
    Reply& own = reply();
    const auto push = [&] { return own.push(output, choice); };
    if (output.size() < 256) return to_bytes(push());
    shared_->is_busy = true;
    const detail::ScopeExit done([&] { shared_->is_busy = false; });
    return to_bytes(without_gil(push));
  }

  std::shared_ptr<Shared> shared_;
};

Ids listed(Span<const std::int32_t> ids) { return {ids.begin(), ids.end()}; }

void define_model(nb::module_& module) {
  nb::class_<Checkpoint<>>(module, "Model")
      .def_prop_ro("family", [](const Checkpoint<>& model) { return model.family().name(); })
      .def_prop_ro("eos", [](const Checkpoint<>& model) { return model.rules().eos; })
      .def_prop_ro("warnings", &Checkpoint<>::warnings)
      .def(
          "parse",
          [](const Checkpoint<>& model, nb::handle output, nb::handle prompt, nb::handle tools) {
            const auto parse = [&, start = prompt_of(model, prompt),
                                offered = dumps(tools)](const auto& given) {
              return loads(
                  without_gil([&] { return detail::parse_to_json(model, given, start, offered); }));
            };
            const auto text = text_of(output);
            return text ? parse(*text) : parse(ids_of(output));
          },
          "output"_a.none(), "prompt"_a, "tools"_a.none() = nb::none())
      .def(
          "request",
          [](const Checkpoint<>& model, nb::handle body, std::string_view api) {
            const std::string text = dumps(body);
            return without_gil([&] {
              return PyRequest{model, Request::read(model, text, detail::api_named(api)).value()};
            });
          },
          "body"_a.none(), "api"_a = "chat");

  module.def(
      "load",
      [](const std::filesystem::path& folder, nb::handle family) {
        const std::optional<std::string> named =
            family.is_none() ? std::nullopt : std::optional(dumps(family));
        return without_gil([&] {
          const Checkpoint<> model = Checkpoint<>::load(folder).value();
          return named ? detail::with_family(model, *named) : model;
        });
      },
      "folder"_a, "family"_a.none());
  module.def("families", [] {
    nb::dict all;
    for (const std::string_view name : Markup::preset_names())
      all[nb::cast(name)] = loads(ModelFamily::preset(name).to_json().dump());
    return all;
  });
}

void define_request(nb::module_& module) {
  nb::class_<PyRequest> request(module, "Request");
  using Self = const PyRequest&;
  for (const auto& [name, part] : {std::pair{"messages", &Request::messages},
                                   {"tools", &Request::tools},
                                   {"template_options", &Request::template_options},
                                   {"prompts", &Request::prompts}}) {
    request.def_prop_ro(name,
                        [part = part](Self self) { return loads((self.own.*part)().dump()); });
  }
  request.def_prop_ro("prefill", [](Self self) { return self.own.prefill(); });
  request.def_prop_ro("stream", [](Self self) { return self.own.response.stream; });
  request.def_prop_rw(
      "max_tokens", [](Self self) { return self.own.rules.max_tokens; },
      [](PyRequest& self, std::optional<std::size_t> cap) { self.own.rules.max_tokens = cap; });
  request.def_prop_ro("top_logprobs", [](Self self) {
    return self.own.response.logprobs ? std::optional(self.own.response.top_logprobs)
                                      : std::nullopt;
  });
  request.def(
      "reply",
      [](const PyRequest& self, nb::handle prompt, std::size_t prompt_tokens,
         const std::string& id) {
        const std::string text = prompt_of(self.model, prompt);
        Request own = self.own;
        own.response.id = id;
        own.response.prompt_tokens =
            prompt_tokens != 0 || text_of(prompt) ? prompt_tokens : nb::len(prompt);
        return PyReply(without_gil([&] { return own.reply(text).value(); }));
      },
      "prompt"_a, nb::kw_only(), "prompt_tokens"_a = 0, "id"_a = "");
  module.def(
      "error_body",
      [](const std::string& message, std::string_view api, int status, const std::string& code) {
        return PyReply::to_bytes(std::string_view(detail::error_body(api, status, message, code)));
      },
      "message"_a, "api"_a = "chat", "status"_a = 400, "code"_a = "");
}

void define_reply(nb::module_& module) {
  nb::class_<Usage>(module, "Usage")
      .def_rw("prompt_tokens", &Usage::prompt_tokens)
      .def_rw("cached_tokens", &Usage::cached_tokens)
      .def_rw("completion_tokens", &Usage::completion_tokens)
      .def_rw("reasoning_tokens", &Usage::reasoning_tokens);

  using Self = const PyReply&;
  nb::class_<PyReply>(module, "Reply")
      .def("push", &PyReply::push, "output"_a.none(), "logprob"_a = nb::none(),
           "top_logprobs"_a.none() = nb::none())
      .def(
          "finish",
          [](Self self, std::string_view reason) {
            return PyReply::to_bytes(
                self.reply().finish(detail::reason_named(reason), self.choice));
          },
          "reason"_a)
      .def(
          "fail",
          [](Self self, const std::string& message, int status) {
            return PyReply::to_bytes(self.reply().fail({status, message}));
          },
          "message"_a, "status"_a = 500)
      .def_prop_ro("finished",
                   [](Self self) {
                     return self.choice ? self.reply().finished(*self.choice)
                                        : self.reply().finished();
                   })
      .def_prop_ro("status", [](Self self) { return self.reply().status(); })
      .def_prop_ro("usage", [](Self self) -> Usage& { return self.reply().usage; })
      .def_prop_ro("choices", &PyReply::choices)
      .def_prop_ro("forced", [](Self self) { return listed(self.reply().forced(self.choice)); })
      .def_prop_ro("masked", [](Self self) { return listed(self.reply().masked(self.choice)); })
      .def_prop_ro("constraint", [](Self self) { return self.constraint(GrammarStart::Turn); })
      .def_prop_ro("constraint_after_thinking",
                   [](Self self) { return self.constraint(GrammarStart::AfterThinking); })
      .def_prop_ro("message",
                   [](Self self) { return loads(self.reply().message_json(self.choice)); });
}

}  // namespace

NB_MODULE(_core, module) {
  define_model(module);
  define_request(module);
  define_reply(module);
}
