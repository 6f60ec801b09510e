#pragma once

#include <string>
#include <vector>

#include "sparkops/model/plan.hpp"
#include "sparkops/route/traits.hpp"

namespace sparkops::route {

/// What one route needs from its controller.
struct Need {
  const Traits& traits;
  std::string name;  // Of our objects.
  std::string ns;
  std::string service;
  int port = 0;
  std::vector<std::string> hosts;
  bool tls = false;
  std::string prefix;  // A sub-path to strip, with no last slash. Empty where there is none.
  std::string path_type;
  bool wants_context_header = false;  // The server learns of the prefix only through X-Forwarded-Context.
};

/// What a controller must be given, and what it cannot do.
struct Dressing {
  StringMap ingress;  // Annotations.
  /// The annotations that list steps, each with its separator. The user's steps, a login perhaps, run before ours.
  StringMap chains;
  StringMap service;
  StringMap shortcut;  // For the Service, only while its pod answers and is not Ready.
  /// For a Service with no pods, where the controller drops a route whose pods are gone, and keeps one to this.
  StringMap fallback;
  std::string path;  // Where it is not the wish's own.
  std::string path_type;
  std::string app_protocol;  // Where it is not the standard one.
  std::vector<model::Manifest> extras;
  bool class_by_annotation = false;
  bool always_tls = false;
  bool strips_prefix = false;
  bool sets_context_header = false;
  bool redirects = false;  // From "/p" to the landing page.
  std::vector<std::string> warnings;
  std::string cannot;
};

struct Profile {
  std::string name;        // For --controller.
  std::string controller;  // How an IngressClass's spec.controller starts, where that is settled.
  std::vector<std::string> usual_classes;
  void (*dress)(const Need&, Dressing&);
  bool goes_by_class_name = false;  // It reads no IngressClass, so there need be none.
};

const std::vector<Profile>& profiles();
const Profile* profile_named(std::string_view name);
const Profile* profile_of(const api::Object& ingress_class);

void dress_for_skipper(const Need& need, Dressing& dressing);
void dress_for_traefik(const Need& need, Dressing& dressing);
void dress_for_ingress_nginx(const Need& need, Dressing& dressing);

bool is_plain_path(std::string_view path);
/// A plain path, as a regular expression that matches only itself.
std::string path_pattern(const std::string& path);
/// The pages under the sub-path, without their last slash.
std::string pages_pattern(const Need& need);

inline constexpr const char* only_http1 =
    "speaks only HTTP/1.1 to pods, so it cannot carry gRPC; use another class, or --gateway";

}  // namespace sparkops::route
