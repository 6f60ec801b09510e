#include "sparkops/kube/http.hpp"

#include "kube/bridge.hpp"
#include "kube/transfer_loop.hpp"
#include "kube/upgrade.hpp"
#include "sparkops/base/error.hpp"

namespace sparkops::kube {

Http::Http() : loop_(std::make_unique<TransferLoop>()) {}
Http::~Http() = default;

HttpResult Http::send(const Dial& dial, const Request& request) {
  for (const auto& [name, value] : request.headers) {
    if ((name + value).find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
      throw Error(Fault::Input, "", "the value for the " + name + " header has a line break in it");
    }
  }
  if (request.upgrades) return upgrade(dial, request);
  Transfer transfer(dial, request);
  std::future<HttpResult> result = transfer.result();
  std::optional<Bridge> bridge;
  if (request.tunnel) bridge.emplace(*request.tunnel, transfer.options());
  loop_->submit(&transfer);
  const auto is_over_within = [&](Duration wait) { return result.wait_for(wait) == std::future_status::ready; };
  const std::optional<Error> broken = bridge ? bridge->carry(is_over_within) : std::nullopt;
  HttpResult done = result.get();
  if (broken && done.failure != HttpFailure::None && done.failure != HttpFailure::Cancelled) throw Error(*broken);
  return done;
}

HttpResult Transport::send_elsewhere(const Dial& dial, const Request& request) {
  return Http().send(dial, request);
}

}  // namespace sparkops::kube
