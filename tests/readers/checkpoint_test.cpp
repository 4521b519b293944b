#include <filesystem>
#include <fstream>
#include <random>
#include <tokenstop/json.hpp>

#include "../support/catch.hpp"
#include "../support/encodings.hpp"

using namespace tokenstop;
namespace fs = std::filesystem;

namespace {

struct Checkpoint {
  Checkpoint() { fs::create_directory(folder); }
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  ~Checkpoint() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  void write(const char* name, const std::string& bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
  }
  Expected<Ids> eos() const { return eos_from_checkpoint(folder); }

  fs::path folder =
      fs::temp_directory_path() / ("tokenstop-" + std::to_string(std::random_device()()));
};

}  // namespace

TEST_CASE("EOS ids come from the first place that has them") {
  nlohmann::json generation = {{"eos_token_id", {1, 9}}};
  nlohmann::json config = {{"eos_token_id", 2},
                           {"text_config", {{"eos_token_id", 3}}},
                           {"decoder", {{"eos_token_id", 4}}},
                           {"generator", {{"eos_token_id", 5}}}};
  CHECK(eos_from_configs(generation, config).value() == Ids{1, 9});
  generation["eos_token_id"] = nullptr;
  CHECK(eos_from_configs(generation, config).value() == Ids{2});
  config["eos_token_id"] = nlohmann::json::array();
  CHECK(eos_from_configs(nullptr, config).value() == Ids{3});
  config["text_config"].clear();
  CHECK(eos_from_configs(nullptr, config).value() == Ids{4});
  config["decoder"] = "gpt2";
  CHECK(eos_from_configs(nullptr, config).value() == Ids{5});
  config.erase("generator");
  CHECK_THAT(error_of(eos_from_configs(generation, config)), mentions("no EOS id"));
}

TEST_CASE("a bad EOS id is named, and is not passed over") {
  const nlohmann::json good = {{"eos_token_id", 2}};
  CHECK_THAT(error_of(eos_from_configs({{"eos_token_id", "</s>"}}, good)),
             mentions(R"(generation_config.json is "</s>")"));
  CHECK_THAT(error_of(eos_from_configs(nullptr, {{"text_config", {{"eos_token_id", {1, -1}}}}})),
             mentions("text_config"));
  CHECK_THAT(error_of(eos_from_configs(7, good)), mentions("must be an object"));
}

TEST_CASE("a config file past the limit is refused by its size") {
  const Checkpoint checkpoint;
  checkpoint.write("config.json", "{}");
  fs::resize_file(checkpoint.folder / "config.json", Limits().max_json_bytes + 1);
  CHECK_THAT(error_of(checkpoint.eos()), mentions("config.json") && mentions("limit"));
}

TEST_CASE("a checkpoint's folder") {
  const Checkpoint checkpoint;
  CHECK_THAT(error_of(eos_from_checkpoint(checkpoint.folder / "missing")),
             mentions("is not a folder"));
  CHECK_THAT(error_of(checkpoint.eos()), mentions("no EOS id"));
  checkpoint.write("config.json", "{");
  CHECK_THAT(error_of(checkpoint.eos()), mentions("config.json is unreadable"));
  checkpoint.write("generation_config.json", R"({"eos_token_id": 7})");
  CHECK(checkpoint.eos().value() == Ids{7});

  const fs::path first = checkpoint.folder / "generation_config.json";
  checkpoint.write("config.json", R"({"eos_token_id": 2})");
  fs::remove(first);
  CHECK(checkpoint.eos().value() == Ids{2});

  SECTION("an empty file") { checkpoint.write("generation_config.json", ""); }
  SECTION("a folder") { fs::create_directory(first); }
  SECTION("a link that leads nowhere") { fs::create_symlink("blob", first); }
  SECTION("a file past the limit") {
    checkpoint.write("generation_config.json", "");
    fs::resize_file(first, (64U << 20U) + 1);
  }
  CHECK_THAT(error_of(checkpoint.eos()), mentions("generation_config.json is unreadable"));
}

TEST_CASE("a config file is read however it was saved") {
  const Checkpoint checkpoint;
  const std::string clean = R"({"eos_token_id": 2})";
  const std::u16string wide(clean.begin(), clean.end());
  for (const std::string& bytes :
       {"\xEF\xBB\xBF" + clean, "\r\n\r\n" + clean + "\r\n", utf16(u"\uFEFF" + wide),
        utf16(u"\uFEFF" + wide, true), utf16(wide), utf16(wide, true),
        std::string(R"({"a": [NaN, Infinity, -Infinity], "eos_token_id": 2})")}) {
    checkpoint.write("config.json", bytes);
    CHECK(checkpoint.eos().value() == Ids{2});
  }
}

TEST_CASE("parse_json changes nothing inside strings, and no real number") {
  CHECK(parse_json(R"(["NaN \" Infinity [[", "\\", 0E0, 1E2, 0E000000])").value() ==
        nlohmann::json{"NaN \" Infinity [[", "\\", 0, 100, 0});
  CHECK(parse_json(utf16(u"\uFEFF\"a\u00E9\u20AC\U0001F642\"")).value() ==
        "a\xC3\xA9\xE2\x82\xAC\xF0\x9F\x99\x82");
}

TEST_CASE("a zero byte in second place means UTF-16, and not the end of the text") {
  CHECK(parse_json(std::string{'8', '\0', '8', '\0'}).value() == 88);
}

TEST_CASE("parse_json refuses what is broken, with its place") {
  CHECK_THAT(error_of(parse_json("{\"a\": NaN,\n \"b\": ?}")), mentions("line 2, column 7"));
  CHECK_THAT(error_of(parse_json(std::string("{} \0{", 5))), mentions("zero byte at offset 3"));
  for (const std::string& broken :
       std::vector<std::string>{"", "]", "1NaN", "NaN1", "Nan", "E", utf16(u"1") + '1',
                                utf16(u"\"\xD83D\""), utf16(u"\"\xD83D")}) {
    CHECK_FALSE(parse_json(broken));
  }
  CHECK(parse_json(std::string(256, '[') + std::string(256, ']')));
  CHECK_THAT(error_of(parse_json(std::string(257, '[') + std::string(257, ']'))),
             mentions("limit of 256 levels"));
}
