#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "../profile.hpp"
#include "../scenario.hpp"
#include "random.hpp"

namespace tokenstop::testing::detail {

inline constexpr Token first_made_up_id = 10;

/// Gives pieces their ids: those of the caller's vocabulary, or else made-up ones.
class Speller {
 public:
  explicit Speller(const std::optional<Vocabulary>& vocabulary) : makes_up_ids_(!vocabulary) {
    if (!vocabulary) return;
    eos_ = vocabulary->eos;
    for (const Sample& token : vocabulary->tokens) {
      if (is_eos(token.id)) continue;
      ids_.emplace(token.piece, token.id);
      longest_ = (std::max)(longest_, token.piece.size());
    }
  }

  const std::vector<Sample>& eos() const { return eos_; }

  /// Forgets the made-up ids, but for those in `scenario`.
  void restart(const Scenario& scenario = {}) {
    if (!makes_up_ids_) return;
    ids_.clear();
    next_id_ = first_made_up_id;
    const auto reserve = [&](Token id) { next_id_ = (std::max)(next_id_, id + 1); };
    for (const Script& script : scenario.rows) {
      for (const auto& stop : script.stop_tokens) std::for_each(stop.begin(), stop.end(), reserve);
      for (const Sample& sample : script.samples) {
        if (!is_eos(sample.id)) ids_.emplace(sample.piece, sample.id);
        reserve(sample.id);
      }
    }
  }

  std::optional<Sample> token(const std::string& piece) {
    if (makes_up_ids_ && ids_.emplace(piece, next_id_).second) ++next_id_;
    const auto found = ids_.find(piece);
    if (found == ids_.end()) return std::nullopt;
    return Sample{found->second, piece};
  }

  /// Adds `text`, cut into tokens in any of the ways it can be. Adds nothing if there is none.
  void spell(const std::string& text, Random& random, std::vector<Sample>& samples) {
    std::vector<std::vector<std::size_t>> ends(text.size());  // of tokens after which it can go on
    for (std::size_t start = text.size(); start-- > 0;) {
      for (std::size_t end = start + 1; end <= (std::min)(start + longest_, text.size()); ++end) {
        const bool is_token = makes_up_ids_ || ids_.count(text.substr(start, end - start)) != 0;
        if (is_token && (end == text.size() || !ends[end].empty())) ends[start].push_back(end);
      }
    }
    for (std::size_t start = 0; start < text.size() && !ends[start].empty();) {
      const std::size_t end = random.one_in(3) ? ends[start].front() : random.pick(ends[start]);
      samples.push_back(*token(text.substr(start, end - start)));
      start = end;
    }
  }

 private:
  bool is_eos(Token id) const {
    return std::any_of(eos_.begin(), eos_.end(), [&](const Sample& eos) { return eos.id == id; });
  }

  bool makes_up_ids_;
  std::vector<Sample> eos_ = {{2, "<eos>"}, {3, "<end>"}};
  std::map<std::string, Token> ids_;
  Token next_id_ = first_made_up_id;
  std::size_t longest_ = 4;
};

}  // namespace tokenstop::testing::detail
