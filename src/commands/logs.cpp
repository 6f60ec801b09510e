#include <ostream>

#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/platform/terminal.hpp"
#include "sparkops/view/plan.hpp"

namespace sparkops::commands {
namespace {

std::string text_of(const Console& console, const LogsOptions& options, const logs::Source& source,
                    const logs::Line& line) {
  const std::string prefix = options.prefix ? fmt::format("[{}/{}] ", source.pod.brief(), source.container) : "";
  if (line.is_gap)
    return console.paint(Colour::Cyan, prefix) + console.paint(Colour::Yellow, "--- " + line.text + " ---");
  std::string words = text::without_colours(line.text);
  if (words.ends_with('\r')) words.pop_back();
  return (prefix.empty() ? "" : console.paint(Colour::Cyan, prefix)) +
         console.paint(Colour::Plain, options.timestamps ? line.time + " " + words : words);
}

void print_line(const Context& context, const LogsOptions& options, const logs::Source& source,
                const logs::Line& line) {
  std::ostream& out = context.console().out();
  if (context.prints_text()) {
    out << text_of(context.console(), options, source, line) << '\n';
    return;
  }
  Json data = {{"pod", source.pod.name}, {"group", source.group}, {line.is_gap ? "gap" : "text", line.text}};
  if (!source.container.empty()) data["container"] = source.container;
  if (!line.time.empty()) data["time"] = line.time;
  // A line of JSON is a YAML document too.
  out << (context.format() == view::Format::Yaml ? "--- " : "")
      << data.dump(-1, ' ', true, Json::error_handler_t::replace) << '\n';
}

int save_logs(Context& context, const judge::Resource& resource, LogsOptions options) {
  options.reading.all_pods = !options.reading.role;
  const logs::Saved saved = logs::save(context.session(), resource, options.reading, options.folder);
  for (const std::string& why : saved.missing) context.console().warning(why);
  Json item = view::ref_data(resource.ref());
  item.update({{"files", Json::array()}, {"missing", saved.missing}});
  for (const std::filesystem::path& file : saved.files) item["files"].push_back(file.string());
  context.print_data({{"items", Json::array({item})}});
  context.console().success(fmt::format("saved {} in {}", text::count(saved.files.size(), "file"), options.folder));
  return saved.missing.empty() ? 0 : 1;
}

}  // namespace

int run_logs(Context& context, const cluster::Selection& selection, LogsOptions options) {
  judge::Resource resource = context.observe_one(selection);
  if (!options.folder.empty()) return save_logs(context, resource, options);
  const cluster::Session session = context.session();
  logs::Options& reading = options.reading;
  if (options.since) reading.since = session.client.server_time() - *options.since;
  options.prefix = options.prefix || reading.picks_many();
  std::ostream& out = session.console.out();
  bool is_pipe_closed = false;
  const logs::Reader reader = [&](const logs::Source& source, const logs::Line& line) {
    if (!out.good()) return false;
    print_line(context, options, source, line);
    if (reading.follow) out.flush();
    is_pipe_closed = !out.good() && platform::reader_has_gone();
    return out.good();
  };
  bool is_whole = true;
  try {
    logs::choose_output(session, resource, reading);
    if (!reading.job.empty()) {
      if (reading.since || reading.previous || options.timestamps || options.prefix)
        throw Error(Fault::Usage, resource.ref().str(),
                    "its output comes from the server, with no times, pods or earlier runs",
                    "Leave out --since, --timestamps, --prefix and --previous, or choose pods with --role.");
      logs::read_job(session, resource, reading, reader);
    } else if (reading.follow) {
      logs::follow_pods(session, resource, reading, reader);
    } else {
      is_whole = logs::read_pods(session, resource, reading, reader);
    }
  } catch (const Error& error) {
    if (error.fault() != Fault::Interrupted || !reading.follow) throw;
  }
  if (is_pipe_closed) out.clear();  // A reader such as `head` has had enough, which is no error.
  return is_whole ? 0 : 1;
}

}  // namespace sparkops::commands
