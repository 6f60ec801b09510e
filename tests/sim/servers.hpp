#pragma once

#include "sim/world.hpp"

/// What Spark's UI and Ray's dashboard answer.
namespace sparkops::sim {

/// The pod's answer, as the API server's proxy passes it on.
kube::Response answer_at_port(const World& world, const Version& pod, int port, const std::string& path);
kube::Response refused_at(int port);
std::string log_of(const World& world, const Version& pod);

bool has_work(const World& world, const Version& server);
/// Whether that page shows work. A busy server shows its work on one page only, so a run must read them all.
bool shows_work(const World& world, const Version& server, const std::string& path);
bool fails_work(const World& world, const Version& server);
bool has_application(const World& world, const Version& head);
/// The application's status in Serve's words, on a head that has the application.
std::string application_status(const World& world, const Version& head);
inline constexpr const char* application_name = "greeter";
Json application_config();
/// The paths that must all be read to know that a server has no work.
std::vector<std::string> listings_of(const Version& server);

}  // namespace sparkops::sim
