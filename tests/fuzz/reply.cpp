// The input is a body, then a zero byte, and then what the model writes.

#include <cstdlib>
#include <tokenstop/reply.hpp>

namespace {

using namespace tokenstop;

void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const auto base =
      Checkpoint<>::from_vocabulary({"<|im_end|>", "\n", "</think>"}, {0}, {0}, "").value();
  static const auto names = Markup::preset_names();
  const std::string text(bytes, bytes + size);
  const std::string body = text.substr(0, text.find('\0'));
  const auto model = base.with_family(ModelFamily::preset(names[size % names.size()]));
  for (const Api api : {Api::Chat, Api::Messages, Api::Responses, Api::Completions}) {
    const auto request = Request::read(model, body, api);
    if (!request) require(nlohmann::json::accept(ApiError::bad_request(request.error()).body(api)));
    if (!request) continue;
    auto reply = request->reply(request->prefill().value_or(""));
    if (!reply) continue;
    require(nlohmann::json::accept(reply->constraint().value_or("{}")));
    const auto pushed = reply->push(std::string_view(text).substr(body.size()), 0);
    std::string sent(pushed ? *pushed : "");
    sent += reply->finish(Reason::Stop).value();
    require(reply->finished() && !sent.empty() && detail::is_utf8(sent));
  }
  return 0;
}
