#pragma once

/// A model's default rules and its tokens' bytes, from a Hugging Face folder. Needs nlohmann/json.

#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "detail/json/checkpoint_files.hpp"
#include "detail/json/default_rules.hpp"
#include "detail/json/eos.hpp"
#include "detail/json/piece_table.hpp"
#include "detail/json/tokenizer.hpp"
#include "detail/support/integers.hpp"
#include "error.hpp"
#include "markup.hpp"
#include "rules.hpp"

namespace tokenstop {

/// All that a row needs to know of a model. It is immutable: copies share it, and any thread may
/// read it.
///
///     const auto checkpoint = Checkpoint<>::load("models/Qwen3-8B").value();
///     Stream stream(checkpoint.rules());
///     send(stream.push(id, checkpoint.piece(id)));
template <class Token = std::int32_t>
class Checkpoint {
 public:
  /// Reads generation_config.json, config.json, tokenizer_config.json and tokenizer.json, some of
  /// which may be missing. The error names the file and the key.
  static Expected<Checkpoint> load(const std::filesystem::path& folder) {
    detail::CheckpointFiles files(folder);
    if (!files.generation_config() && !files.config() && !files.tokenizer_config() &&
        !files.tokenizer()) {
      files.fail(
          "there is no config.json, generation_config.json, tokenizer_config.json or "
          "tokenizer.json" +
          files.in_folder());
    }
    return read(files);
  }

  /// The same from files that are already parsed, with null for a missing one. It has no pieces.
  static Expected<Checkpoint> from_configs(const nlohmann::json& generation_config,
                                           const nlohmann::json& config,
                                           const nlohmann::json& tokenizer_config) {
    detail::CheckpointFiles files(generation_config, config, tokenizer_config);
    return read(files);
  }

  // With no move, so that no Checkpoint is ever empty.
  Checkpoint(const Checkpoint&) = default;
  Checkpoint& operator=(const Checkpoint&) = default;
  ~Checkpoint() = default;

  /// A server's defaults: the EOS ids, the special tokens as `hidden`, generation_config.json's
  /// stops and cap, the markup of `preset()`, and its `closing_tokens`.
  Rules<Token> rules() const { return data_->rules; }

  /// The same with a markup of your choice, or none, and the `closing_tokens` that go with it.
  Rules<Token> rules(const std::optional<Markup>& markup) const {
    Rules<Token> chosen = data_->rules;
    data_->set_markup(chosen, markup);
    return chosen;
  }

  /// The preset with the most markers among the model's named tokens; empty if none has one.
  std::string_view preset_name() const noexcept { return data_->preset; }

  /// False without a tokenizer.json. Every piece is then empty.
  bool has_pieces() const noexcept { return vocabulary_size() != 0; }

  /// One more than the tokenizer's highest id. A model may pad its logits past that.
  std::size_t vocabulary_size() const noexcept { return data_->pieces.size(); }

  /// The token's bytes in the middle of a text; empty for an id that the tokenizer lacks.
  /// The view lives as long as any copy of the checkpoint.
  std::string_view piece(Token id) const noexcept {
    return data_->pieces.piece(static_cast<std::uint64_t>(id), false);
  }

  /// Its bytes as the first token of a text, where many decoders drop a space.
  std::string_view first_piece(Token id) const noexcept {
    return data_->pieces.piece(static_cast<std::uint64_t>(id), true);
  }

 private:
  struct Data {
    Rules<Token> rules;
    std::string preset;
    detail::PieceTable pieces;
    std::map<std::string, Token, std::less<>> added_ids;

    std::optional<Token> id_of(std::string_view text) const {
      if (const auto added = added_ids.find(text); added != added_ids.end()) return added->second;
      for (std::size_t id = 0; id < pieces.size() && detail::fits<Token>(id); ++id) {
        if (pieces.piece(id, false) == text) return static_cast<Token>(id);
      }
      return std::nullopt;
    }

    void set_markup(Rules<Token>& target, const std::optional<Markup>& markup) const {
      target.markup = markup;
      target.closing_tokens.clear();
      const std::string_view marker = target.markup ? detail::closing_marker(*target.markup) : "";
      if (const auto id = marker.empty() ? std::nullopt : id_of(marker))
        target.closing_tokens = {*id};
    }
  };

  explicit Checkpoint(Data data) : data_(std::make_shared<const Data>(std::move(data))) {}

  static Expected<Checkpoint> read(detail::CheckpointFiles& files) {
    Data data;
    data.rules.eos = detail::read_eos<Token>(files);
    detail::read_generation_config(files, data.rules);

    const std::vector<detail::AddedToken> added = detail::read_added_tokens(files);
    std::vector<Token> special;
    for (const detail::AddedToken& token : added) {
      const auto id = detail::id_of<Token>(token);
      data.added_ids[std::string(token.text())] = id;
      if (token.is_special()) special.push_back(id);
    }
    data.rules.hidden = special;

    if (files.tokenizer()) data.pieces = detail::PieceTable(files, added);
    data.preset = detail::choose_preset(detail::named_tokens(files.tokenizer_config(), added));
    if (!data.preset.empty()) data.set_markup(data.rules, Markup::preset(data.preset));
    if (files.error()) return *files.error();
    return Checkpoint(std::move(data));
  }

  std::shared_ptr<const Data> data_;
};

}  // namespace tokenstop
