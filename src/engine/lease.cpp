#include "sparkops/engine/lease.hpp"

#include <unistd.h>

#include "sparkops/api/names.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"

namespace sparkops::engine {

std::string bookkeeping_name(const api::Ref& resource) {
  return api::fitted_name(fmt::format("sparkops-{}-{}", text::lower(resource.type.kind), resource.name));
}

std::string live_holder(const api::Object& lease, Time server_time) {
  Time renewed = lease.meta.spec_written();
  if (renewed == Time()) renewed = parse_time(json::text(lease.body, "spec.renewTime")).value_or(Time());
  // Both times are in whole seconds.
  const std::chrono::seconds lifetime(json::integer(lease.body, "spec.leaseDurationSeconds").value_or(0) + 1);
  return server_time - renewed > lifetime ? "" : json::text(lease.body, "spec.holderIdentity");
}

Lock::Lock(Session session, api::Ref lease, LeaseTimes times, Duration patience)
    : session_(std::move(session)), ref_(std::move(lease)), times_(times), patience_(patience) {
  const std::string user = system::variable("USER");
  identity_ = fmt::format("{}{} (process {})", user.empty() ? "" : user + "@", system::host_name(), getpid());
}

Lock::~Lock() {
  if (!held()) return;
  releasing_ = true;
  renewer_.join();
  const interrupt::Shield shield;
  try {
    if (!lost_) session_.client.remove(ref_, {.uid = lease_.uid});
  } catch (const Error&) {
    session_.console.note(
        fmt::format("{} could not be deleted, and lapses within {}", ref_.brief(), format_duration(times_.duration)));
  }
}

std::optional<api::Object> Lock::wait_for_turn(bool& waited) {
  std::string named;
  for (const Stopwatch waiting;; interrupt::sleep(times_.retry_every)) {
    auto lease = session_.client.get(ref_);
    const std::string holder = lease ? live_holder(*lease, session_.client.server_time()) : "";
    if (holder.empty()) return lease;
    if (std::exchange(named, holder) != holder)
      session_.console.waiting(fmt::format("waiting for the rollout of {}, which holds {}", holder, ref_.brief()));
    if (waiting.exceeded(patience_))
      throw Error(Fault::Timeout, ref_.str(),
                  fmt::format("is still held by {} after {}", holder, format_duration(patience_)),
                  "Nothing was changed. Try again later.");
    waited = true;
  }
}

bool Lock::await_free() {
  bool waited = false;
  try {
    wait_for_turn(waited);
  } catch (const Error& error) {
    // A run with nothing to write needs no right on Leases. `acquire` names it otherwise.
    if (error.fault() != Fault::Forbidden) throw;
  }
  return waited;
}

Json Lock::manifest(const std::string& resource_version) const {
  Json lease = api::new_manifest(ref_);
  lease["metadata"]["labels"][api::keys::managed_by] = product_name;
  if (!resource_version.empty()) lease["metadata"]["resourceVersion"] = resource_version;
  if (owner_) api::set_owner(lease, owner_->type, owner_->meta);
  lease["spec"] = {{"holderIdentity", identity_},
                   {"leaseDurationSeconds", std::chrono::ceil<std::chrono::seconds>(times_.duration).count()},
                   {"acquireTime", format_micro_time(acquired_)},
                   {"renewTime", format_micro_time(now())}};
  return lease;
}

bool Lock::acquire() {
  if (held() && (lost_ || now() - renewed_.load() > times_.duration)) {
    lost_ = true;
    throw Error(Fault::Conflict, ref_.str(), "could not be renewed, so another run may have taken over",
                "Run the command again.");
  }
  bool waited = false;
  while (!held()) {
    const auto lapsed = wait_for_turn(waited);
    renewed_ = acquired_ = now();
    try {
      lease_ = (lapsed ? session_.client.update(ref_.type, manifest(lapsed->meta.resource_version))
                       : session_.client.create(ref_.type, manifest("")))
                   .meta;
      renewer_ = std::thread([this] { keep_renewing(); });
    } catch (const Error& error) {
      const bool lost_race = error.fault() == Fault::Conflict || (lapsed && error.fault() == Fault::NotFound);
      if (!lost_race) throw;
    }
  }
  return waited;
}

void Lock::keep_renewing() {
  const interrupt::Shield shield;
  for (Stopwatch since_attempt; !releasing_ && !lost_; std::this_thread::sleep_for(Duration(20))) {
    if (since_attempt.elapsed() < times_.renew_every) continue;
    since_attempt = {};
    const Time attempted = now();
    // Not by resourceVersion: a renewal whose answer was lost would leave us with a stale one.
    const Json renewal =
        Json::array({{{"op", "test"}, {"path", "/spec/holderIdentity"}, {"value", identity_}},
                     {{"op", "replace"}, {"path", "/spec/renewTime"}, {"value", format_micro_time(attempted)}}});
    try {
      session_.client.patch(ref_, kube::PatchFormat::Operations, renewal);
      renewed_ = attempted;
    } catch (const Error& error) {
      if (error.fault() == Fault::Rejected || error.fault() == Fault::NotFound) lost_ = true;
    }
  }
}

}  // namespace sparkops::engine
