#pragma once

#include "kinds/spark/requests.hpp"
#include "sparkops/model/inquiry.hpp"

namespace sparkops::spark {

/// Works out when a driver was last used, on its own clock. Each method throws Error where a record cannot tell.
class UseRecords {
 public:
  /// `application` is the driver's entry in the REST API's list.
  explicit UseRecords(const Json& application);

  /// `may_have_forgotten` says that the server has begun to drop its oldest requests.
  void add_requests(const Requests& listed, bool may_have_forgotten);
  /// `jobs` is the REST API's list, as text.
  void add_jobs(std::string_view jobs);

  [[nodiscard]] model::LastUse last_use() const;

 private:
  Time started_;
  Time now_;
  inquiry::LatestUse latest_;
  Time latest_possible_;  // A record that is inexact may be as late as this.
};

/// The Connect user whose request has started a job of the REST API. Empty for any other job.
std::string user_of_job(const Json& job);
std::string session_of_job(const Json& job);
std::optional<Time> time_of_job(const Json& job, std::string_view key);

}  // namespace sparkops::spark
