#pragma once

#include <array>

#include "sparkops/kinds/spark/conf.hpp"
#include "sparkops/model/rolling.hpp"

/// What is known to break between releases of Spark. A trial would find it too, but these rules name the remedy, and
/// apply where no trial can run.
namespace sparkops::spark {

using Release = std::array<int, 3>;

/// From Spark 4.3 it is on by default, and executors are then told to dial the address that the driver binds.
inline const std::string pod_ip_setting = "spark.kubernetes.executor.useDriverPodIP";

/// Empty where the tag does not look like a release of Spark.
std::optional<Release> release_in_tag(const std::string& image);

/// Whether the tags show that the two images have one release.
bool are_of_one_release(const std::string& image, const std::string& other);

/// Why no edit of the resource moves its executors, where they run under a standalone master or YARN.
std::optional<model::Refusal> executors_of_own_master(const Conf& conf);

/// Sets the spec's version field at `path` to a new image's tag, if that is a release. The version decides which logins
/// are offered.
void move_version(const std::string& path, const std::string& old_image, const std::string& image,
                  model::SpecEdit& edit);

/// Whether the settings need `pod_ip_setting` turned off for that image, and do not name it. With no release in its
/// tag, an image is taken for the newest.
bool lacks_pod_ip_setting(const Conf& conf, const std::string& image);
model::Note note_on_pod_ip_setting();

/// Why no executor of that release could reach its driver. `remedy` says where the setting goes.
std::optional<model::Refusal> refuse_release(const Conf& conf, std::optional<Release> release,
                                             const std::string& remedy);
/// As `spark-submit --version` printed it in the server's image.
std::optional<Release> release_in(const std::vector<model::ImageReport>& reports);

}  // namespace sparkops::spark
