#include "kinds/spark/connect_session.hpp"

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/kinds/spark/server.hpp"
#include "sparkops/model/grpc.hpp"

namespace sparkops::spark {
namespace {

using protobuf::bytes_field;

// Field numbers of Spark Connect's base.proto and relations.proto. Every request starts with the first two.
constexpr unsigned request_session_id = 1;
constexpr unsigned request_user_context = 2;
constexpr unsigned request_plan = 3;
constexpr unsigned user_context_user_id = 1;
constexpr unsigned plan_root = 1;
constexpr unsigned relation_sql = 10;
constexpr unsigned sql_query = 1;

}  // namespace

ConnectSession::ConnectSession(model::PodAccess& access, const api::Pod& server, const Json& container,
                               const Conf& conf)
    : access_(access),
      server_(server),
      port_(connect_port(conf)),
      token_(connect_token(access, server, container, conf)),
      id_(bytes_field(request_session_id, crypto::random_uuid()) +
          bytes_field(request_user_context, bytes_field(user_context_user_id, product_name))) {}

std::string ConnectSession::run(const std::string& sql) {
  const std::string plan = bytes_field(plan_root, bytes_field(relation_sql, bytes_field(sql_query, sql)));
  try {
    call("ExecutePlan", bytes_field(request_plan, plan), std::chrono::seconds(20));
    return {};
  } catch (const Error& error) {
    if (error.fault() != Fault::Failed) throw;
    return text::replace_all(error.cause(), "%0A", " ");
  }
}

void ConnectSession::release() {
  try {
    call("ReleaseSession", "", std::chrono::seconds(3));
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
  }
}

void ConnectSession::call(const std::string& method, const std::string& fields, Duration timeout) {
  inquiry::call_grpc(
      access_, server_,
      {.port = port_, .path = "/spark.connect.SparkConnectService/" + method, .body = id_ + fields, .timeout = timeout},
      token_);
}

}  // namespace sparkops::spark
