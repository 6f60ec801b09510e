#include "kinds/deployment/edits.hpp"

#include <algorithm>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/drift/meaning.hpp"
#include "sparkops/kinds/spark/releases.hpp"
#include "sparkops/kinds/spark/server.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/spelling.hpp"

namespace sparkops::deployment {
namespace {

/// In `container.image=OLD`, but not where OLD is only the start of another name.
std::string with_image_setting(std::string words, const std::string& from, const std::string& to) {
  const std::string setting = "container.image=" + from;
  for (std::size_t at = words.find(setting); at != std::string::npos; at = words.find(setting, at + 1)) {
    const std::size_t end = at + setting.size();
    if (end == words.size() || text::contains(" \t\n\"';\\", {&words[end], 1}))
      words.replace(end - from.size(), from.size(), to);
  }
  return words;
}

void replace_image(Json& container, const std::string& from, const std::string& to) {
  if (json::text(container, "image") == from) container["image"] = to;
  for (const char* list : {"command", "args"}) {
    for (std::size_t index = 0; index < json::list(container, list).size(); ++index)
      container[list][index] = with_image_setting(json::text(container[list][index]), from, to);
  }
  for (std::size_t index = 0; index < json::list(container, "env").size(); ++index) {
    if (Json& variable = container["env"][index]; json::text(variable, "value") == from) variable["value"] = to;
  }
}

Json with_defaults_of(Json pod, const Json& stored_pod) {
  const Json meaning = drift::meaning_of(pod);
  const Json leaves = stored_pod.flatten();
  for (const auto& [path, value] : json::fields(leaves)) {
    const Json::json_pointer field(path);
    // drift::meaning_of ignores serviceAccount and schedulingGates, but the API server acts on them.
    const bool is_removed_account = path == "/spec/serviceAccount" && value != json::at(pod, "spec.serviceAccountName");
    if (value.is_null() || is_removed_account || path.starts_with("/spec/schedulingGates") || pod.contains(field) ||
        !pod.contains(field.parent_pointer()) || !pod[field.parent_pointer()].is_object())
      continue;
    Json with_it = pod;
    with_it[field] = value;
    if (drift::meaning_of(with_it) == meaning) pod = std::move(with_it);
  }
  return pod;
}

}  // namespace

model::SpecEdit with_image(const Server& server, Json spec, const std::string& image) {
  const std::string old_image = json::text(server.container, "image");
  Json& pod = json::place(spec, "template.spec");
  for (const char* list : {"containers", "initContainers"}) {
    for (std::size_t index = 0; index < json::list(pod, list).size(); ++index)
      replace_image(pod[list][index], old_image, image);
  }
  model::SpecEdit edit;
  if (image != old_image && server.hidden.empty() && spark::lacks_pod_ip_setting(server.conf, image)) {
    Json& container = model::main_container(spec["template"], server.name());
    if (Json edited = with_settings(container, server.command, {{spark::pod_ip_setting, "false"}}); !edited.is_null()) {
      container = std::move(edited);
      edit.notes.push_back(spark::note_on_pod_ip_setting());
    }
  }
  edit.spec = std::move(spec);
  return edit;
}

std::optional<ExecutorsLeftBehind> executors_left_behind(const Server& moved, const std::string& old_image,
                                                         bool has_live_executors) {
  const std::string image = json::text(moved.container, "image");
  const auto is_of_another_release = [&](const std::string& other) { return !spark::are_of_one_release(image, other); };
  const std::string master = spark::setting(moved.conf, "spark.master");
  // A command line wins over any file.
  const bool is_local = master.starts_with("local") && !has_live_executors &&
                        (moved.hidden.empty() || moved.command.conf.contains("spark.master"));
  if (is_local) return std::nullopt;
  if (const auto apart = spark::executors_of_own_master(moved.conf))
    return {{apart->cause, apart->hint, is_of_another_release(old_image)}};
  for (const std::string key : {"spark.kubernetes.executor.container.image", "spark.kubernetes.container.image"}) {
    const std::string theirs = spark::setting(moved.conf, key);
    if (theirs == image) return std::nullopt;
    if (text::contains(theirs, "$")) break;
    if (!theirs.empty())
      return {{fmt::format("the executors stay on {}, by {}", theirs, key),
               "Change that setting first, where it is set, and run this again. Or roll the server out with -f.",
               is_of_another_release(theirs)}};
  }
  return {{"the executors' image cannot be read, since " +
               (moved.hidden.empty() ? "no visible setting names it" : moved.hidden),
           "Change both images in their source, and roll that out with -f. Or give the server's command --conf "
           "spark.kubernetes.container.image=" +
               old_image + ", which --image then moves, or --master local[*] if it has no executors.",
           is_of_another_release(old_image)}};
}

model::SpecEdit with_token_login(const Server& server, Json spec, const std::string& resource) {
  Json& container = model::main_container(spec["template"], server.name());
  model::remove_named(container, "env", spark::token_variable);
  model::add_secret_env(container, spark::token_variable, spark::token_secret_name(resource), spark::token_key);
  json::place(spec, "template.metadata.labels")[api::keys::login] = "token";
  return {std::move(spec)};
}

Json completed_from(Json file_spec, const Json& stored_spec) {
  for (const auto& [key, stored] : json::fields(stored_spec)) {
    if (!file_spec.contains(key) && !text::is_one_of(key, {"minReadySeconds", "template"})) file_spec[key] = stored;
  }
  for (const char* key : {"strategy", "updateStrategy"}) {
    const Json& stored = json::member(stored_spec, key);
    if (stored.is_null() || !text::is_one_of(json::text(file_spec[key], "type"), {"", json::text(stored, "type")}))
      continue;
    Json merged = stored;
    merged.merge_patch(file_spec[key]);
    file_spec[key] = std::move(merged);
  }
  // volumeClaimTemplates cannot be edited, and the API server fills many defaults into them.
  if (stored_spec.contains("volumeClaimTemplates")) {
    const auto changes =
        model::edits_between(json::member(stored_spec, "volumeClaimTemplates"), file_spec["volumeClaimTemplates"], "");
    if (std::ranges::none_of(changes, [](const model::Change& change) { return change.after.has_value(); }))
      file_spec["volumeClaimTemplates"] = json::member(stored_spec, "volumeClaimTemplates");
  }
  if (json::member(file_spec, "template").is_object() && stored_spec.contains("template"))
    file_spec["template"] =
        with_defaults_of(model::without_omitted(file_spec["template"]), json::member(stored_spec, "template"));
  return restart_mark.kept_in(std::move(file_spec), stored_spec);
}

}  // namespace sparkops::deployment
