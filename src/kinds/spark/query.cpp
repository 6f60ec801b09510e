#include "sparkops/kinds/spark/query.hpp"

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/version.hpp"
#include "sparkops/model/grpc.hpp"

namespace sparkops::spark {

void run_first_query(model::PodAccess& access, const api::Pod& server, int port, const std::string& token) {
  using protobuf::bytes_field;
  // A scan, a shuffle and an aggregate: most of what a JVM must load for any query.
  constexpr std::string_view sql = "select id % 2, sum(id), count(*) from range(0, 100, 1, 2) group by 1";
  const std::string session = bytes_field(1, crypto::random_uuid()) + bytes_field(2, bytes_field(1, product_name));
  const auto call = [&](const std::string& method, const std::string& fields) {
    inquiry::call_grpc(access, server,
                       {.port = port,
                        .path = "/spark.connect.SparkConnectService/" + method,
                        .body = session + fields,
                        .timeout = std::chrono::minutes(1)},
                       token);
  };
  // plan.root.sql.query
  call("ExecutePlan", bytes_field(3, bytes_field(1, bytes_field(10, bytes_field(1, sql)))));
  try {
    call("ReleaseSession", "");
  } catch (const Error& error) {
    if (error.fault() != Fault::Failed) throw;  // Spark 3.5 can release none.
  }
}

}  // namespace sparkops::spark
