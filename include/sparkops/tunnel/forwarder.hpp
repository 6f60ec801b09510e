#pragma once

#include <list>

#include "sparkops/base/net.hpp"
#include "sparkops/watch/background_watcher.hpp"

/// Local ports that lead to a resource's server, through the API server.
namespace sparkops::tunnel {

struct Entrance {
  model::EndpointName endpoint;
  net::Listener listener;
};

/// Each connection has its own thread, its own way to the API server, and the pod that serves when it is made.
class Forwarder {
 public:
  Forwarder(cluster::Session session, const watch::BackgroundWatcher& watcher, std::vector<Entrance> entrances);
  Forwarder(const Forwarder&) = delete;
  Forwarder& operator=(const Forwarder&) = delete;
  ~Forwarder();

  /// Takes the connections that arrive within a moment. It must be called again and again.
  void serve();
  /// Ends every connection, and refuses new ones.
  void close();

 private:
  struct Connection {
    std::atomic<bool> has_ended = false;
    std::unique_ptr<Task> task;
  };

  void connect(model::EndpointName endpoint, net::Stream& client);
  /// Records why a connection waits for a pod. An empty `why` means that it waits no longer.
  void note_hold(const void* connection, std::string why);
  std::size_t held() const;
  void tell_of_holds();

  cluster::Session session_;
  const watch::BackgroundWatcher& watcher_;
  std::vector<Entrance> entrances_;
  mutable std::mutex mutex_;
  std::map<const void*, std::string> holds_;
  std::set<std::string> told_;  // The reasons for waiting that have been printed.
  std::atomic<bool> stopping_ = false;
  std::list<Connection> connections_;  // Declared last, so that their threads stop before other members are destroyed.
};

}  // namespace sparkops::tunnel
