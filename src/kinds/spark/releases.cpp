#include "sparkops/kinds/spark/releases.hpp"

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/builders.hpp"
#include "sparkops/model/image.hpp"

namespace sparkops::spark {
namespace {

constexpr Release has_setting{4, 1, 0};
constexpr Release on_by_default{4, 3, 0};

bool dials_wildcard(const Conf& conf, Release release) {
  const bool is_on_there =
      conf.contains(pod_ip_setting) ? is_on(conf, pod_ip_setting) && release >= has_setting : release >= on_by_default;
  return is_on_there && has_executors(conf) &&
         text::is_one_of(setting(conf, "spark.driver.bindAddress"), {"0.0.0.0", "::", "[::]"});
}

}  // namespace

std::optional<Release> release_in_tag(const std::string& image) {
  const auto release = model::parse_version(model::image_tag(image));
  return release >= Release{3, 0, 0} && release < Release{10, 0, 0} ? release : std::nullopt;
}

bool are_of_one_release(const std::string& image, const std::string& other) {
  return release_in_tag(image) && release_in_tag(image) == release_in_tag(other);
}

std::optional<model::Refusal> executors_of_own_master(const Conf& conf) {
  const std::string master = setting(conf, "spark.master");
  if (!text::starts_with_any(master, {"spark:", "yarn"})) return std::nullopt;
  return model::Refusal{"its executors run the Spark of their own master, " + master,
                        "Upgrade that too, and roll the server out with -f."};
}

void move_version(const std::string& path, const std::string& old_image, const std::string& image,
                  model::SpecEdit& edit) {
  const std::string stated = json::text(edit.spec, path);
  const auto next = release_in_tag(image);
  // Another repository's tags may be someone's own numbering.
  const bool tags_are_releases = text::contains_any("/" + image, {"/spark:", "/spark-py:"}) ||
                                 (model::match_image(image, old_image) == model::ImageMatch::OtherTag &&
                                  release_in_tag(old_image) == model::parse_version(stated));
  if (stated.empty() || image == old_image || !next || next == model::parse_version(stated) || !tags_are_releases)
    return;
  json::place(edit.spec, path) = model::format_version(*next);
  edit.notes.push_back(model::info(
      fmt::format("spec.{} moves with the image, from {} to {}", path, stated, model::format_version(*next))));
}

bool lacks_pod_ip_setting(const Conf& conf, const std::string& image) {
  return !conf.contains(pod_ip_setting) && dials_wildcard(conf, release_in_tag(image).value_or(on_by_default));
}

model::Note note_on_pod_ip_setting() {
  return model::info(fmt::format(
      "{}=false is stored with the image: from Spark 4.3, executors would otherwise dial the driver at 0.0.0.0",
      pod_ip_setting));
}

std::optional<model::Refusal> refuse_release(const Conf& conf, std::optional<Release> release,
                                             const std::string& remedy) {
  if (!release || !dials_wildcard(conf, *release)) return std::nullopt;
  return model::Refusal{
      fmt::format("no executor of Spark {} could start: {} has it dial the driver at {}",
                  model::format_version(*release), pod_ip_setting, setting(conf, "spark.driver.bindAddress")),
      remedy};
}

std::optional<Release> release_in(const std::vector<model::ImageReport>& reports) {
  constexpr std::string_view lead = "   version ";  // In the banner, which comes before Scala's version.
  const std::size_t at = reports.empty() ? std::string::npos : reports.front().output.find(lead);
  if (at == std::string::npos) return std::nullopt;
  return model::parse_version(text::cut(reports.front().output.substr(at + lead.size()), '\n').first);
}

}  // namespace sparkops::spark
