#pragma once

#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "run_check.hpp"
#include "simplify.hpp"
#include "size.hpp"

namespace tokenstop::testing::detail {

/// A run in which a loop broke a rule. A report shows this very run, as another may differ.
struct Counterexample {
  std::shared_ptr<const Run> run;
  std::shared_ptr<const Run> before;  // the loop's previous run, if any
  Aspects where;
  std::set<std::size_t> rows;  // those that broke it

  void add(const Violation& violation) {
    where.set(bit_of(violation.aspect));
    if (violation.row) rows.insert(*violation.row);
  }
};

inline auto size_of(const Counterexample& example) { return size_of(example.run->scenario()); }

using Counterexamples = std::map<Fault, Counterexample>;

inline bool same_output(const Run& left, const Run& right) {
  const auto output = [](const Run::Row& row) {
    const auto all_of = [](const auto& log) {
      return log ? streamed_in(*log) : decltype(streamed_in(*log))();
    };
    const Returned& returned = row.returned;
    return std::tuple(all_of(row.streamed.text), all_of(row.streamed.tokens), returned.text,
                      returned.tokens, returned.sampled, returned.answer, returned.reasoning);
  };
  for (std::size_t row = 0; row < left.rows.size(); ++row) {
    if (output(left.rows[row]) != output(right.rows[row])) return false;
  }
  return left.model().calls().size() == right.model().calls().size();
}

/// Runs a loop and finds the cause of what goes wrong. Poison in a row of a batch may be a missed
/// stop or a row that was not frozen, so a failing row is run again in simpler scenarios.
class Diagnoser {
 public:
  Diagnoser(const Profile& declared, const Adapter& adapter)
      : profile_(completed(declared)), adapter_(adapter) {}

  const Profile& profile() const { return profile_; }
  Aspects checked() const { return checked_; }
  bool model_was_called() const { return model_was_called_; }

  /// Runs the loop, and gives what it did wrong.
  std::vector<Violation> run(const Scenario& scenario) {
    last_run_ = std::make_shared<Run>(scenario, profile_, adapter_);
    model_was_called_ |= !last_run_->model().calls().empty();
    Verdict verdict = check_run(*last_run_, profile_, checked_);
    checked_ = verdict.checked;
    if (verdict.violations.empty() && passed_.size() < 32) passed_.push_back(scenario);
    return std::move(verdict.violations);
  }

  Counterexamples diagnose(const Scenario& scenario) {
    Counterexample example{nullptr, last_run_, {}, {}};
    const std::vector<Violation> violations = run(scenario);
    example.run = last_run_;

    Counterexamples simpler;
    std::map<std::size_t, bool> is_explained;  // by row: it also fails in a simpler scenario
    for (const Violation& violation : violations) {
      if (!violation.row || is_explained.count(*violation.row) != 0) continue;
      Counterexamples found = diagnose_simpler(scenario, violation);
      is_explained[*violation.row] = !found.empty();
      simpler.merge(found);
    }

    Counterexamples own;
    for (const Violation& violation : violations) {
      // Any one row's fault can account for a throw, a runaway, or the calls of the model.
      const bool concerns_all_rows = !violation.row || is_abort(violation.fault);
      if (concerns_all_rows ? !simpler.empty() : is_explained[*violation.row]) continue;
      const Fault fault = concerns_all_rows ? violation.fault : cause_of(violation, scenario);
      own.emplace(fault, example).first->second.add(violation);
    }
    simpler.merge(own);
    return simpler;
  }

  /// One run, if it shows any fault that may come of an earlier one.
  std::optional<Counterexample> try_to_break(const Scenario& scenario) {
    Counterexample example{nullptr, last_run_, {}, {}};
    for (const Violation& violation : run(scenario)) {
      // An omission is seen only once the loop has returned that thing, and so may be seen late.
      if (violation.fault == Fault::NotReturned || contains(profile_.waived, violation.fault))
        continue;
      example.add(violation);
    }
    example.run = last_run_;
    return example.where.any() ? std::optional(example) : std::nullopt;
  }

  /// Whether the loop fails in the same way again, both at once and after a harmless request.
  bool is_repeatable(const Counterexample& example) {
    const Scenario scenario = example.run->scenario();
    const auto repeats = [&] {
      return !run(scenario).empty() && same_output(*last_run_, *example.run);
    };
    if (!repeats()) return false;
    run_harmless();
    return repeats();
  }

  /// Runs the smallest scenario that has passed, to flush what the last one left behind.
  void run_harmless() {
    const Scenario* smallest = nullptr;
    for (const Scenario& scenario : passed_) {
      if (scenario.rows.front().samples.empty()) continue;
      if (!smallest || size_of(scenario) < size_of(*smallest)) smallest = &scenario;
    }
    if (smallest) run(Scenario(*smallest));
  }

  /// One of the first scenarios that passed, if it now fails, as when a cache has filled.
  std::optional<Counterexample> find_relapse() {
    for (const Scenario& scenario : std::vector(passed_)) {
      if (auto example = try_to_break(scenario)) return example;
    }
    return std::nullopt;
  }

 private:
  Counterexamples diagnose_simpler(const Scenario& scenario, const Violation& violation) {
    if (const auto simpler = simplified(scenario, *violation.row)) return diagnose(*simpler);
    if (violation.fault != Fault::EndedBeforeMinimum) return {};
    // A limit of the loop's own ends a row within the minimum too, with no stop in sight.
    const auto plain = without_stops(scenario, profile_);
    Counterexamples found = plain ? diagnose(*plain) : Counterexamples();
    return found.count(Fault::EndedEarly) != 0 ? found : Counterexamples();
  }

  /// For a row that is right in the simpler scenario, or that has none.
  Fault cause_of(const Violation& violation, const Scenario& scenario) {
    const Fault fault = violation.fault;
    if (scenario.rows.size() > 1) {
      if (is_missed_ending(fault)) return Fault::JunkAfterEnd;
      return fault == Fault::JunkLogprobs ? fault : Fault::DependsOnNeighbours;
    }
    if (scenario.rows[0].max_reasoning_tokens) return Fault::WrongBudget;
    if (is_missed_ending(fault)) return scenario.rows[0].steps.empty() ? fault : Fault::StepOverrun;
    return is_due_to_invalid_bytes(violation, scenario) ? Fault::SplitCharacter : fault;
  }

  /// Text that is lost or changed at any ending, when the same scenario in ASCII passes.
  bool is_due_to_invalid_bytes(const Violation& violation, const Scenario& scenario) {
    const bool is_text =
        violation.aspect == Aspect::StreamedText || violation.aspect == Aspect::ReturnedText;
    if (!is_text || violation.fault == Fault::SplitCharacter || profile_.raw_bytes ||
        !decode(text_of(scenario.rows[0].samples)).replaced) {
      return false;
    }
    const std::optional<Scenario> ascii = in_ascii(scenario, profile_);
    return ascii && run(*ascii).empty();
  }

  Profile profile_;
  const Adapter& adapter_;
  std::shared_ptr<const Run> last_run_;
  std::vector<Scenario> passed_;  // the first few
  Aspects checked_;
  bool model_was_called_ = false;
};

}  // namespace tokenstop::testing::detail
