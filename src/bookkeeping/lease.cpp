#include "sparkops/bookkeeping/lease.hpp"

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/kube/optional_read.hpp"
#include "sparkops/platform/host.hpp"

namespace sparkops::bookkeeping {

namespace {

/// "alice (root@vm, process 924)". The part in brackets tells two runs of one user apart.
std::string new_identity(kube::Client& client) {
  const std::string local_user = system::local_user();
  const auto user = kube::if_possible([&] { return client.user_name(); }).value;
  return fmt::format("{} ({}, process {})", user.value_or(local_user), local_user, platform::process_id());
}

}  // namespace

std::string bookkeeping_name(const api::Ref& resource) {
  return api::fitted_name(fmt::format("sparkops-{}-{}", resource.type.word(), resource.name));
}

api::Ref lease_of(const api::Ref& resource) {
  return {api::types::lease, resource.ns, bookkeeping_name(resource)};
}

std::string live_holder(const api::Object& lease, Time server_time) {
  Time renewed = lease.meta.spec_written();
  if (renewed == Time()) renewed = parse_time(json::text(lease.body, "spec.renewTime")).value_or(Time());
  // Both times are in whole seconds.
  const std::chrono::seconds lifetime(json::integer(lease.body, "spec.leaseDurationSeconds").value_or(0) + 1);
  if (server_time - renewed > lifetime) return {};
  const std::string identity = json::text(lease.body, "spec.holderIdentity");
  // An identity that is all in brackets still holds the Lease.
  const std::string user = identity.substr(0, identity.rfind(" ("));
  return user.empty() ? identity : user;
}

Lock::Lock(const cluster::Session& session, api::Ref lease, config::LeaseTimes times)
    : client_(session.client.with({.longest_call = times.duration})),
      console_(session.console),
      ref_(std::move(lease)),
      times_(times) {}

Lock::~Lock() {
  if (!renewer_) return;
  releasing_ = true;
  client_.runtime().wake();
  const interrupt::Shield shield;
  try {
    client_.with({.before_write = [this] { require_held(); }, .longest_call = times_.renew_every})
        .remove(ref_, {.uid = uid_});
  } catch (const Error&) {
    if (!lost_)
      console_.note(
          fmt::format("{} could not be deleted, and lapses within {}", ref_.brief(), format_duration(times_.duration)));
  }
}

Tenure Lock::tenure() const {
  if (!renewer_) return Tenure::NotHeld;
  if (lost_) return Tenure::Lost;
  // The margin gives a write that begins now time to arrive before the Lease lapses.
  const Duration margin = std::min(Duration(2000), (times_.duration - times_.renew_every) / 2);
  return client_.runtime().since(renewed_) < times_.duration - margin ? Tenure::Held : Tenure::Doubtful;
}

void Lock::require_held() const {
  const Tenure present = tenure();
  if (present == Tenure::Held) return;
  if (present == Tenure::Doubtful) throw Error(Fault::Unavailable, ref_.str(), "could not be renewed in time");
  throw Error(Fault::Conflict, ref_.str(), "could not be renewed, so another run may have taken over",
              "Run the command again.");
}

bool Lock::is_ours(const api::Object& lease) const {
  return json::text(lease.body, "spec.holderIdentity") == identity_ &&
         parse_time(json::text(lease.body, "spec.acquireTime")) == acquired_;
}

std::string Lock::rival() {
  const auto lease = kube::if_allowed([&] { return client_.get(ref_); }).value;
  return lease && !is_ours(*lease) ? live_holder(*lease, client_.server_time()) : "";
}

Json Lock::manifest(const std::string& resource_version) const {
  Json lease = api::new_manifest(ref_);
  lease["metadata"]["labels"][api::keys::managed_by] = product_name;
  if (!resource_version.empty()) lease["metadata"]["resourceVersion"] = resource_version;
  if (owner_) api::set_owner(lease, owner_->type, owner_->meta);
  lease["spec"] = {{"holderIdentity", identity_},
                   {"leaseDurationSeconds", std::chrono::ceil<std::chrono::seconds>(times_.duration).count()},
                   {"acquireTime", format_micro_time(acquired_)},
                   {"renewTime", format_micro_time(acquired_)}};
  return lease;
}

std::string Lock::try_acquire() {
  if (renewer_) return "";
  const auto lease = client_.get(ref_);
  // Our last attempt succeeded, and its answer was lost.
  if (lease && is_ours(*lease)) {
    hold(*lease);
    return "";
  }
  if (std::string holder = lease ? live_holder(*lease, client_.server_time()) : ""; !holder.empty()) return holder;
  if (identity_.empty()) identity_ = new_identity(client_);
  acquired_ = client_.runtime().now();
  try {
    hold(lease ? client_.update(ref_.type, manifest(lease->meta.resource_version))
               : client_.create(ref_.type, manifest("")));
    return "";
  } catch (const Error& error) {
    const bool lost_race = error.fault() == Fault::Conflict || (lease && error.fault() == Fault::NotFound);
    if (!lost_race) throw;
    return "another run";
  }
}

void Lock::hold(const api::Object& lease) {
  uid_ = lease.meta.uid;
  renewed_ = acquired_;
  renewer_ = client_.runtime().start([this] {
    const auto pause = [this] {
      const Duration due = times_.renew_every - client_.runtime().since(renewed_);
      return std::max(due, std::min(times_.retry_every, times_.renew_every));
    };
    while (!lost_ && !client_.runtime().wait(pause(), [this] { return releasing_.load(); })) renew();
  });
}

void Lock::renew() {
  const Time attempted = client_.runtime().now();
  // The patch tests the holder and not the resourceVersion, which would be stale after a renewal whose answer was lost.
  const Json renewal =
      Json::array({{{"op", "test"}, {"path", "/spec/holderIdentity"}, {"value", identity_}},
                   {{"op", "test"}, {"path", "/spec/acquireTime"}, {"value", format_micro_time(acquired_)}},
                   {{"op", "replace"}, {"path", "/spec/renewTime"}, {"value", format_micro_time(attempted)}}});
  try {
    client_.with({.longest_call = std::max(times_.renew_every, times_.duration / 2)})
        .patch(ref_, kube::PatchFormat::Operations, renewal);
    renewed_ = attempted;
  } catch (const Error& error) {
    if (error.fault() == Fault::Rejected || error.fault() == Fault::NotFound) lost_ = true;
  }
  client_.runtime().wake();
}

bool Lock::wait_for_turn(Duration patience, const std::function<std::string()>& holder) {
  Runtime& runtime = client_.runtime();
  std::string named;
  for (const Time start = runtime.now();; runtime.sleep(times_.retry_every)) {
    const std::string other = holder();
    if (other.empty()) return !named.empty();
    if (std::exchange(named, other) != other)
      console_.waiting(fmt::format("waiting for the rollout of {}, which holds {}", other, ref_.brief()));
    if (patience > Duration::zero() && runtime.since(start) >= patience)
      throw Error(Fault::Timeout, ref_.str(),
                  fmt::format("is still held by {} after {}", other, format_duration(patience)),
                  "Nothing was changed. Try again later.");
  }
}

bool Lock::await_free(Duration patience) {
  return wait_for_turn(patience, [this] { return rival(); });
}

bool Lock::acquire(Duration patience) {
  return wait_for_turn(patience, [this] { return try_acquire(); });
}

}  // namespace sparkops::bookkeeping
