#pragma once

#include <map>

#include "../../profile.hpp"
#include "../../scenario.hpp"
#include "../lists.hpp"
#include "../random.hpp"

namespace tokenstop::testing::detail {

/// Gives pieces their ids: those of the profile's vocabulary, or else made-up ones.
class Tokenizer {
 public:
  explicit Tokenizer(const Profile& profile) : makes_up_ids_(!profile.vocabulary) {
    restart();
    if (makes_up_ids_) return;
    eos_ = profile.vocabulary->eos;
    for (const Sample& token : profile.vocabulary->tokens) {
      const auto& poison = profile.vocabulary->poison;
      if (contains(ids_of(eos_), token.id) || (poison && poison->id == token.id)) continue;
      ids_.emplace(token.piece, token.id);
      longest_in_vocabulary_ = (std::max)(longest_in_vocabulary_, token.piece.size());
    }
  }

  const std::vector<Sample>& eos() const { return eos_; }

  /// Forgets the made-up ids. The next ones are `first_ids`, EOS first, and then count from 10.
  void restart(std::vector<Token> first_ids = {2, 3}, std::size_t eos_count = 2) {
    if (!makes_up_ids_) return;
    ids_.clear();
    eos_.clear();
    reserved_ = std::move(first_ids);
    next_reserved_ = 0;
    next_id_ = 10;
    while (eos_.size() < eos_count) eos_.push_back({new_id(), eos_.empty() ? "<eos>" : "<end>"});
  }

  /// Takes over a scenario's made-up ids, so that it can be edited.
  void restart_from(const Scenario& scenario) {
    if (!makes_up_ids_) return;
    restart({}, 0);
    for (const Script& script : scenario.rows) {
      for (const Token id : script.eos) {
        if (!contains(ids_of(eos_), id)) eos_.push_back({id, eos_.empty() ? "<eos>" : "<end>"});
      }
      for (const auto* ids : {&script.eos, &script.hidden, &script.closing_tokens})
        append(reserved_, *ids);
      for (const auto& stop : script.stop_tokens) append(reserved_, stop);
    }
    for (const Script& script : scenario.rows) {
      adopt(script.prompt);
      adopt(script.samples);
    }
    next_reserved_ = reserved_.size();
  }

  /// One of the EOS ids, with its piece.
  Sample eos_with(Token id) const {
    return *std::find_if(eos_.begin(), eos_.end(), [&](const Sample& eos) { return eos.id == id; });
  }

  std::optional<Sample> token(const std::string& piece) {
    auto found = ids_.find(piece);
    if (found == ids_.end() && makes_up_ids_) found = ids_.emplace(piece, new_id()).first;
    if (found == ids_.end()) return std::nullopt;
    return Sample{found->second, piece};
  }

  /// Another id with the same piece, where ids are made up.
  Sample twin(const Sample& sample) { return {makes_up_ids_ ? new_id() : sample.id, sample.piece}; }

  /// `text`, cut into tokens in any of the ways that it can be. Made-up pieces have up to `longest`
  /// bytes. Gives nothing if the vocabulary cannot spell it.
  std::vector<Sample> spell(const std::string& text, Random& random, std::size_t longest) {
    const auto ends = makes_up_ids_ ? std::vector<std::vector<std::size_t>>() : token_ends(text);
    std::vector<Sample> samples;
    for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
      if (makes_up_ids_) {
        const std::size_t most = (std::min)(longest, text.size() - start);
        end = start + (random.one_in(3) ? 1 : random.between(1, most));
      } else if (ends[start].empty()) {
        break;
      } else {
        end = random.one_in(3) ? ends[start].front() : random.pick(ends[start]);
      }
      samples.push_back(*token(text.substr(start, end - start)));
    }
    return samples;
  }

 private:
  Token new_id() {
    if (next_reserved_ < reserved_.size()) return reserved_[next_reserved_++];
    while (contains(reserved_, next_id_)) ++next_id_;
    return next_id_++;
  }

  void adopt(const std::vector<Sample>& samples) {
    for (const Sample& sample : samples) {
      reserved_.push_back(sample.id);
      const auto has_id = [&](const Sample& eos) { return eos.id == sample.id; };
      if (const auto eos = std::find_if(eos_.begin(), eos_.end(), has_id); eos != eos_.end()) {
        eos->piece = sample.piece;
      } else {
        ids_.emplace(sample.piece, sample.id);
      }
    }
  }

  /// For each byte, the ends of the tokens that begin there and after which the text can go on.
  std::vector<std::vector<std::size_t>> token_ends(const std::string& text) const {
    std::vector<std::vector<std::size_t>> ends(text.size());
    for (std::size_t start = text.size(); start-- > 0;) {
      const std::size_t last = (std::min)(start + longest_in_vocabulary_, text.size());
      for (std::size_t end = start + 1; end <= last; ++end) {
        const bool is_token = ids_.count(text.substr(start, end - start)) != 0;
        if (is_token && (end == text.size() || !ends[end].empty())) ends[start].push_back(end);
      }
    }
    return ends;
  }

  bool makes_up_ids_;
  std::vector<Sample> eos_;
  std::map<std::string, Token> ids_;
  std::size_t longest_in_vocabulary_ = 0;
  std::vector<Token> reserved_;
  std::size_t next_reserved_ = 0;
  Token next_id_ = 0;
};

}  // namespace tokenstop::testing::detail
