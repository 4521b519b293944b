#pragma once

/// A model's default rules and its tokens' bytes, from a Hugging Face folder. Needs nlohmann/json.

#include <nlohmann/json.hpp>

#include <algorithm>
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

#include "detail/family/recognition.hpp"
#include "detail/family/speller.hpp"
#include "detail/json/checkpoint_files.hpp"
#include "detail/json/default_rules.hpp"
#include "detail/json/eos.hpp"
#include "detail/json/piece_table.hpp"
#include "detail/json/tokenizer.hpp"
#include "detail/support/integers.hpp"
#include "error.hpp"
#include "markup.hpp"
#include "model_family.hpp"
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
  /// which may be missing, and the chat template. The error names the file and the key.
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

  /// For an engine that has no folder, as with a GGUF file. `pieces` has each id's bytes in the
  /// middle of a text, and those of the `special` ids too.
  static Expected<Checkpoint> from_vocabulary(const std::vector<std::string>& pieces,
                                              const std::vector<Token>& special,
                                              const std::vector<Token>& eos,
                                              std::string_view chat_template) {
    if (pieces.size() > detail::max_vocabulary_size ||
        chat_template.size() > Limits().max_json_bytes) {
      return Error("checkpoint: past the limit of " + std::to_string(detail::max_vocabulary_size) +
                   " pieces, or of " + std::to_string(Limits().max_json_bytes) +
                   " bytes in a template");
    }
    Data data;
    for (const std::vector<Token>* ids : {&special, &eos}) {
      for (const Token id : *ids) {
        if (static_cast<std::uint64_t>(id) < pieces.size()) continue;
        return Error("checkpoint: the id " + std::to_string(id) + " has no piece among the " +
                     std::to_string(pieces.size()));
      }
    }
    data.rules.eos = eos;
    data.rules.hidden = special;
    data.pieces = detail::PieceTable(pieces);
    data.evidence = detail::Evidence(chat_template, detail::named_pieces(pieces, special));
    return recognised(std::make_shared<const Data>(std::move(data)), {});
  }

  // With no move, so that no Checkpoint is ever empty.
  Checkpoint(const Checkpoint&) = default;
  Checkpoint& operator=(const Checkpoint&) = default;
  ~Checkpoint() = default;

  /// A server's defaults: the EOS ids, the special tokens as `hidden`, generation_config.json's
  /// stops and cap, the markup of `family()`, and its `closing_tokens`.
  Rules<Token> rules() const {
    Rules<Token> all = data_->rules;
    all.markup = family_.markup();
    all.closing_tokens = closing_tokens_;
    return all;
  }

  /// The same with a markup of your choice, or none, and the `closing_tokens` that go with it.
  Rules<Token> rules(const std::optional<Markup>& markup) const {
    Rules<Token> chosen = rules();
    const bool is_own =
        markup && chosen.markup && &markup->sections() == &chosen.markup->sections();
    if (!is_own)
      chosen.closing_tokens =
          markup ? data_->closing_tokens(family_of(*markup)) : std::vector<Token>();
    chosen.markup = markup;
    return chosen;
  }

  /// As the chat template shows it, or else the vocabulary. With none, its name is empty.
  const ModelFamily& family() const noexcept { return family_; }
  std::string_view preset_name() const noexcept { return family_.name(); }

  /// The same model with a family of your choice.
  Checkpoint with_family(const ModelFamily& family) const { return Checkpoint(data_, family); }

  /// The same model, recognised again with families of your own, which outrank the built-in ones.
  Checkpoint recognising(const std::vector<ModelFamily>& own) const {
    return recognised(data_, own);
  }

  /// For the engine's log: what the template writes that the family does not read.
  std::vector<std::string> warnings() const {
    return data_->evidence.warnings(detail::record_of(family_));
  }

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
  /// All that does not depend on the family.
  struct Data {
    Rules<Token> rules;
    detail::PieceTable pieces;
    std::map<std::string, Token, std::less<>> added_ids;
    detail::Evidence evidence;

    /// The family's closing text, or failing that its marker alone.
    std::vector<Token> closing_tokens(const ModelFamily& family) const {
      const std::string text = evidence.closing_text(detail::record_of(family));
      detail::Speller<Token> speller(text);
      const auto offer = [&](Token id, std::string_view piece) {
        if (piece.empty() || text.find(piece) == std::string::npos) return;
        const bool ends_row = std::count(rules.eos.begin(), rules.eos.end(), id) != 0;
        if (!ends_row || piece == text) speller.offer(id, piece);
      };
      for (const auto& [piece, id] : added_ids) offer(id, piece);
      for (std::size_t id = 0; id < pieces.size() && detail::fits<Token>(id); ++id) {
        offer(static_cast<Token>(id), pieces.piece(id, false));
      }
      const std::vector<Token> ids = speller.spell();
      return ids.empty() ? speller.spell(text.size() - detail::skip_blanks(text).size()) : ids;
    }
  };

  Checkpoint(std::shared_ptr<const Data> data, const ModelFamily& family)
      : data_(std::move(data)), family_(family), closing_tokens_(data_->closing_tokens(family)) {}

  static Checkpoint recognised(std::shared_ptr<const Data> data,
                               const std::vector<ModelFamily>& own) {
    std::vector<ModelFamily> families;
    for (const std::string_view name : Markup::preset_names())
      families.push_back(ModelFamily::preset(name));
    families.insert(families.end(), own.begin(), own.end());
    std::vector<const detail::FamilyRecord<Markup::Section>*> records;
    records.reserve(families.size());
    for (const ModelFamily& family : families) records.push_back(&detail::record_of(family));
    const std::size_t index = data->evidence.recognise(records);
    return Checkpoint(std::move(data), index < families.size() ? families[index] : ModelFamily());
  }

  static ModelFamily family_of(const Markup& markup) {
    for (const std::string_view name : Markup::preset_names()) {
      if (&Markup::preset(name).sections() == &markup.sections()) return ModelFamily::preset(name);
    }
    return ModelFamily(markup);
  }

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
    data.evidence = detail::Evidence(detail::read_chat_templates(files),
                                     detail::named_tokens(files.tokenizer_config(), added));
    if (files.error()) return *files.error();
    return recognised(std::make_shared<const Data>(std::move(data)), {});
  }

  std::shared_ptr<const Data> data_;
  ModelFamily family_;
  std::vector<Token> closing_tokens_;
};

}  // namespace tokenstop
