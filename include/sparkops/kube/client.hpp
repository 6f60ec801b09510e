#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sparkops/api/object.hpp"
#include "sparkops/api/pod.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/runtime.hpp"
#include "sparkops/kube/transport.hpp"

namespace sparkops::kube {

class Requester;
struct Caller;

struct Query {
  api::Type type;
  std::string ns;  // Empty for every namespace.
  std::string labels;
  std::string fields;

  friend bool operator==(const Query&, const Query&) = default;
};

struct WriteOptions {
  bool dry_run = false;
  bool force = false;   // For apply: take over conflicting fields.
  bool strict = false;  // A field that the server would drop is an error.
  std::string subresource;
  std::string manager;  // The field manager, where it is not the plugin's own name.
};

enum class PatchFormat { Merge, Operations };  // RFC 7386 and RFC 6902.

struct DeleteOptions {
  std::string uid;  // Required, so that a newer object of the same name is never deleted by mistake.
  std::optional<std::chrono::seconds> grace;
  bool dry_run = false;
};

struct Eviction {
  bool accepted = false;   // Also when the pod is gone already.
  std::string blocked_by;  // The API server's message about the PodDisruptionBudget.
};

struct Access {
  std::string verb;
  api::Type type;
  std::string ns;
  std::string subresource;
  std::string name;

  /// "create pods/eviction"
  [[nodiscard]] std::string str() const {
    return verb + " " + type.resource() + (subresource.empty() ? "" : "/" + subresource);
  }
};

struct LogOptions {
  std::string container;
  std::optional<int> tail_lines;
  bool previous = false;
  bool timestamps = false;
  bool follow = false;
  std::optional<Time> since;  // The API server cuts it to the second.
};

/// Takes a body of any size, piece by piece and on another thread.
struct Download {
  std::function<void(std::string_view)> take;
  std::function<bool()> cancelled;  // Asked now and then. True ends it with Fault::Interrupted.
  Duration timeout{};
};

/// Whether a request changes anything, where its method does not tell.
enum class Effect { Reads, Writes };

struct WatchEvent {
  enum class Kind { Listed, Changed, Deleted, Failed };
  Kind kind = Kind::Listed;
  std::vector<std::string> objects;  // As text. Listed: all of them, replacing what was known. Otherwise the one.
  std::optional<Error> error;        // Failed: the watch has ended for a reason that retrying cannot mend.
};

/// Ends its watch when destroyed; no callback runs after that.
class Subscription {
 public:
  virtual ~Subscription() = default;
};

struct Pacing {
  double requests_per_second = 50;  // Zero is no limit.
  int burst = 100;
  int attempts = 10;
  Duration first_backoff{250};
  Duration longest_backoff{2000};
};

struct RequestCount {
  std::string method;
  int status = 0;  // Zero where there was no answer.
  std::size_t count = 0;
};

/// How one user of a connection behaves.
struct Conduct {
  /// Called before each attempt at a write that is no dry run. It throws to prevent it.
  std::function<void()> before_write;
  Duration longest_call{};  // The longest that a call may take, with its retries. Zero is no limit. A watch is exempt.
  /// Retry a write when the API server asks for that. Turn it off for a write that is safe only right after a check.
  bool repeats_writes = true;
};

/// The Kubernetes API. Every call blocks, may be made from any thread, and throws Error, naming the object and,
/// when forbidden, the verb and resource. Concurrent calls share connections.
class Client {
 public:
  /// `warn` gets each of the server's warnings once.
  explicit Client(std::unique_ptr<Transport> transport, std::function<void(const std::string&)> warn = {},
                  Runtime& runtime = system_runtime());

  /// A client with that conduct, which shares this one's connection, rate limit and counters.
  [[nodiscard]] Client with(Conduct conduct) const;
  [[nodiscard]] Runtime& runtime() const;

  void set_pacing(const Pacing& pacing);
  [[nodiscard]] std::vector<RequestCount> request_counts() const;
  /// Whether any call waits for its answer. Watches and streams do not count.
  [[nodiscard]] bool is_waiting() const;

  /// The API server's clock, to the second, so that ages do not depend on ours.
  [[nodiscard]] Time server_time() const;

  /// Empty when the object, or its type, does not exist.
  std::optional<api::Object> get(const api::Ref& ref);
  /// Empty when the type does not exist.
  std::optional<std::vector<api::Object>> list(const Query& query,
                                               const std::function<bool(const api::Object&)>& keeps = {});
  /// These two leave the rest of an object, such as a Secret's values, with the server. The list is of every namespace.
  std::optional<api::Metadata> get_metadata(const api::Ref& ref);
  void list_metadata(const api::Type& type, const std::function<void(api::Metadata)>& visit);
  /// Whether any namespace has an object of this type, at the cost of reading one.
  bool has_any(const api::Type& type);
  std::vector<api::Pod> list_pods(const std::string& ns, const std::string& labels);
  /// For each of those labels, the cluster's pods that have it, in one pass over all pods. Empty as soon as most that
  /// it has seen have none, since a query for each label is then the smaller download.
  std::optional<std::vector<std::vector<api::Pod>>> list_pods_by_label(const std::vector<std::string>& labels);
  /// Lists before it returns, then watches on another thread, through broken connections and expired versions.
  std::unique_ptr<Subscription> follow(const Query& query, std::function<void(WatchEvent)> on_event);

  /// The manifest names the object. `create` throws Fault::Conflict when the name is taken.
  api::Object create(const api::Type& type, const Json& manifest, const WriteOptions& options = {});
  /// The pod as admission would let it in.
  api::Pod dry_run_pod(const Json& manifest);
  api::Object apply(const api::Type& type, const Json& manifest, const WriteOptions& options = {});
  api::Object update(const api::Type& type, const Json& manifest, const WriteOptions& options = {});
  api::Object patch(const api::Ref& ref, PatchFormat format, const Json& patch, const WriteOptions& options = {});
  /// Dependants go in the background. False when the object was gone or replaced already.
  bool remove(const api::Ref& ref, const DeleteOptions& options);
  Eviction evict(const api::Ref& pod, const DeleteOptions& options);

  bool may(const Access& access);
  /// A tunnel takes "get" and, from Kubernetes 1.35, "create" too.
  std::vector<Access> rights_to_tunnel(const std::string& ns, const std::string& pod = {});
  /// `may`, for a service account of that namespace. Asking takes a right that the admin role has, and edit lacks.
  bool account_may(const api::Ref& account, const Access& access);
  /// Who the API server takes us for. Before Kubernetes 1.28 it cannot say.
  std::optional<std::string> user_name();

  /// The first 4 MiB of the log.
  std::string logs(const api::Ref& pod, const LogOptions& options);
  /// Streams the log, in one attempt.
  void stream_logs(const api::Ref& pod, const LogOptions& options, const Download& download);
  /// A GET to a pod's port through the API server: one attempt, and any status is returned.
  Response proxy(const api::Ref& pod, int port, const std::string& path, const Headers& headers, Duration timeout);
  /// The same, by a tunnel if the port needs one, where the body of a 200 goes to `download`.
  Response download(const api::Ref& pod, int port, const std::string& path, const Headers& headers,
                    const Download& download);
  /// A connection to a pod's port: one attempt. Reading it throws Fault::NotFound where nothing listens there.
  std::unique_ptr<net::Stream> connect_to_port(const api::Ref& pod, int port, std::function<bool()> cancelled);
  /// Any request to a pod's port, over such a connection in Request::tunnel: one attempt, and any status is returned.
  Response call_pod(Request request, Effect effect);
  /// A request to a route, from this machine: one attempt.
  HttpResult call_route(const Dial& dial, Request request);
  /// Whether a tunnel has reached that port of some pod where the proxy did not. A firewall's rules are by port.
  [[nodiscard]] bool needs_tunnel(int port) const;
  void note_needs_tunnel(int port);
  /// A token of a service account, which dies with the pod or within ten minutes.
  std::string account_token(const api::Ref& account, const api::Metadata& pod);
  /// A path outside the resource API, such as /version. Empty on 404.
  std::optional<Json> get_path(const std::string& path);

 private:
  [[nodiscard]] Caller caller() const;

  std::shared_ptr<Requester> requester_;
  Conduct conduct_;
};

}  // namespace sparkops::kube
