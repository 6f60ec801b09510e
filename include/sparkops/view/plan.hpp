#pragma once

#include "sparkops/model/plan.hpp"
#include "sparkops/view/output.hpp"

namespace sparkops::view {

struct Totals {
  std::size_t resources = 0;
  std::size_t different = 0;
  std::map<model::Action, std::size_t> steps;
  std::size_t restarts = 0;
  std::size_t unknown = 0;            // Resources with a doubt.
  std::vector<std::string> left_out;  // A sentence for each part that was not compared.

  void add(const model::Plan& plan);
};

Json ref_data(const api::Ref& ref);
Json refusals_data(const std::vector<model::Refusal>& refusals);
void print_notes(const Console& console, const std::vector<model::Note>& notes);
/// Prints each doubt as a note, with why it is unknown and what would settle it.
void print_doubts(const Console& console, const model::Plan& plan);
void print_withheld(const Console& console, const std::vector<model::Refusal>& withheld);
Json plan_data(const model::Plan& plan);
Json changes_data(const std::vector<model::Change>& changes);
Json doubts_data(const std::vector<model::Doubt>& doubts);
Json totals_data(const Totals& totals);

/// Steps on pods that read the same, and are shown once.
struct AlikeSteps {
  const model::Step* step = nullptr;
  std::vector<std::string> targets;
};
std::vector<AlikeSteps> alike_steps(const model::Plan& plan);
std::vector<model::Refusal> all_refusals(const model::Plan& plan);
std::string summary_of(const Totals& totals);

enum class Evidence { Hidden, Shown };

void print_change(const Console& console, const model::Change& change, Evidence evidence = Evidence::Hidden);
/// Prints each object with its changed fields and the reasons. The plan's notes go to stderr.
void print_plan(const Console& console, const model::Plan& plan, Evidence evidence = Evidence::Hidden);
void print_totals(const Console& console, const Totals& totals);

/// A comment for a pull request, within GitHub's limit on its length. `errors` are of resources that have no plan.
std::string markdown_of(const std::vector<model::Plan>& plans, const std::vector<std::string>& errors,
                        const std::vector<std::string>& left_out = {});

/// Runs the program in KUBECTL_EXTERNAL_DIFF on a folder of live objects and one of wanted ones, as kubectl does.
void run_external_diff(const Console& console, const std::string& command, const std::vector<model::Plan>& plans);

}  // namespace sparkops::view
