#include "kube/watch.hpp"

#include "sparkops/base/json_skim.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::kube {

bool WatchStream::feed(std::string_view piece) {
  constexpr std::size_t largest_event = std::size_t{16} << 20U;
  for (std::size_t end = piece.find('\n'); end != std::string_view::npos && state_ == State::Open;
       end = piece.find('\n')) {
    pending_.append(piece.substr(0, end));
    piece.remove_prefix(end + 1);
    try {
      if (!text::trim(pending_).empty()) decode(pending_);
    } catch (const Error&) {
      state_ = State::Broken;
    }
    pending_.clear();
  }
  pending_.append(piece);
  if (pending_.size() > largest_event) state_ = State::Broken;
  return state_ == State::Open;
}

void WatchStream::decode(std::string_view line) {
  std::string type;
  std::string_view object;
  json::skim_object(line, [&](std::string_view key, std::string_view value) {
    if (key == "type") type = json::text(json::parse_or_null(value));
    if (key == "object") object = value;
  });
  if (type == "ERROR") {
    state_ = json::integer(json::parse_or_null(object), "code") == 410 ? State::Expired : State::Broken;
    return;
  }
  std::string version;
  json::skim_object(object, [&](std::string_view key, std::string_view metadata) {
    if (key != "metadata") return;
    json::skim_object(metadata, [&](std::string_view field, std::string_view value) {
      if (field == "resourceVersion") version = json::text(json::parse_or_null(value));
    });
  });
  if (type != "BOOKMARK") {
    on_event_({.kind = type == "DELETED" ? WatchEvent::Kind::Deleted : WatchEvent::Kind::Changed,
               .objects = {std::string(object)}});
  }
  if (!version.empty()) version_ = version;
}

Watch::Watch(Caller caller, Query query, std::function<void(WatchEvent)> on_event)
    : caller_(std::move(caller)),
      runtime_(caller_.requester.runtime()),
      query_(std::move(query)),
      on_event_(std::move(on_event)) {
  list();
  task_ = runtime_.start([this] { run(); });
}

Watch::~Watch() {
  stopping_ = true;
  runtime_.wake();
}

void Watch::list() {
  WatchEvent event;
  const auto version = list_pages(caller_, query_,
                                  {.restart = [&] { event.objects.clear(); },
                                   .add = [&](std::string_view item) { event.objects.emplace_back(item); },
                                   .largest = limits::compact_list});
  if (!version) throw Error(Fault::NotFound, "", "the cluster has no " + query_.type.resource());
  version_ = *version;
  on_event_(std::move(event));
}

void Watch::watch_once() {
  constexpr std::chrono::seconds lifetime(300);
  if (version_.empty()) list();
  const api::Ref collection{query_.type, query_.ns, ""};
  WatchStream stream(version_, on_event_);
  const Response response = caller_.requester.send_once(
      {.path = with_query(path_of(collection), {{"watch", "true"},
                                                {"allowWatchBookmarks", "true"},
                                                {"resourceVersion", version_},
                                                {"labelSelector", query_.labels},
                                                {"fieldSelector", query_.fields},
                                                {"timeoutSeconds", std::to_string(lifetime.count())}}),
       .timeout = lifetime + std::chrono::seconds(15),
       .on_data = [&](std::string_view piece) { return stream.feed(piece); },
       .cancelled = [&] { return stopping_.load(); }});
  if (response.status == 410 || stream.state() != WatchStream::State::Open) {
    version_.clear();
  } else if (!succeeded(response)) {
    throw refusal_of(response, "watch", collection);
  }
}

void Watch::run() {
  constexpr Duration patience = std::chrono::minutes(1);
  constexpr Duration healthy_run = std::chrono::seconds(15);
  Time last_healthy = runtime_.now();
  for (int attempt = 1; !stopping_; ++attempt) {
    const Time start = runtime_.now();
    std::optional<Error> error;
    try {
      watch_once();
    } catch (const Error& caught) {
      error = caught;
    }
    const bool ran_long = runtime_.since(start) > healthy_run;
    if (!error || ran_long) last_healthy = runtime_.now();
    if (ran_long) attempt = 1;
    if (error && !stopping_ && (error->fault() == Fault::Forbidden || runtime_.since(last_healthy) >= patience)) {
      return on_event_({.kind = WatchEvent::Kind::Failed, .error = error});
    }
    runtime_.wait(caller_.requester.backoff(attempt), [this] { return stopping_.load(); });
  }
}

}  // namespace sparkops::kube
