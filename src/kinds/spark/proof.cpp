#include "sparkops/kinds/spark/proof.hpp"

#include "kinds/spark/connect_session.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/kinds/spark/server.hpp"

namespace sparkops::spark {
namespace {

using Verdict = model::Proof::Verdict;

/// What the Spark UI shows of whether a query could run now. All false where it cannot be read.
struct Readiness {
  bool lacks_executor = false;
  bool runs_clients_jobs = false;
};

Readiness readiness_of(model::PodAccess& access, const api::Pod& server, const Conf& conf) {
  const auto list = [&](const std::string& path) -> Json::array_t {
    return json::list(json::parse_or_null(access.check(server, pages_port(conf), "/api/v1/applications" + path).body));
  };
  const Json::array_t applications = list("");
  if (applications.empty()) return {};
  const std::string application = "/" + text::url_encode(json::text(applications.front(), "id"));
  if (has_executors(conf) && list(application + "/executors").size() == 1)
    return {.lacks_executor = true};  // The list has only the driver.
  return {.runs_clients_jobs = std::ranges::any_of(list(application + "/jobs?status=running"), [](const Json& job) {
            return !text::contains(json::dump(job), fmt::format("_User_{}_", product_name));
          })};
}

/// A trial writes no event log, and a folder that is missing stops a driver. When told to add single files only, Spark
/// looks a path up and then declines a folder, so nothing in it is listed, read or written.
std::string complaint_about_event_log(ConnectSession& session, const Conf& conf) {
  const std::string folder = setting(conf, "spark.eventLog.dir", "/tmp/spark-events");
  if (!is_on(conf, "spark.eventLog.enabled") || folder.find_first_of("\"'\\$#") != std::string::npos) return {};
  if (!session.run("SET spark.sql.legacy.addSingleFileInAddFile=true").empty()) return {};
  const std::string complaint = session.run("ADD FILE \"" + folder + "\"");
  const bool is_unusable =
      text::contains_any(complaint, {"FileNotFound", "does not exist", "No such file", "No FileSystem for scheme",
                                     "ClassNotFound", "AccessDenied", "UnknownHost", "NoSuchBucket"});
  return is_unusable ? fmt::format("it cannot use spark.eventLog.dir, {}: {}", folder, complaint) : "";
}

model::Proof run_query(ConnectSession& session, const api::Pod& server, const Conf& conf) {
  // A scan, a shuffle and an aggregate: most of what a JVM must load for any query.
  const std::string complaint = session.run("select id % 2, sum(id), count(*) from range(0, 100, 1, 2) group by 1");
  if (text::contains_any(text::lower(complaint), {"denied", "permission", "authoriz", "accesscontrol"}))
    return {Verdict::Untried, "the server denies the test query: " + complaint};
  if (!complaint.empty()) return {Verdict::Failed, "a query fails: " + complaint};
  const bool is_trial = server.meta.labels.contains(api::keys::trial);
  if (std::string cause = is_trial ? complaint_about_event_log(session, conf) : ""; !cause.empty())
    return {Verdict::Failed, std::move(cause)};
  return {Verdict::Passed, has_executors(conf) ? "ran a query on an executor" : "ran a query"};
}

}  // namespace

model::Proof prove_by_query(model::PodAccess& access, const api::Pod& server, const Json& container, const Conf& conf) {
  const bool is_trial = server.meta.labels.contains(api::keys::trial);
  const Readiness readiness = readiness_of(access, server, conf);
  model::Proof awaits_executor{Verdict::Pending, "an executor to register"};
  // Under dynamic allocation, it is the query that starts the first.
  if (readiness.lacks_executor && (is_trial || wanted_executors(conf) > 0)) return awaits_executor;
  if (readiness.runs_clients_jobs)
    return {Verdict::Untried, "it already runs clients' jobs, and a query would wait behind them"};

  ConnectSession session(access, server, container, conf);
  try {
    model::Proof proof = run_query(session, server, conf);
    session.release();
    return proof;
  } catch (const Error& error) {
    if (!error.is_transient()) throw;
    session.release();
    if (readiness.lacks_executor) return awaits_executor;
    throw;
  }
}

}  // namespace sparkops::spark
