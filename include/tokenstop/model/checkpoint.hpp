#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../base/detail/integers.hpp"
#include "../base/error.hpp"
#include "../stream/markup.hpp"
#include "../stream/rules.hpp"
#include "detail/checkpoint_files.hpp"
#include "detail/default_rules.hpp"
#include "detail/eos.hpp"
#include "detail/piece_table.hpp"
#include "detail/recognition.hpp"
#include "detail/speller.hpp"
#include "detail/tokenizer.hpp"
#include "model_family.hpp"

namespace tokenstop {

namespace detail {

/// What the layers above need of a Checkpoint, and its users do not.
struct ModelDetails {
  template <class Model>
  static const auto& control_tokens(const Model& model) noexcept {
    return *model.control_tokens_;
  }
  template <class Model>
  static const Evidence& evidence(const Model& model) noexcept {
    return model.data_->evidence;
  }
};

inline constexpr const char* reads_no_calls =
    "the request offers tools, but the model has no family that reads calls";

inline Error family_error(const std::string& cause) {
  return Error("request: " + cause +
               ". The engine can name a family with with_family (in Python, "
               "load's family=), add one with ModelFamily::from_json, or name \"plain\" to send "
               "all as text");
}

}  // namespace detail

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
        chat_template.size() > Limits::most().max_json_bytes) {
      return Error("checkpoint: past the limit of " + std::to_string(detail::max_vocabulary_size) +
                   " pieces, or of " + std::to_string(Limits::most().max_json_bytes) +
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
    data.pieces = detail::PieceTable(pieces);
    for (std::size_t id = 0; id < pieces.size() && detail::fits<Token>(id); ++id) {
      if (detail::may_be_added(pieces[id])) data.added_ids[pieces[id]] = static_cast<Token>(id);
    }
    for (const Token id : special) data.add_special(pieces[static_cast<std::size_t>(id)], id);
    data.evidence = detail::Evidence(chat_template, data.added_texts());
    return recognised(std::make_shared<const Data>(std::move(data)), {});
  }

  // With no move, so that no Checkpoint is ever empty.
  Checkpoint(const Checkpoint&) = default;
  Checkpoint& operator=(const Checkpoint&) = default;
  ~Checkpoint() = default;

  /// A server's defaults: the EOS ids, the control tokens as `hidden`, generation_config.json's
  /// stops and cap, the markup of `family()`, and its `closing_tokens`.
  Rules<Token> rules() const { return rules_; }

  /// As the chat template shows it, or else the vocabulary. With none, its name is empty.
  const ModelFamily& family() const noexcept { return family_; }

  /// The same model with a family of your choice, which is believed whatever the template shows.
  Checkpoint with_family(const ModelFamily& family) const {
    Checkpoint named(data_, family);
    named.is_named_ = family.markup().has_value();
    return named;
  }

  /// The same model, recognised again with families of your own, which outrank the built-in ones.
  Checkpoint recognising(const std::vector<ModelFamily>& own) const {
    return recognised(data_, own);
  }

  /// For the engine's log: what the template writes that the family does not read.
  std::vector<std::string> warnings() const {
    std::vector<std::string> found;
    if (misses_thinking_)
      found.push_back(unread("thinking") + ", so it will reach the client as the answer");
    if (misses_calls_)
      found.push_back(unread("tool calls") + ", so they will reach the client as text");
    return found;
  }

  /// Why a chat request would be served wrongly, unless the engine has named the family.
  [[nodiscard]] std::optional<Error> check_family(bool offers_tools) const {
    if (is_named_) return std::nullopt;
    if (misses_thinking_) return detail::family_error(unread("thinking"));
    if (offers_tools && misses_calls_) return detail::family_error(unread("tool calls"));
    if (offers_tools && detail::row_of(family_).forms.empty())
      return detail::family_error(detail::reads_no_calls);
    return std::nullopt;
  }

  /// False without a tokenizer.json. Asking for a piece then throws Error.
  bool has_pieces() const noexcept { return vocabulary_size() != 0; }

  /// One more than the tokenizer's highest id. A model may pad its logits past that.
  std::size_t vocabulary_size() const noexcept { return data_->pieces.size(); }

  /// Whether the model can give this id: it is the tokenizer's, or within config.json's
  /// `vocab_size`.
  bool has_id(Token id) const noexcept {
    return static_cast<std::uint64_t>(id) < (std::max)(vocabulary_size(), data_->padded_size);
  }

  /// The token's bytes in the middle of a text; empty for an id that the tokenizer lacks.
  /// The view lives as long as any copy of the checkpoint.
  std::string_view piece(Token id) const { return piece_at(id, false); }

  /// Its bytes as the first token of a text, where many decoders drop a space.
  std::string_view first_piece(Token id) const { return piece_at(id, true); }

  /// The id of a special or an added token.
  std::optional<Token> id_of(std::string_view text) const {
    const auto found = data_->added_ids.find(text);
    return found == data_->added_ids.end() ? std::nullopt : std::optional(found->second);
  }

  /// Those of `rules()`.
  const TokenSet<Token>& hidden() const noexcept { return rules_.hidden; }

 private:
  friend struct detail::ModelDetails;

  using Tokens = std::map<std::string, Token, std::less<>>;

  /// All that does not depend on the family.
  struct Data {
    Rules<Token> rules;
    detail::PieceTable pieces;
    std::size_t padded_size = 0;
    Tokens added_ids;
    std::vector<Token> control;  // the special tokens that are no words
    detail::Evidence evidence;

    void add_special(std::string_view text, Token id) {
      added_ids[std::string(text)] = id;
      const bool is_eos = std::count(rules.eos.begin(), rules.eos.end(), id) != 0;
      if (is_eos || !detail::is_plain_tag(text)) control.push_back(id);
    }

    std::set<std::string, std::less<>> added_texts() const {
      std::set<std::string, std::less<>> texts;
      for (const auto& added : added_ids) texts.insert(texts.end(), added.first);
      return texts;
    }

    /// The family's closing text, or failing that its marker alone.
    std::vector<Token> closing_tokens(const ModelFamily& family) const {
      const std::string text = evidence.closing_text(family);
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
      : data_(std::move(data)),
        family_(family),
        rules_(data_->rules),
        misses_thinking_(data_->evidence.misses_thinking(family)),
        misses_calls_(data_->evidence.misses_calls(family)) {
    const detail::Family& row = detail::row_of(family);
    // A GGUF file may give these any type.
    detail::Texts control = row.special_tokens;
    for (const Markup::Section& section : row.sections) {
      for (const Markup::Marker& marker : section.markers) {
        if (marker.hidden_only) control.push_back(marker.text);
      }
    }
    std::vector<Token> hidden = data_->control;
    for (const std::string& text : control) {
      if (const std::optional<Token> id = id_of(text)) hidden.push_back(*id);
    }
    for (const std::string& text : row.ends_turn) {
      const std::optional<Token> id = id_of(text);
      if (id && std::count(rules_.eos.begin(), rules_.eos.end(), *id) == 0)
        rules_.eos.push_back(*id);
    }
    rules_.hidden = hidden;
    Tokens spelled;
    for (const auto& [text, id] : data_->added_ids) {
      const bool is_eos = std::count(rules_.eos.begin(), rules_.eos.end(), id) != 0;
      if (!text.empty() && (is_eos || rules_.hidden.contains(id))) spelled.emplace(text, id);
    }
    control_tokens_ = std::make_shared<const Tokens>(std::move(spelled));
    if (family.markup()) rules_.markup = detail::expand(row, {detail::Callable::Any}).value();
    rules_.closing_tokens = data_->closing_tokens(family);
  }

  std::string_view piece_at(Token id, bool is_first) const {
    if (!has_pieces())
      detail::raise(Error("Checkpoint: it has no pieces, as there was no tokenizer.json"));
    return data_->pieces.piece(static_cast<std::uint64_t>(id), is_first);
  }

  static Checkpoint recognised(std::shared_ptr<const Data> data,
                               const std::vector<ModelFamily>& own) {
    std::vector<ModelFamily> families;
    for (const std::string_view name : Markup::preset_names())
      families.push_back(ModelFamily::preset(name));
    families.insert(families.end(), own.begin(), own.end());
    const ModelFamily family = data->evidence.recognise(families);
    return Checkpoint(std::move(data), family);
  }

  std::string unread(const std::string& what) const {
    const std::string name(family_.name());
    return "the chat template writes " + what + " in a way that " +
           (name.empty() ? "no known family has" : "the family " + name + " does not have");
  }

  static Expected<Checkpoint> read(detail::CheckpointFiles& files) {
    Data data;
    data.rules.eos = detail::read_eos<Token>(files);
    detail::read_generation_config(files, data.rules);
    for (const detail::FileField& config : {files.config().at("text_config"), files.config()}) {
      data.padded_size = detail::natural_number<std::size_t>(config.at("vocab_size").json())
                             .value_or(data.padded_size);
    }

    const std::vector<detail::AddedToken> added = detail::read_added_tokens(files);
    std::set<std::string, std::less<>> named = detail::role_tokens(files.tokenizer_config());
    for (const detail::AddedToken& token : added) {
      const auto id = detail::id_of<Token>(token);
      data.added_ids[std::string(token.text())] = id;
      if (token.is_special()) data.add_special(token.text(), id);
      if (token.is_special() && named.count(token.text()) != 0) data.control.push_back(id);
    }
    named.merge(data.added_texts());

    if (files.tokenizer()) data.pieces = detail::PieceTable(files, added);
    data.evidence = detail::Evidence(detail::read_chat_templates(files), std::move(named));
    if (files.error()) return *files.error();
    return recognised(std::make_shared<const Data>(std::move(data)), {});
  }

  std::shared_ptr<const Data> data_;
  ModelFamily family_;
  Rules<Token> rules_;
  std::shared_ptr<const Tokens> control_tokens_;  // the hidden ones, and the EOS
  bool misses_thinking_;
  bool misses_calls_;
  bool is_named_ = false;
};

}  // namespace tokenstop
