#include <filesystem>
#include <tokenstop/json.hpp>

#include "../support/catch.hpp"
#include "../support/folder.hpp"

using namespace tokenstop;
namespace fs = std::filesystem;

namespace {

Expected<Ids> eos_of(const Expected<Checkpoint<>>& model) {
  if (!model) return model.error();
  return model.value().rules().eos;
}

Expected<Ids> configured_eos(const nlohmann::json& generation, const nlohmann::json& config) {
  return eos_of(Checkpoint<>::from_configs(generation, config, nullptr));
}

}  // namespace

TEST_CASE("EOS ids come from the first place that has them") {
  nlohmann::json generation = {{"eos_token_id", {1, 9}}};
  nlohmann::json config = {{"eos_token_id", 2},
                           {"text_config", {{"eos_token_id", 3}}},
                           {"decoder", {{"eos_token_id", 4}}},
                           {"generator", {{"eos_token_id", 5}}}};
  CHECK(configured_eos(generation, config).value() == Ids{1, 9});
  generation["eos_token_id"] = nullptr;
  CHECK(configured_eos(generation, config).value() == Ids{2});
  config["eos_token_id"] = nlohmann::json::array();
  CHECK(configured_eos(nullptr, config).value() == Ids{3});
  config["text_config"].clear();
  CHECK(configured_eos(nullptr, config).value() == Ids{4});
  config["decoder"] = "gpt2";
  CHECK(configured_eos(nullptr, config).value() == Ids{5});
  config.erase("generator");
  CHECK(configured_eos(generation, config).value().empty());
}

TEST_CASE("a bad EOS id is named, and is not passed over") {
  const nlohmann::json good = {{"eos_token_id", 2}};
  CHECK_THAT(error_of(configured_eos({{"eos_token_id", "</s>"}}, good)),
             mentions(R"(generation_config.json is "</s>")"));
  CHECK_THAT(error_of(configured_eos(nullptr, {{"text_config", {{"eos_token_id", {1, -1}}}}})),
             mentions("text_config"));
  CHECK_THAT(error_of(configured_eos(7, good)), mentions("must be an object"));
}

TEST_CASE("a config file past the limit is refused by its size") {
  const Folder folder;
  folder.write("config.json", "{}");
  fs::resize_file(folder.path / "config.json", Limits::most().max_json_bytes + 1);
  CHECK_THAT(error_of(eos_of(folder.load())), mentions("config.json") && mentions("limit"));
}

TEST_CASE("a checkpoint's folder") {
  const Folder folder;
  CHECK_THAT(error_of(Checkpoint<>::load(folder.path / "missing")), mentions("is not a folder"));
  CHECK_THAT(error_of(eos_of(folder.load())), mentions("there is no config.json"));
  folder.write("config.json", "{");
  CHECK_THAT(error_of(eos_of(folder.load())), mentions("config.json is unreadable"));
  folder.write("config.json", "{}");
  folder.write("generation_config.json", R"({"eos_token_id": 7})");
  CHECK(eos_of(folder.load()).value() == Ids{7});

  const fs::path first = folder.path / "generation_config.json";
  folder.write("config.json", R"({"eos_token_id": 2})");
  fs::remove(first);
  CHECK(eos_of(folder.load()).value() == Ids{2});

  SECTION("an empty file") { folder.write("generation_config.json", ""); }
  SECTION("a folder") { fs::create_directory(first); }
  SECTION("a link that leads nowhere") { fs::create_symlink("blob", first); }
  SECTION("a file past the limit") {
    folder.write("generation_config.json", "");
    fs::resize_file(first, (64U << 20U) + 1);
  }
  CHECK_THAT(error_of(eos_of(folder.load())), mentions("generation_config.json is unreadable"));
}

TEST_CASE("the language model's part is found whatever it is called, and no other part is") {
  const auto [config, id] = GENERATE(table<std::string, int>({
      {R"({"llm_config": {"eos_token_id": 3}, "vision_config": {"eos_token_id": 9}})", 3},
      {R"({"backbone": {"eos_id": 3}, "audio_config": {"eos_token_id": 9}})", 3},
      {R"({"aligner": {"eos_token_id": 9}, "language_config": {"eos_token_id": 3}})", 3},
      {R"({"talker_config": {"text_config": {"eos_token_id": 9}},
           "thinker_config": {"text_config": {"eos_token_id": 3}}})",
       3},
      {R"({"eos_id": 2, "llm_config": {"eos_token_id": 9}})", 2},
      {R"({"llm_config": {"eos_token_id": 9}, "generator": {"eos_token_id": 5}})", 5},
      {R"({"eos_id": 9, "text_config": {"eos_token_id": 3}})", 3},
  }));
  CHECK(configured_eos(nullptr, parse_json(config).value()).value() == Ids{id});
}

TEST_CASE("a config with an EOS id only in another model's part has none") {
  for (const char* part : {"vision_config", "audio_config", "talker_config", "speech_config",
                           "token2wav_config", "visual", "text_encoder", "VisionConfig"}) {
    CHECK(configured_eos(nullptr, {{part, {{"eos_token_id", 9}}}}).value().empty());
  }
}

TEST_CASE("the tokenizer's eos_token joins the configured ids") {
  const Folder folder;
  folder.write("config.json", R"({"eos_token_id": [4, 2]})");
  folder.write("tokenizer_config.json", R"({"eos_token": {"content": "</s>"}})");
  Ids expected = {4, 2, 1};
  SECTION("from tokenizer_config.json") {
    folder.write("tokenizer_config.json",
                 R"({"eos_token": "</s>", "added_tokens_decoder": {"1": {"content": "</s>"}}})");
  }
  SECTION("from the added tokens of tokenizer.json") {
    folder.write("tokenizer.json",
                 R"({"added_tokens": [{"id": 1, "content": "</s>"}], "model": {"vocab": {}}})");
  }
  SECTION("from a vocabulary that is a list") {
    folder.write("tokenizer.json", R"({"model": {"vocab": [["a", 0], ["</s>", -1.5]]}})");
  }
  SECTION("but not twice") {
    folder.write("tokenizer.json", R"({"model": {"vocab": {"</s>": 2}}})");
    expected = {4, 2};
  }
  SECTION("unless it has no known id") { expected = {4, 2}; }
  CHECK(eos_of(folder.load()).value() == expected);
}

TEST_CASE("a checkpoint with no EOS loads") {
  const Folder folder;
  folder.write("tokenizer_config.json", R"({"eos_token": "unknown"})");
  CHECK(folder.load().value().rules().eos.empty());
}
