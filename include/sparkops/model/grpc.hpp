#pragma once

#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/protobuf.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/model/pod_access.hpp"

namespace sparkops::inquiry {

/// Sends the call's body as one message, and returns the first of the reply. Throws Fault::Rejected where the server
/// wants another token, Fault::Refused where it does not take the call at all, and an Error for any other status.
inline std::string call_grpc(model::PodAccess& access, const api::Pod& pod, model::PodCall call,
                             const std::string& token) {
  call.is_grpc = true;
  call.body = protobuf::framed(call.body);
  call.headers = {{"Content-Type", "application/grpc"}, {"TE", "trailers"}};
  if (!token.empty()) call.headers["Authorization"] = "Bearer " + std::string(text::trim(token));
  model::CallReply reply = access.call(pod, call);
  const std::string status = reply.headers["grpc-status"];
  if (status == "0" || (status.empty() && reply.status == 200)) return protobuf::unframed(reply.body);
  if (status == "16") throw Error(Fault::Rejected, "", "it asks for a token that is in no Secret");
  const Fault fault = text::is_one_of(status, {"", "7", "12"}) ? Fault::Refused : Fault::Failed;
  throw Error(status == "14" || reply.status > 500 ? Fault::Unavailable : fault, "",
              status.empty() ? fmt::format("it answered HTTP {}", reply.status)
                             : fmt::format("it answered with gRPC status {}: {}", status,
                                           text::shortened(reply.headers["grpc-message"], 400)));
}

}  // namespace sparkops::inquiry
