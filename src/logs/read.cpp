#include <algorithm>

#include "logs/lines.hpp"
#include "logs/sources.hpp"
#include "sparkops/base/interrupt.hpp"

namespace sparkops::logs {

bool read_pods(const cluster::Session& session, const judge::Resource& resource, const Options& options,
               const Reader& reader) {
  const judge::Reconciliation reconciliation = judge::reconcile(resource);
  check_choice(reconciliation, options);
  const std::vector<Source> sources = sources_in(reconciliation, options);
  if (std::ranges::none_of(sources, &Source::has_log)) throw no_pods(reconciliation);
  std::atomic<bool> is_read = true;
  bool is_whole = true;
  for (const Source& source : sources) {
    if (!source.has_log) {
      session.console.note(source.pod.brief() + " has not started, and has no log yet");
      continue;
    }
    Cursor cursor([&](const Line& line) { is_read = reader(source, line); });
    LineSplitter lines = cursor.begin_stream();
    try {
      session.client.stream_logs(source.pod,
                                 {.container = source.container,
                                  .tail_lines = options.tail,
                                  .previous = options.previous,
                                  .timestamps = true,
                                  .since = options.since},
                                 {.take = [&](std::string_view piece) { lines.feed(piece); },
                                  .cancelled = [&] { return !is_read || interrupt::requested(); },
                                  .timeout = longest_download});
      lines.finish();
    } catch (const Error& error) {
      if (!is_read) break;
      if (sources.size() == 1 || error.fault() == Fault::Interrupted || error.fault() == Fault::Forbidden) throw;
      session.console.error(error.what(), error.hint());
      is_whole = false;
    }
  }
  return is_whole;
}

}  // namespace sparkops::logs
