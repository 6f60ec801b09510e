#include "sparkops/tunnel/forwarder.hpp"

#include <algorithm>

#include "sparkops/base/format.hpp"
#include "sparkops/judge/state.hpp"
#include "sparkops/route/traits.hpp"
#include "tunnel/relay.hpp"
#include "tunnel/screen.hpp"

namespace sparkops::tunnel {
namespace {

constexpr std::size_t most_connections = 1000;  // Any more wait in the system's queue.

/// Where a new connection should go.
struct Destination {
  api::Ref pod;
  std::string uid;
  int port = 0;
  bool is_ready = false;
  std::string lacking;  // Why there is no pod to go to, if there is none.
};

Destination destination_in(const judge::Reconciliation& reconciliation, model::EndpointName name) {
  const auto endpoint = std::ranges::find(reconciliation.endpoints, name, &model::Endpoint::name);
  const api::Pod* server = reconciliation.serving_pod();
  if (endpoint == reconciliation.endpoints.end())
    return {.lacking = fmt::format("there is no {} endpoint", name_of(name))};
  if (server == nullptr) return {.lacking = fmt::format("there is no {} pod", reconciliation.servers().name)};
  if (server->phase != api::PodPhase::Running)
    return {.lacking = fmt::format("{} is {}", server->ref().brief(), judge::pod_condition(*server))};
  return {server->ref(), server->meta.uid, endpoint->port, server->ready};
}

/// A drained pod lives for two seconds more, and would take a call that it cannot finish.
bool is_past_serving(const api::Pod* pod) {
  return pod == nullptr || pod->meta.grace.value_or(std::chrono::seconds::max()) <= std::chrono::seconds(1);
}

/// Null, with `lacking` set, where a later attempt may work.
std::unique_ptr<net::Stream> dial(kube::Client& client, Destination& to, const std::atomic<bool>& stopping) {
  try {
    return to.lacking.empty() ? client.connect_to_port(to.pod, to.port, [&] { return stopping.load(); }) : nullptr;
  } catch (const Error& error) {
    if (!error.is_transient() && error.fault() != Fault::NotFound) throw;
    to.lacking = error.what();
    return nullptr;
  }
}

}  // namespace

Forwarder::Forwarder(cluster::Session session, const watch::BackgroundWatcher& watcher, std::vector<Entrance> entrances)
    : session_(std::move(session)), watcher_(watcher), entrances_(std::move(entrances)) {}

Forwarder::~Forwarder() {
  stopping_ = true;
}

void Forwarder::close() {
  stopping_ = true;
  entrances_.clear();
}

void Forwarder::serve() {
  connections_.remove_if([](const Connection& connection) { return connection.has_ended.load(); });
  std::vector<net::Interest> interests;
  for (Entrance& entrance : entrances_) {
    while (connections_.size() < most_connections) {
      const std::shared_ptr<net::Stream> client = entrance.listener.accept();
      if (!client) {
        std::ranges::copy(entrance.listener.interests(), std::back_inserter(interests));
        break;
      }
      Connection& connection = connections_.emplace_back();
      connection.task =
          session_.runtime().start([this, &connection, endpoint = entrance.endpoint, client = client]() mutable {
            connect(endpoint, *client);
            client.reset();
            connection.has_ended = true;
          });
    }
  }
  tell_of_holds();
  net::await(interests, Duration(50));
}

void Forwarder::connect(model::EndpointName endpoint, net::Stream& client) {
  const route::Traits& traits = route::traits_of(endpoint);
  Screen screen(client);
  Relay relay(traits.grpc || traits.plain_tcp || traits.danger.empty() ? client : screen, stopping_);
  try {
    for (;;) {
      Destination to = destination_in(watcher_.latest()->reconciliation, endpoint);
      if (!to.is_ready) relay.expect_refusal();
      if (const auto pod = dial(session_.client, to, stopping_)) {
        const Relay::Escort escort{.on_reached = [&] { note_hold(&relay, ""); },
                                   .is_gone = [&] { return is_past_serving(watcher_.latest()->pod(to.uid)); }};
        if (relay.carry(*pod, escort) == Relay::Outcome::Over) break;
        to.lacking = fmt::format("nothing listens on port {} of {}", to.port, to.pod.brief());
      }
      note_hold(&relay, to.lacking);
      // However many are held, they make about twenty attempts a second between them.
      if (!relay.hold(Duration(std::max<std::size_t>(250, 50 * held())))) break;
    }
  } catch (const Error& error) {
    if (!stopping_)
      session_.console.warning(fmt::format("a connection to {} broke: {}{}", name_of(endpoint), error.what(),
                                           error.hint().empty() ? "" : "\n" + error.hint()));
  }
  if (!screen.objection().empty())
    session_.console.warning(
        fmt::format("a request to {} was turned down, because {}", name_of(endpoint), screen.objection()));
  note_hold(&relay, "");
}

void Forwarder::note_hold(const void* connection, std::string why) {
  const std::scoped_lock lock(mutex_);
  holds_.erase(connection);
  if (!why.empty()) holds_.emplace(connection, std::move(why));
}

std::size_t Forwarder::held() const {
  const std::scoped_lock lock(mutex_);
  return holds_.size();
}

void Forwarder::tell_of_holds() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [connection, why] : holds_) {
    if (told_.insert(why).second) session_.console.waiting("holding connections until a server answers: " + why);
  }
  if (holds_.empty() && !std::exchange(told_, {}).empty()) session_.console.note("no connection is held any more");
}

}  // namespace sparkops::tunnel
