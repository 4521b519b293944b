#include <tokenstop/openai.hpp>  // and no other, as in the README

int main() {
  const auto request =
      tokenstop::ChatRequest<>::try_build({}, tokenstop::ModelFamily(), {}, "").value();
  tokenstop::Stream stream(request.rules);
  tokenstop::OpenAiWriter writer(request);
  return writer.write(stream.finish(tokenstop::Reason::Stop)).empty() ? 1 : 0;
}
