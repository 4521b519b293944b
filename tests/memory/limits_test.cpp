#include <sys/resource.h>

#include <replay/replay.hpp>
#include <sstream>
#include <tokenstop/json.hpp>
#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"
#include "../support/folder.hpp"
#include "counting_allocator.hpp"

using namespace tokenstop;

namespace {

constexpr std::size_t mebibyte = 1U << 20U;

struct UnderTwoGibibytes {
  UnderTwoGibibytes() {
    const rlimit cap{2048 * mebibyte, 2048 * mebibyte};
    REQUIRE(setrlimit(RLIMIT_AS, &cap) == 0);
  }
};

/// The same value without end.
template <class T>
struct Endless {
  Endless begin() const { return *this; }
  Endless end() const { return *this; }
  const T& operator*() const { return value; }
  void operator++() const {}
  bool operator!=(const Endless& /*other*/) const { return true; }
  T value;
};

/// One line of 256 MiB, and then a good one.
class HugeLine : public std::streambuf {
  int_type underflow() override {
    if (++blocks_ > 257) return traits_type::eof();
    if (blocks_ == 257) block_ = "\n{\"tokens\": [4]}";
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    return block_[0];
  }
  std::string block_ = std::string(mebibyte, '1');
  int blocks_ = 0;
};

std::string repeated(const std::string& head, const std::string& item, const std::string& tail,
                     std::size_t bytes = 64 * mebibyte) {
  std::string text = head;
  text.reserve(bytes);
  while (text.size() + item.size() + tail.size() <= bytes) text += item;
  return text += tail;
}

template <class Work>
void check_outcome(std::size_t most_mebibytes, const std::string& message, Work work) {
  CHECK(peak_bytes_in([&] { CHECK_THAT(error_of(work()), mentions(message)); }) <=
        most_mebibytes * mebibyte);
}

}  // namespace

TEST_CASE_METHOD(UnderTwoGibibytes, "stops past a limit are refused before tables are built") {
  check_outcome(2, "limit of 65536 stops",
                [] { return StopSet<char>::try_build(Endless<std::string>{"a"}); });
  check_outcome(8, "limit of 1048576 symbols",
                [] { return StopSet<int>::try_build(std::vector{Endless<int>{1}}); });
  const std::vector<std::string> huge = {std::string(200 * mebibyte, 'a')};
  check_outcome(1, "limit of 1048576 symbols", [&] { return StopSet<char>::try_build(huge); });
}

TEST_CASE_METHOD(UnderTwoGibibytes, "the largest sets are built in bounded memory") {
  std::vector<std::string> strings(65536);
  std::vector<std::vector<std::int64_t>> sequences(65536);
  std::uint64_t noise = 1;
  for (std::size_t count = 0; count < 1048576; ++count) {
    noise = noise * 6364136223846793005U + 1;
    strings[count / 16] += static_cast<char>(noise >> 56U);
    sequences[count / 16].push_back(static_cast<std::int64_t>(noise));
  }
  check_outcome(64, "no error", [&] { return StopSet<char>::try_build(strings); });
  check_outcome(96, "no error", [&] { return StopSet<std::int64_t>::try_build(sequences); });
}

TEST_CASE_METHOD(UnderTwoGibibytes, "a hostile request costs little more than a copy of its text") {
  const auto check_request = [](std::size_t most_mebibytes, const std::string& message,
                                const std::string& body) {
    check_outcome(most_mebibytes, message,
                  [&] { return rules_from_request(body, {}, Limits::most()); });
  };
  check_request(1, "limit of 67108864 bytes", std::string(64 * mebibyte + 1, ' '));
  check_request(65, "limit of 256 levels", repeated("", "[", ""));
  check_request(96, "limit of 65536 stops", repeated(R"({"stop": [)", R"("a",)", R"("a"]})"));
  check_request(1, "limit of 4096",
                R"({"repetition_detection": {"max_pattern_size": 1e15, "min_count": 2}})");
  check_request(640, "syntax error", repeated("{", "\n", "x"));
  check_request(320, "no error", repeated(R"({"messages": [)", "{},", "{}]}"));
}

TEST_CASE_METHOD(UnderTwoGibibytes, "junk in a checkpoint is refused in bounded memory") {
  const auto check_file = [](const char* name, std::size_t most_mebibytes,
                             const std::string& message, const std::string& text) {
    INFO(name << ": " << text.substr(0, 40));
    const Folder folder;
    folder.write(name, text);
    check_outcome(most_mebibytes, message, [&] { return folder.load(); });
  };
  const auto junk = [](const std::string& head, const std::string& item, const std::string& tail) {
    return repeated(head + '[', item + ',', item + ']' + tail, 8 * mebibyte);
  };
  const std::string past = "limit of 1048576 values";
  for (const char* name : {"config.json", "generation_config.json", "tokenizer_config.json"})
    check_file(name, 64, past, junk(R"({"any": )", "0", "}"));
  const char* const tokenizer = "tokenizer.json";
  check_file(tokenizer, 64, past, junk(R"({"added_tokens": )", "0", "}"));
  check_file(tokenizer, 128, past, junk(R"({"decoder": {"decoders": )", "{}", "}}"));
  check_file(tokenizer, 160, past, junk(R"({"model": {"vocab": )", R"([""])", "}}"));
  check_file(tokenizer, 20, "must have an id", junk(R"({"model": {"vocab": {"a": )", "0", "}}}"));
  check_file(tokenizer, 56, "limit of 4194304 tokens",
             repeated(R"({"model": {"vocab": {)", R"("a":0,)", R"("a":0}}})", 25 * mebibyte));
  // Below the limit, the list is built once, and not copied.
  check_file(tokenizer, 64, "added_tokens[0].content",
             repeated(R"({"added_tokens": [)", "0,", "0]}", 2'000'000));
}

TEST_CASE_METHOD(UnderTwoGibibytes, "a checkpoint larger than Gemma's is within the limits") {
  std::string added;
  std::string vocabulary;
  for (int id = 0; id < 400'000; ++id) {
    vocabulary += R"([")" + std::to_string(id) + R"(", -1.5],)";
    if (id >= 140'000) continue;
    added += R"({"id": )" + std::to_string(id) + R"(, "content": "a", "single_word": false, )" +
             R"("lstrip": false, "rstrip": false, "normalized": false, "special": true},)";
  }
  const Folder folder;
  folder.write("tokenizer.json", R"({"added_tokens": [)" + added +
                                     R"(null], "model": {"vocab": [)" + vocabulary +
                                     R"(["z", 0]]}})");
  const Checkpoint checkpoint = folder.load().value();
  CHECK(checkpoint.piece(139'999) == "a");
  CHECK(checkpoint.piece(400'000) == " z");
}

TEST_CASE_METHOD(UnderTwoGibibytes,
                 "a replay line past the limit is refused, and the next one runs") {
  HugeLine buffer;
  std::istream input(&buffer);
  std::ostringstream output;
  CHECK(peak_bytes_in([&] { CHECK_FALSE(replay::run(input, output, output)); }) <= 200 * mebibyte);
  CHECK_THAT(output.str(), mentions("line 1: JSON: past the limit of 67108864 bytes") &&
                               mentions(R"("tokens":[4])"));
}

TEST_CASE("a huge piece that only looks like markers costs little more than its size") {
  Rules rules;
  rules.markup = Markup::preset("qwen3");
  const std::string piece(4 * mebibyte, '<');
  CHECK(peak_bytes_in([&] { Stream(rules).push(1, piece); }) < 2 * piece.size());
}
