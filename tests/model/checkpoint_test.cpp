#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <tokenstop/checkpoint.hpp>
#include <tokenstop/tokenstop.hpp>

#include "../support/catch.hpp"
#include "../support/encodings.hpp"
#include "../support/folder.hpp"

using namespace tokenstop;

namespace {

constexpr const char* sentence_piece = R"({"type": "Sequence", "decoders": [
    {"type": "Replace", "pattern": {"String": "\u2581"}, "content": " "}, {"type": "ByteFallback"},
    {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0}]})";

Expected<Checkpoint<>> load_tokenizer(const std::string& decoder, const std::string& vocabulary,
                                      const std::string& added = "[]") {
  const Folder folder;
  folder.write("tokenizer.json",
               fmt::format(R"({{"added_tokens": {}, "decoder": {}, "model": {{"vocab": {}}}}})",
                           added, decoder, vocabulary));
  return folder.load();
}

/// The ids are the tokens' places in the list.
Checkpoint<> with_added_tokens(const std::vector<std::string>& tokens) {
  nlohmann::json config;
  for (std::size_t id = 0; id < tokens.size(); ++id)
    config["added_tokens_decoder"][std::to_string(id)]["content"] = tokens[id];
  return Checkpoint<>::from_configs(nullptr, nullptr, config).value();
}

/// Each file is needed: the EOS id is in config.json, and the eos_token's in tokenizer.json.
const std::map<std::string, std::string> chat_model = {
    {"generation_config.json", R"({"stop_strings": ["<end>", ""],
                                   "max_new_tokens": 9})"},
    {"config.json", R"({"eos_token_id": 0,
                        "vocab_size": 8})"},
    {"tokenizer_config.json", R"({"eos_token": "</s>",
        "added_tokens_decoder": {"5": {"content": "<pad>", "special": true}}})"},
    {"tokenizer.json", fmt::format(R"({{"decoder": {}, "added_tokens": [
        {{"id": 1, "content": "</s>", "special": true}}, {{"id": 3, "content": "<think>"}},
        {{"id": 4, "content": "</think>", "special": false}}],
        "model": {{"vocab": {{"<0x0A>": 0, "</s>": 1, "\u2581Hi": 2}}, "merges": [["a", "b"]]}}}})",
                                   sentence_piece)}};

void write_chat_model(const Folder& folder) {
  for (const auto& [name, text] : chat_model) folder.write(name, text);
}

void check_is_chat_model(const Checkpoint<>& checkpoint) {
  const Rules rules = checkpoint.rules();
  CHECK(rules.eos == Ids{0, 1});
  CHECK(list_of(rules.hidden) == Ids{1, 5});
  CHECK(list_of(rules.stop_strings) == std::vector<std::string_view>{"<end>"});
  CHECK(rules.max_tokens == 9U);
  CHECK(checkpoint.family().name() == "qwen3");
  CHECK(rules.closing_tokens == Ids{4});
  CHECK(checkpoint.vocabulary_size() == 6);
  CHECK(checkpoint.piece(2) == " Hi");
  CHECK(checkpoint.piece(5) == "<pad>");
}

}  // namespace

TEST_CASE("a token's piece in the middle of a text, and at its start") {
  struct Case {
    std::string decoder, token, piece, first_piece;
  };
  const std::string byte_level = R"({"type": "ByteLevel"})";
  const std::string metaspace = R"({"type": "Metaspace", "replacement": "\u2581")";
  const std::string word_piece = R"({"type": "WordPiece", "prefix": "##", "cleanup": )";
  const std::vector<Case> cases = {
      {byte_level, R"(\u0120a\u010a)", " a\n", " a\n"},
      {byte_level, R"(\u00e2\u0124)", "\xE2\x82", "\xE2\x82"},
      {byte_level, R"(\u0100\u0121\u0143\u00ff)", {"\0\x7F\xAD\xFF", 4}, {"\0\x7F\xAD\xFF", 4}},
      {byte_level, R"(\u0120 a)", "\xC4\xA0 a", "\xC4\xA0 a"},
      {byte_level, R"(\u0120\u20ac)", "\xC4\xA0\xE2\x82\xAC", "\xC4\xA0\xE2\x82\xAC"},
      {sentence_piece, R"(\u2581\u2581a\u2581b)", "  a b", " a b"},
      {sentence_piece, "<0xE2>", "\xE2", "\xE2"},
      {sentence_piece, "<0x20>", " ", ""},
      {sentence_piece, "<0x2G>", "<0x2G>", "<0x2G>"},
      {metaspace + "}", R"(\u2581a)", " a", "a"},
      {metaspace + R"(, "prepend_scheme": "never"})", R"(\u2581a)", " a", " a"},
      {metaspace + R"(, "add_prefix_space": false})", R"(\u2581a)", " a", " a"},
      {word_piece + "true}", "a", " a", "a"},
      {word_piece + "true}", "##a", "a", "##a"},
      {word_piece + "true}", ".", ".", "."},
      {word_piece + "false}", ".", " .", "."},
      {R"({"type": "Strip", "content": "_", "start": 1, "stop": 2})", "__a___", "_a_", "_a_"},
      {"null", "a", " a", "a"},
  };
  for (const auto& [decoder, token, piece, first_piece] : cases) {
    for (const auto& vocabulary :
         {R"({")" + token + R"(": 0})", R"([[")" + token + R"(", -1.5]])"}) {
      INFO(decoder << vocabulary);
      const Checkpoint checkpoint = load_tokenizer(decoder, vocabulary).value();
      CHECK(checkpoint.piece(0) == piece);
      CHECK(checkpoint.first_piece(0) == first_piece);
    }
  }
}

TEST_CASE("added tokens are verbatim, but for runs of the space mark") {
  const std::string added =
      R"([{"id": 0, "content": "<a\u2581b>"}, {"id": 1, "content": "\u2581\u2581"},
                                {"id": 2, "content": "\u00e9"}])";
  const Checkpoint spaced = load_tokenizer(sentence_piece, R"({"x": 0})", added).value();
  CHECK(spaced.piece(0) ==
        "<a\xE2\x96\x81"
        "b>");
  CHECK(spaced.piece(1) == "  ");
  CHECK(load_tokenizer(R"({"type": "ByteLevel"})", "{}", added).value().piece(2) == "\xC3\xA9");
}

TEST_CASE("an id that the tokenizer lacks has an empty piece") {
  const Checkpoint checkpoint = load_tokenizer("null", R"({"a": 1})").value();
  CHECK(checkpoint.has_pieces());
  for (const int id : {-1, 0, 2, INT32_MAX}) {
    CHECK(checkpoint.piece(id).empty());
    CHECK(checkpoint.first_piece(id).empty());
  }
}

TEST_CASE("a decoder that no table can express is refused by name") {
  const auto after_fuse = [](const std::string& step) {
    return R"({"type": "Sequence", "decoders": [{"type": "Fuse"}, )" + step + "]}";
  };
  const std::map<std::string, std::string> causes = {
      {R"({"type": "CTC"})", R"(decoder.type in tokenizer.json is "CTC")"},
      {R"({"type": "BPEDecoder", "suffix": "</w>"})", "BPEDecoder"},
      {R"({"type": "Sequence"})", "decoder.decoders in tokenizer.json is missing"},
      {R"({"type": "Metaspace"})", "decoder.replacement"},
      {R"({"type": "Replace", "pattern": {"Regex": "a+"}, "content": ""})", "no plain string"},
      {R"({"type": "Replace", "pattern": {"String": "a"}, "content": "aa"})", "decoder.content"},
      {R"({"type": "Strip", "content": " ", "start": -1})", "decoder.start"},
      {after_fuse(R"({"type": "Replace", "pattern": {"String": "ab"}})"), "span tokens"},
      {after_fuse(R"({"type": "Strip", "content": " ", "stop": 1})"), "Strip"},
      {after_fuse(R"({"type": "WordPiece"})"), "decoder.decoders[1].type"},
  };
  for (const auto& [decoder, cause] : causes)
    CHECK_THAT(error_of(load_tokenizer(decoder, R"({"a": 0})")), mentions(cause));
}

TEST_CASE("a decoder's steps and patterns are limited, however they are nested") {
  const auto load = [](const std::string& decoder) {
    return error_of(load_tokenizer(decoder, R"({"a": 0})"));
  };
  const auto sequence = [](std::size_t count, const std::string& step) {
    return fmt::format(R"({{"type": "Sequence", "decoders": [{}]}})",
                       fmt::join(std::vector(count, step), ","));
  };
  const std::string step = R"({"type": "ByteLevel"})";
  CHECK_THAT(load(sequence(15, step)), mentions("no error"));
  for (const std::string& decoder : {sequence(16, step), sequence(4, sequence(4, step))})
    CHECK_THAT(load(decoder), mentions("decoder.decoders[") && mentions("limit of 16 steps"));
  CHECK_THAT(load(sequence(2000, R"({"type": "WordPiece"})")),
             mentions("decoder.decoders[1] in") && mentions("limit of one WordPiece step"));

  for (const std::string shape :
       {R"({"type": "Replace", "pattern": {"String": "@"}})",
        R"({"type": "Metaspace", "replacement": "@"})", R"({"type": "Strip", "content": "@"})",
        R"({"type": "WordPiece", "prefix": "@"})"}) {
    const auto with_pattern = [&](std::size_t bytes) {
      return std::string(shape).replace(shape.find('@'), 1, bytes, 'x');
    };
    CHECK_THAT(load(with_pattern(64)), mentions("no error"));
    CHECK_THAT(load(with_pattern(65)), mentions("limit of 64 bytes"));
  }
}

TEST_CASE("a bad value in a checkpoint is named with its file and key") {
  const auto [file, text, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"tokenizer.json", "{}", "model.vocab in tokenizer.json is missing"},
      {"tokenizer.json", "[]", "tokenizer.json is [], but must be an object"},
      {"tokenizer.json", R"({"model": {"vocab": {"a": -1}}})", R"(tokenizer.json: the token "a")"},
      {"tokenizer.json", R"({"model": {"vocab": {"a": 4194304}}})", "from 0 to 4194303"},
      {"tokenizer.json", R"({"model": {"vocab": [3]}})", "model.vocab in tokenizer.json"},
      {"tokenizer.json", R"({"added_tokens": [{"content": "a"}]})", "added_tokens[0] in"},
      {"tokenizer.json", R"({"added_tokens": [{"id": 1}]})", "added_tokens[0].content in"},
      {"tokenizer_config.json", R"({"added_tokens_decoder": {"2147483648": {"content": "a"}}})",
       "added_tokens_decoder.2147483648 in tokenizer_config.json"},
      {"generation_config.json", R"({"stop_strings": ["a", 1]})",
       "stop_strings[1] in generation_config.json is 1"},
      {"generation_config.json", R"({"max_new_tokens": 1.5})",
       "max_new_tokens in generation_config.json is 1.5"},
      {"README.md", "", "there is no config.json"},
  }));
  const Folder folder;
  folder.write(file, text);
  CHECK_THAT(error_of(folder.load()), mentions(cause));
}

TEST_CASE("a checkpoint's rules and pieces run a row") {
  const Folder folder;
  write_chat_model(folder);
  const Checkpoint checkpoint = folder.load().value();
  check_is_chat_model(checkpoint);
  CHECK(Checkpoint(checkpoint).piece(2).data() == checkpoint.piece(2).data());

  Stream stream(checkpoint.rules());
  Result result;
  for (const int id : {3, 2, 4, 5, 2, 1}) result.append(stream.push(id, checkpoint.piece(id)));
  CHECK(result.text == "<think> Hi</think> Hi");
  CHECK(result.reasoning_tokens == 2);
  CHECK(result.reason == Reason::Eos);

  std::filesystem::remove(folder.path / "tokenizer.json");
  const Checkpoint bare = folder.load().value();
  CHECK_FALSE(bare.has_pieces());
  CHECK_THROWS_WITH(bare.piece(5), mentions("no tokenizer.json"));
  CHECK(bare.rules().eos == Ids{0});
}

TEST_CASE("each file of a checkpoint is read however it was saved") {
  const Folder folder;
  for (const auto& [name, text] : chat_model) {
    write_chat_model(folder);
    std::string crlf = text;
    detail::replace_all(crlf, "\n", "\r\n");
    for (const std::string& bytes :
         {R"({"top_p": NaN, )" + text.substr(1), "\xEF\xBB\xBF" + text, "\r\n" + crlf + "\r\n"}) {
      folder.write(name, bytes);
      check_is_chat_model(folder.load().value());
    }
  }
}

TEST_CASE("a file that is cut short anywhere, or is a Git LFS pointer, is called so") {
  const Folder folder;
  for (const auto& [name, text] : chat_model) {
    write_chat_model(folder);
    folder.write(name, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
    CHECK_THAT(error_of(folder.load()), mentions(name + " is unreadable: it is a Git LFS pointer"));
    folder.write(name, "");
    CHECK_THAT(error_of(folder.load()), mentions(name + " is unreadable: it is empty"));
    for (std::size_t size = 1; size < text.size(); ++size) {
      folder.write(name, text.substr(0, size));
      CHECK_THAT(error_of(folder.load()), mentions(name + " is unreadable: it is cut short"));
    }
    folder.write(name, "{,}");
    CHECK_THAT(error_of(folder.load()), mentions(name + " is unreadable: parse error"));
  }
}

TEST_CASE("with no template, the named tokens show the family") {
  struct Case {
    std::vector<std::string> tokens;
    std::string preset;
    Ids closing_tokens;
  };
  const std::vector<Case> cases = {
      {{"<s>"}, "", {}},
      {{"<think>", "</think>"}, "qwen3", {1}},
      {{"<tool_call>"}, "qwen3", {}},
      {{"</think>", "<think>", "<|tool_calls_section_begin|>"}, "kimi", {0}},
      {{"<|python_tag|>"}, "llama3", {}},
      {{"<|python_tag|>", "</think>"}, "qwen3", {1}},
      {{"<|channel|>", "<|message|>", "<|end|>"}, "harmony", {2}},
      {{"<|assistant|>", "<|end|>"}, "", {}},  // Phi's, whose answer harmony would hide
  };
  for (const auto& [tokens, preset, closing_tokens] : cases) {
    const Checkpoint checkpoint = with_added_tokens(tokens);
    CHECK(checkpoint.family().name() == preset);
    CHECK(checkpoint.rules().markup.has_value() == !preset.empty());
    CHECK(checkpoint.rules().closing_tokens == closing_tokens);
  }
  const nlohmann::json names = {{"soc_token", "<|channel>"}, {"template", "<think>"}};
  CHECK(Checkpoint<>::from_configs(nullptr, nullptr, names).value().family().name() == "gemma4");
}

TEST_CASE("the caller may overrule the markup, and gets its closing token") {
  const Checkpoint checkpoint = with_added_tokens({"<think>", "</think>", "[/THINK]"});
  CHECK(checkpoint.with_family(ModelFamily::preset("mistral")).rules().closing_tokens == Ids{2});
  CHECK(checkpoint.with_family(ModelFamily::preset("cohere")).rules().closing_tokens.empty());
  CHECK_FALSE(checkpoint.with_family({}).rules().markup);
  const Checkpoint ordinary = load_tokenizer(sentence_piece, R"({"</think>": 7})").value();
  CHECK(ordinary.with_family(ModelFamily::preset("qwen3")).rules().closing_tokens == Ids{7});
}

TEST_CASE("a token is hidden only if it is control, whichever type a vocabulary gives a marker") {
  const std::vector<std::string> pieces = {"<s>",      "<|x|>",      "<user>",          "<schema>",
                                           "</tools>", "<|channel>", "<|tool_response>"};
  const auto model =
      Checkpoint<>::from_vocabulary(pieces, {0, 1, 2, 3, 4}, {}, "<|channel>").value();
  CHECK(list_of(model.rules().hidden) == Ids{0, 1, 2, 5});
  CHECK(model.rules().eos == Ids{6});
}

TEST_CASE("a checkpoint's own rules read every call, and take a mention for text") {
  auto rules = Checkpoint<>::from_vocabulary({}, {}, {}, "<tool_call>").value().rules();
  rules.stop_strings = {"."};
  CHECK(Stream(rules).push(1, "Use <tool_call> tags. No").text == "Use <tool_call> tags");
  for (const char* call : {"<tool_call>{\"name\": \"a.b", "<tool_call>a.b\n<arg_key>"})
    CHECK(Stream(rules).push(1, call).has_tool_call);
}
