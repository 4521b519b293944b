#include <tokenstop/testing/catch2.hpp>

#include "../support/catch.hpp"
#include "../support/differential.hpp"
#include "batch_loop.hpp"
#include "chat_loop.hpp"
#include "text_loop.hpp"
#include "token_loop.hpp"

using namespace loops;

namespace {

const CheckOptions thorough{1, SCENARIOS};

/// Takes the first stop in the list that it finds, holds back a fixed window, and returns every
/// token that it sampled.
void windowed_loop(Trial& trial) {
  const Script& rules = trial.script();
  const auto on_text = trial.text_callback();
  std::size_t window = 0;
  for (const std::string& stop : rules.stop_strings) window = std::max(window, stop.size());
  std::string text;
  std::size_t sent = 0;
  Ids ids;
  bool stopped = false;
  while (!stopped && rules.max_tokens != ids.size()) {
    const Sample token = trial.model().next();
    ids.push_back(token.id);
    stopped = contains(rules.eos, token.id);
    if (!stopped) text += token.piece;
    for (const std::string& stop : rules.stop_strings) {
      const std::size_t at = stopped ? std::string::npos : text.find(stop);
      if (at == std::string::npos) continue;
      text.resize(at + (rules.include_stop ? stop.size() : 0));
      stopped = true;
    }
    for (; sent + window < text.size(); ++sent) on_text(text.substr(sent, 1));
  }
  on_text(text.substr(sent));
  trial.returned().text = text;
  trial.returned().tokens = ids;
  trial.returned().finish_reason = stopped ? "stop" : "length";
}

/// Samples from logits with its own softmax, masks EOS below the minimum, and compacts its batch.
void compacting_loop(Trial& trial) {
  ScriptedModel& model = trial.model();
  std::vector<Feed> live;
  for (std::size_t row = 0; row < trial.rows(); ++row) {
    live.push_back({row, 5});  // the prompt's last token
    trial.returned(row).text.emplace();
    trial.returned(row).logprobs.emplace();
  }
  for (std::size_t step = 1; !live.empty(); ++step) {
    std::vector<float> all = model.next_batch_logits(live);
    float* logits = all.data();
    for (const Feed& feed : std::exchange(live, {})) {
      const Script& rules = trial.script(feed.row);
      float* const end = logits + model.vocabulary_size();
      float sum = 0;
      for (const float* logit = logits; logit != end; ++logit) sum += std::exp(*logit);
      if (step <= rules.min_tokens) logits[rules.eos[0]] = -INFINITY;
      const auto id = static_cast<Token>(std::max_element(logits, end) - logits);
      if (id != rules.eos[0]) {
        *trial.returned(feed.row).text += model.piece(id);
        trial.returned(feed.row).logprobs->push_back(logits[id] - std::log(sum));
        if (rules.max_tokens != step) live.push_back({feed.row, id});
      }
      logits = end;
    }
  }
}

/// Takes the stop that ends first, and of those that end together, the first in the list.
void bytewise_loop(Trial& trial) {
  const Script& rules = trial.script();
  std::string& text = trial.returned().text.emplace();
  for (Sample token = trial.model().next(); token.id != rules.eos[0];
       token = trial.model().next()) {
    for (const char byte : token.piece) {
      text += byte;
      for (const std::string& stop : rules.stop_strings) {
        const std::size_t at = text.size() - std::min(text.size(), stop.size());
        if (text.compare(at, stop.size(), stop) == 0) return text.resize(at);
      }
    }
  }
}

/// Withholds or keeps the whole of each token that has part of the stop.
void whole_token_loop(Trial& trial) {
  const Script& rules = trial.script();
  std::string& text = trial.returned().text.emplace();
  std::vector<std::size_t> starts;
  for (Sample token = trial.model().next(); token.id != rules.eos[0];
       token = trial.model().next()) {
    starts.push_back(text.size());
    text += token.piece;
    const std::size_t cut = find_stop(text, starts.back(), rules.stop_strings, Bug::None);
    if (cut == std::string::npos) continue;
    while (starts.back() > cut) starts.pop_back();
    if (!rules.include_stop) text.resize(starts.back());
    return;
  }
}

}  // namespace

TEST_CASE("Stream passes the harness") {
  Profile profile = differential::everything();
  profile.features = ~(Feature::Batch | Feature::Markup);
  profile.raw_bytes = GENERATE(false, true);
  CHECK_THAT(check(profile, differential::stream_adapter, thorough), Passes());
}

TEST_CASE("BatchDecodeLoop passes the harness, with only a chat skipped") {
  const Profile profile = differential::everything(GENERATE(Layout::Padded, Layout::Compact));
  const Report report = check(profile, differential::loop_adapter(profile), thorough);
  CHECK_THAT(report, Passes());
  CHECK_THAT(to_string(report),
             mentions("Skipped: streamed channels, ") && mentions("channel order, markup, "));
}

TEST_CASE("BatchDecodeLoop passes the harness with a markup") {
  Profile profile = differential::everything();
  profile.features = profile.features | Feature::Markup;
  CHECK_THAT(check(profile, differential::loop_adapter(profile), thorough), Passes());
}

TEST_CASE("the faulty loops pass once their fault is taken out") {
  CHECK_THAT(check(
                 token_profile, [](Trial& trial) { token_loop(trial, Bug::None); }, thorough),
             Passes());
  CHECK_THAT(check(
                 text_profile, [](Trial& trial) { text_loop(trial, Bug::None); }, thorough),
             Passes());
  CHECK_THAT(check(
                 batch_profile, [](Trial& trial) { batch_loop(trial, Bug::None); }, thorough),
             Passes());
  CHECK_THAT(check(
                 chat_profile, [](Trial& trial) { chat_loop(trial, Bug::None); }, thorough),
             Passes());
}

TEST_CASE("a loop with list order, a safe window and untrimmed tokens passes, if it says so") {
  Profile profile(Feature::SeveralEos | Feature::StopStrings | Feature::ZeroBudget |
                  Feature::EmptyPieces);
  profile.stop = Inclusion::PerScript;
  profile.tie_break = TieBreak::ListOrder;
  profile.holdback = Holdback::Safe;
  profile.tokens = TokenList::AllSampled;
  CHECK_THAT(check(profile, windowed_loop, thorough), Passes());

  SECTION("another tie-break") { profile.tie_break = TieBreak::FirstStart; }
  SECTION("exact holdback") {
    profile.holdback = Holdback::Exact;
    CHECK(check(profile, windowed_loop).hints ==
          std::vector<std::string>{
              "With `holdback = Holdback::Safe` in its profile, the loop passes."});
  }
  SECTION("trimmed tokens") { profile.tokens = TokenList::Trimmed; }
  CHECK_THAT(check(profile, windowed_loop), !Passes());
}

TEST_CASE("a loop that reads logits and compacts its batch passes, if it says so") {
  Profile profile(Feature::Eos | Feature::MaxTokens | Feature::MinTokens | Feature::RulesPerRow);
  profile.layout = Layout::Compact;
  profile.masks_early_eos = true;
  CHECK_THAT(check(profile, compacting_loop, thorough), Passes());
  profile.layout = Layout::Padded;
  CHECK_THAT(check(profile, compacting_loop), Finds(Fault::EndedRowFed));
}

TEST_CASE("a loop that lists a stop's tokens but not EOS passes, if it says so") {
  Profile profile(Feature::Eos | Feature::StopStrings | Feature::MaxTokens);
  profile.tie_break = TieBreak::ListOrder;
  profile.holdback = Holdback::Safe;
  profile.tokens = TokenList::AllButEos;
  const auto adapter = [](Trial& trial) {
    windowed_loop(trial);
    Ids& ids = *trial.returned().tokens;
    if (ids.back() == trial.script().eos[0]) ids.pop_back();
  };
  CHECK_THAT(check(profile, adapter), Passes());
}

TEST_CASE("a loop that makes rows wait passes, if it says so") {
  Profile profile = differential::everything(Layout::Compact);
  CHECK_THAT(check(profile, differential::loop_adapter(profile, 2), {1, 200}), !Passes());
  profile.runs_rows_together = false;
  const Report report = check(profile, differential::loop_adapter(profile, 2));
  CHECK_THAT(report, Passes());
  CHECK_THAT(to_string(report), mentions("Skipped: model inputs, model calls, "));
}

TEST_CASE("a loop that takes the first end and then the list's order passes, and is told how") {
  Profile profile(Feature::Eos | Feature::StopStrings);
  const Report undeclared = check(profile, bytewise_loop);
  CHECK_THAT(undeclared, !Passes());
  CHECK(undeclared.hints ==
        std::vector<std::string>{
            "With `tie_break = TieBreak::FirstEndThenListOrder` in its profile, the loop passes."});
  CHECK_THAT(to_string(undeclared), mentions("FirstEndThenListOrder"));
  profile.tie_break = TieBreak::FirstEndThenListOrder;
  CHECK_THAT(check(profile, bytewise_loop, thorough), Passes());
}

TEST_CASE("a loop that cuts at whole tokens passes, and is told how") {
  Profile profile(Feature::Eos | Feature::StopStrings | Feature::EmptyPieces);
  profile.stop = Inclusion::PerScript;
  profile.tie_break = TieBreak::FirstStart;
  CHECK(check(profile, whole_token_loop).hints ==
        std::vector<std::string>{"With `cut = Cut::WholeTokens` in its profile, the loop passes."});
  profile.cut = Cut::WholeTokens;
  CHECK_THAT(check(profile, whole_token_loop, thorough), Passes());
}
