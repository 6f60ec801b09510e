#include <algorithm>
#include <ostream>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/view/plan.hpp"

namespace sparkops::view {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& prefix)
      : path_(fs::temp_directory_path() / (prefix + crypto::random_hex(12))) {
    fs::create_directory(path_);
    fs::permissions(path_, fs::perms::owner_all);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// A pod is shown by the fields that differ, since the rest of a live one is the operator's and the kubelet's.
std::string side_of(const model::Step& step, bool live) {
  if (step.action() == (live ? model::Action::Create : model::Action::Delete)) return {};
  Json object = mask::document(live ? step.live() : step.desired());
  if (step.action() == model::Action::Update || object.is_null()) {
    if (object.is_null()) object = ref_data(step.target);
    for (const model::Change& whole : step.changes) {
      for (const model::Change& change : whole.as_shown()) {
        if (const auto& value = live ? change.before : change.after) object["changed"][change.field] = *value;
      }
    }
    if (!live && step.action() == model::Action::Replace) object["restartsBecause"] = step.reasons;
  }
  return manifest::to_yaml(object);
}

}  // namespace

void run_external_diff(const Console& console, const std::string& command, const std::vector<model::Plan>& plans) {
  const ScratchFolder live("LIVE-");
  const ScratchFolder merged("MERGED-");
  for (const model::Plan& plan : plans) {
    for (const model::Step& step : plan.steps) {
      const api::Ref& ref = step.target;
      const std::string name = text::replace_all(
          fmt::format("{}.{}.{}.{}", ref.type.api_version(), ref.type.kind, ref.ns, ref.name), "/", ".");
      system::replace_file(live.path() / name, side_of(step, true));
      system::replace_file(merged.path() / name, side_of(step, false));
    }
  }
  const std::vector<std::string> words = text::split(text::trim(command), ' ');
  system::Program program{.words = {words.at(0), live.path().string(), merged.path().string()}};
  std::copy_if(words.begin() + 1, words.end(), std::back_inserter(program.words), [](const std::string& word) {
    return !word.empty() && std::ranges::all_of(word, [](unsigned char character) {
      return std::isalnum(character) != 0 || character == '=' || character == '-';
    });
  });
  const auto result = system::run(program);
  if (!result || result->status > 1)
    throw Error(Fault::Failed, "KUBECTL_EXTERNAL_DIFF",
                words[0] + (result ? fmt::format(" exited with code {}", result->status) : " was not found"));
  console.out() << result->output;
}

}  // namespace sparkops::view
