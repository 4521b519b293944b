#pragma once

#include <xgrammar/xgrammar.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "../llama/sampler.hpp"
#include "../llama/vocabulary.hpp"

/// Compiles a reply's constraint, on any thread, and remembers the last ones.
inline xgrammar::GrammarCompiler grammar_compiler(const Vocabulary& vocabulary,
                                                  const std::vector<llama_token>& eos) {
  const xgrammar::TokenizerInfo tokens(vocabulary.pieces(), xgrammar::VocabType::RAW,
                                       vocabulary.size(), eos);
  constexpr std::int64_t cache_bytes = 256 << 20;
  return {tokens, /*max_threads=*/1, /*cache_enabled=*/true, cache_bytes,
          /*enable_dynamic_compilation=*/true};
}

/// One row's place in a constraint.
class Grammar {
 public:
  explicit Grammar(const xgrammar::CompiledGrammar& compiled) : matcher_(compiled) {}

  void mask(std::vector<float>& logits) {
    std::int64_t words = xgrammar::GetBitmaskSize(static_cast<int>(logits.size()));
    std::vector<std::uint32_t> allowed(static_cast<std::size_t>(words));
    DLTensor tensor{allowed.data(), {kDLCPU, 0}, 1, xgrammar::GetBitmaskDLType(),
                    &words,         nullptr,     0};
    matcher_.FillNextTokenBitmask(&tensor);
    narrow(logits, [&](std::vector<float>& left) {
      for (std::size_t id = 0; id < left.size(); ++id) {
        if ((allowed[id / 32] >> id % 32 & 1U) == 0) left[id] = -INFINITY;
      }
    });
  }

  /// A forced token that it does not allow is passed over. So is an EOS, which a row may outlive.
  void accept(llama_token id) {
    const std::vector<int>& eos = matcher_.GetStopTokenIds();
    if (std::find(eos.begin(), eos.end(), id) == eos.end()) matcher_.AcceptToken(id);
  }

 private:
  xgrammar::GrammarMatcher matcher_;
};
