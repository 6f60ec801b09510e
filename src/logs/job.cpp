#include <deque>

#include "logs/lines.hpp"
#include "logs/sources.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/inspect/pod_proxy.hpp"

namespace sparkops::logs {
namespace {

/// A job's log is one file that only grows, so a count of bytes is a place in it.
class JobReader {
 public:
  JobReader(const cluster::Session& session, const judge::Reconciliation& reconciliation, const Options& options,
            const Reader& reader)
      : session_(session),
        reconciliation_(reconciliation),
        options_(options),
        reader_(reader),
        access_(session.client),
        source_{reconciliation.server()->ref(), reconciliation.server()->meta.uid, reconciliation.servers().name},
        holds_back_(options.tail.has_value()) {}

  void run() {
    for (bool is_waiting = false; is_read_;) {
      const model::JobLog log = look();
      const bool is_last = log.has_ended || !options_.follow;
      if (log.whole && std::exchange(is_waiting, false)) session_.console.action("the job has started");
      if (log.whole) download(*log.whole, [] { return interrupt::requested(); });
      if (log.text && log.text->size() > bytes_read_)
        lines_.feed(std::string_view(*log.text).substr(std::exchange(bytes_read_, log.text->size())));
      if (is_last) lines_.finish();
      holds_back_ = false;
      for (const std::string& line : std::exchange(tail_, {})) show(line);
      if (is_last) return;
      if (log.whole) follow(log.growing);
      if (!log.whole && !log.text && !std::exchange(is_waiting, true))
        session_.console.waiting("waiting for the job to start");
      session_.runtime().sleep(Duration(500));
    }
  }

 private:
  model::JobLog look() {
    const api::Ref& resource = reconciliation_.plan.resource;
    try {
      if (auto log = reconciliation_.workload->job_log(access_, *reconciliation_.server(), options_.job))
        return std::move(*log);
    } catch (const Error& error) {
      if (error.fault() != Fault::NotFound) throw;
      throw Error(error.fault(), resource.str(), error.cause(),
                  fmt::format("`{}` lists what runs.", resource.command("activity")));
    }
    throw Error(Fault::Usage, resource.str(), "its jobs have no logs of their own",
                "--job is for Ray. Try --all-pods.");
  }

  void show(std::string_view line) {
    if (!holds_back_) {
      is_read_ = reader_(source_, {.text = std::string(line)});
      return;
    }
    tail_.emplace_back(line);
    if (std::ssize(tail_) > options_.tail) tail_.pop_front();
  }

  void download(const model::PodRequest& request, const std::function<bool()>& cancelled) {
    std::size_t to_skip = bytes_read_;
    const auto take = [&](std::string_view piece) {
      const std::size_t skipped = std::min(to_skip, piece.size());
      to_skip -= skipped;
      bytes_read_ += piece.size() - skipped;
      lines_.feed(piece.substr(skipped));
    };
    try {
      access_.download(*reconciliation_.server(), request,
                       {take, [&] { return !is_read_ || cancelled(); }, longest_download});
    } catch (const Error&) {
      if (is_read_) throw;
    }
  }

  /// Until the job has ended, or the stream breaks. The stream itself never ends.
  void follow(const model::PodRequest& request) {
    std::atomic<bool> is_over = false;
    const auto stream = session_.runtime().start([&] {
      try {
        download(request, [&] { return is_over.load(); });
      } catch (const Error& error) {
        if (!is_over) session_.console.warning("the job's log broke off, and will be resumed: " + error.cause());
      }
      is_over = true;
    });
    try {
      while (!is_over && !look().has_ended) session_.runtime().sleep(std::chrono::seconds(1));
    } catch (const Error&) {
      is_over = true;
      throw;
    }
    is_over = true;
  }

  const cluster::Session& session_;
  const judge::Reconciliation& reconciliation_;
  const Options& options_;
  const Reader& reader_;
  inspect::PodProxy access_;
  Source source_;
  bool holds_back_;  // Under --tail, lines are held until the log so far has been read.
  std::deque<std::string> tail_;
  std::size_t bytes_read_ = 0;
  std::atomic<bool> is_read_ = true;
  LineSplitter lines_{[this](std::string_view line, bool /*continues_last*/) { show(line); }};
};

}  // namespace

void read_job(const cluster::Session& session, const judge::Resource& resource, const Options& options,
              const Reader& reader) {
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  if (reconciliation.server() == nullptr)
    throw Error(Fault::NotFound, resource.ref().str(),
                fmt::format("has no {} pod, and a job's log goes with it", reconciliation.servers().name));
  JobReader(session, reconciliation, options, reader).run();
}

}  // namespace sparkops::logs
