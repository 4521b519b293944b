#include <common/command_line.hpp>

#include "batch_loop.hpp"
#include "chat_loop.hpp"
#include "text_loop.hpp"
#include "token_loop.hpp"
#include "turn_loop.hpp"

using namespace loops;

namespace {

struct Family {
  Profile profile;
  void (*run)(Trial&, Bug);
};

struct FaultyLoop {
  const char* name;
  Family family;
  Bug bug;
  Fault rule;
  std::size_t most_tokens = 6;  // in a shrunk scenario
};

std::vector<FaultyLoop> faulty_loops() {
  const Family ids{token_profile, token_loop};
  const Family text{text_profile, text_loop};
  const Family batch{batch_profile, batch_loop};
  const Family chat{chat_profile, chat_loop};
  const Family turn{turn_profile, turn_loop};
  // With more features, a fault of size or of the prompt breaks rules that a report lists before
  // its own.
  Family prompts = turn;
  prompts.profile.features =
      Feature::Eos | Feature::MaxTokens | Feature::ChatPrompt | Feature::Prefill;
  const Family pieces{Feature::Eos, text_loop};
  const Family drafts{Feature::Eos | Feature::Speculation, token_loop};
  const Family repeats{Feature::Eos | Feature::Repetition, token_loop};
  return {
      {"reset on mismatch", ids, Bug::ResetOnMismatch, Fault::MissedStopTokens},
      {"held tokens dropped at another stop", ids, Bug::HeldDroppedAtAnotherStop,
       Fault::LostBeforeStop},
      {"EOS emitted", ids, Bug::EosEmitted, Fault::EosLeaked},
      {"EOS counted", ids, Bug::EosCounted, Fault::WrongCount},
      {"Length beats EOS", ids, Bug::LengthBeatsEos, Fault::WrongReason},
      {"last allowed token not streamed", ids, Bug::LastTokenNotStreamed, Fault::LastTokenLost},
      {"a false callback loses its token", ids, Bug::FalseLosesToken, Fault::LostOnCancel},
      {"a false callback is ignored", ids, Bug::FalseIgnored, Fault::MissedCancel},
      {"one forward pass too many", ids, Bug::OnePassTooMany, Fault::ExtraModelCall},
      {"logprobs out of line", ids, Bug::LogprobsNotHeld, Fault::LogprobsOutOfLine},
      {"speculative step overrun", ids, Bug::StepOverrun, Fault::StepOverrun},
      {"min_tokens one short", ids, Bug::ArmedOneEarly, Fault::EndedBeforeMinimum},
      {"min_tokens one over", ids, Bug::ArmedOneLate, Fault::MissedEos},
      {"only the first EOS id", ids, Bug::OnlyFirstEos, Fault::MissedEos},
      {"one token past the cap", ids, Bug::CapOneLate, Fault::MissedCap},
      {"stale input", ids, Bug::FedFirstToken, Fault::WrongInput},
      {"held text lost at the cap", text, Bug::HeldLostAtCap, Fault::LostAtCap},
      {"held text lost at EOS", text, Bug::HeldLostAtEos, Fault::LostAtEos},
      {"a stop's prefix leaked", text, Bug::PrefixLeaked, Fault::StopLeaked},
      {"a stop missed inside a token", text, Bug::MissedInsideToken, Fault::MissedStopString},
      {"a stop missed across tokens", text, Bug::MissedAcrossTokens, Fault::MissedStopString},
      {"text before a stop lost", text, Bug::TextBeforeStopLost, Fault::LostBeforeStop},
      {"a split character", text, Bug::CharacterSplit, Fault::SplitCharacter},
      {"junk tokens for a finished row", batch, Bug::JunkTokens, Fault::JunkAfterEnd},
      {"junk logprobs for a finished row", batch, Bug::JunkLogprobs, Fault::JunkLogprobs},
      {"junk input for a finished row", batch, Bug::JunkInput, Fault::EndedRowFed},
      {"the first EOS ends the batch", batch, Bug::EndsWithFirstRow, Fault::DependsOnNeighbours},
      {"waits for EOS in all rows at once", batch, Bug::WaitsForAllAtOnce, Fault::NeverEnded},
      // Sizes
      {"a stop's buffer of 64 bytes", text, Bug::StopsOf64Bytes, Fault::EndedEarly},
      {"room for 32 stops", text, Bug::Only32Stops, Fault::MissedStopString},
      {"a piece's buffer of 256 bytes", pieces, Bug::PiecesOf256Bytes, Fault::LostAtEos},
      {"a count of 8 bits", ids, Bug::CountIn8Bits, Fault::MissedCap, 300},
      {"a draft's buffer of 16 tokens", drafts, Bug::DraftOf16, Fault::StepOverrun, 40},
      {"periods of up to 32 tokens", repeats, Bug::PeriodsUpTo32, Fault::MissedRepetition, 140},
      {"a mask of 32 rows", batch, Bug::MaskOf32Rows, Fault::DependsOnNeighbours, 200},
      {"one fallback only", ids, Bug::OneFallback, Fault::MissedStopTokens, 24},
      // Bytes and ids
      {"a piece as a C string", text, Bug::NulEndsPiece, Fault::MissedStopString},
      {"CR dropped", text, Bug::CrDropped, Fault::MissedStopString},
      {"a stop trimmed of its tab", text, Bug::StopsTrimmedOfTabs, Fault::EndedEarly},
      {"case ignored", text, Bug::CaseIgnored, Fault::EndedEarly},
      {"a dot matches any byte", text, Bug::DotMatchesAny, Fault::EndedEarly},
      {"U+FFFD taken for unfinished", text, Bug::ReplacementTakenForUnfinished, Fault::HeldTooLong},
      {"ids of 16 bits", ids, Bug::IdsIn16Bits, Fault::EndedEarly},
      {"id 0 ends a sequence", ids, Bug::ZeroEndsSequence, Fault::MissedStopTokens},
      {"ids matched by their digits", ids, Bug::DigitsRunTogether, Fault::EndedEarly},
      {"ids matched by a hash alone", ids, Bug::HashUnverified, Fault::EndedEarly},
      // What is no part of the row's text
      {"the piece of EOS searched", text, Bug::EosPieceSearched, Fault::LostAtEos},
      {"the prompt searched", text, Bug::PromptSearched, Fault::EndedEarly},
      {"stops cached by the first", text, Bug::StopsCachedByFirst, Fault::StateCarriedOver},
      // Markup
      {"a quoted <think> opens reasoning", chat, Bug::QuotedThinkOpens, Fault::WrongChannel},
      {"indentation dropped", chat, Bug::IndentationDropped, Fault::WrongBlanks},
      {"an unclosed call lost", chat, Bug::UnclosedCallLost, Fault::TextLost},
      {"a hidden token sent", turn, Bug::HiddenSent, Fault::HiddenLeaked, 8},
      {"</think> sent as reasoning", turn, Bug::CloserSent, Fault::MarkerLeaked},
      {"a budget one token late", turn, Bug::BudgetOneLate, Fault::WrongBudget},
      {"a budget that counts every token", turn, Bug::BudgetCountsAll, Fault::WrongBudget, 8},
      {"a budget that splits a character", turn, Bug::BudgetSplitsCharacter, Fault::WrongBudget, 8},
      {"the prompt's <think> missed", prompts, Bug::OpenedThinkingMissed, Fault::WrongChannel},
      {"an earlier turn's <think> read", prompts, Bug::EarlierTurnRead, Fault::WrongChannel, 8},
      {"the prefill ignored", prompts, Bug::PrefillIgnored, Fault::WrongChannel, 12},
      {"reasoning_tokens one short", turn, Bug::ReasoningCountShort, Fault::WrongReasoningCount},
      {"the thinking's logprobs listed", turn, Bug::ThoughtsLogprobs, Fault::WrongAnswerLogprobs},
      {"every call has index 0", turn, Bug::IndexAlwaysZero, Fault::WrongCallIndex, 8},
  };
}

/// The most tokens in any shrunk scenario, or nothing if some seed's report is wrong. The rule
/// must be the first that the report lists.
std::optional<std::size_t> catch_under_every_seed(const FaultyLoop& loop, std::size_t seeds,
                                                  bool verbose) {
  std::size_t longest = 0;
  for (std::size_t seed = 1; seed <= seeds; ++seed) {
    CheckOptions options;
    options.seed = seed;
    const Report report = check(
        loop.family.profile, [&](Trial& trial) { loop.family.run(trial, loop.bug); }, options);
    for (const Failure& failure : report.failures)
      longest = std::max(longest, testing::detail::size_of(failure.scenario).first);
    const bool caught = report.find(loop.rule) && report.failures[0].fault == loop.rule &&
                        longest <= loop.most_tokens;
    if (!caught || (verbose && seed == 1)) fmt::print("{}\n", report);
    if (!caught) return std::nullopt;
  }
  return longest;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Runs the harness on loops that each have one fault.", "faults");
  std::size_t seeds = 10;
  bool verbose = false;
  app.add_option("--seeds", seeds, "How many to try")->check(at_least(1))->capture_default_str();
  app.add_flag("--reports", verbose, "Print each loop's report");
  return run_main(app, argc, argv, [&] {
    const std::vector<FaultyLoop> all = faulty_loops();
    std::size_t caught = 0;
    for (const FaultyLoop& loop : all) {
      const auto tokens = catch_under_every_seed(loop, seeds, verbose);
      fmt::print(
          "{:<36} {}\n", loop.name,
          tokens ? fmt::format("tokens: {}  {}", *tokens, broken_rule(loop.rule)) : "MISSED");
      if (tokens) ++caught;
    }
    fmt::print("{} of {} faulty loops caught\n", caught, all.size());
    return caught == all.size() ? 0 : 1;
  });
}
