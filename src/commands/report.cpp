#include <algorithm>
#include <ranges>
#include <sstream>

#include "commands/activity.hpp"
#include "commands/history.hpp"
#include "commands/holders.hpp"
#include "sparkops/base/archive.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/base/system.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/cluster/evidence.hpp"
#include "sparkops/commands/commands.hpp"
#include "sparkops/inspect/diagnosis.hpp"
#include "sparkops/inspect/events.hpp"
#include "sparkops/inspect/pod_proxy.hpp"
#include "sparkops/inspect/queue.hpp"
#include "sparkops/inspect/signs.hpp"
#include "sparkops/view/plan.hpp"
#include "sparkops/view/status.hpp"

namespace sparkops::commands {
namespace {

constexpr const char* warning_on_logs =
    "A program's logs can still hold secrets and data that no masking recognises. Read them before you send this on.";

/// Gathers each part on its own, so that one that fails costs no other.
class IncidentReport {
 public:
  IncidentReport(Context& context, judge::Resource resource)
      : context_(context),
        client_(*context.connection().client),
        resource_(std::move(resource)),
        jobs_own_(mask::redaction_regex(resource_.snapshot.spec())),
        credentials_(mask::credentials_in(resource_.snapshot.wanted.body)) {
    attempt("the diff, status, activity and logs", [&] { current_ = cluster::examine(client_, resource_); });
    choose_pods();
    learn_credentials();
    add("spec.yaml", [&](const Console& to) { to.out() << manifest::to_yaml(public_resource()); });
    add("events.txt", [&](const Console& to) { print_events(to); });
    add("history.txt", [&](const Console& to) { print_history(to); });
    if (!current_) return;
    add("diff.md", [&](const Console& to) { to.out() << view::markdown_of({current_->plan}, {}); });
    add("status.txt", [&](const Console& to) { print_status(to); });
    add("activity.txt", [&](const Console& to) { print_activity(to); });
    logs::Excerpts logs = logs::read_excerpts(client_, *current_, pods_);
    for (const auto& [name, log] : logs.files)
      files_["logs/" + name] = masked(redact::content(text::without_colours(log)));
    for (const std::string& gap : logs.missing) note_missing("logs: " + gap);
  }

  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }

  /// With the index, and all in one folder.
  [[nodiscard]] StringMap files_in(const std::string& folder, Time time) const {
    std::string index = fmt::format(
        "A report on {}, made at {} by {} {}.\n\nCredentials are masked in every file, and the spec "
        "and the diff show only values that are plainly harmless.\n{}\n\nFiles:\n",
        resource_.ref().str(), format_time(time), product_name, product_version(), warning_on_logs);
    StringMap files;
    for (const auto& [name, content] : files_) {
      files[fmt::format("{}/{}", folder, name)] = content;
      index += "  " + text::printable(name) + "\n";
    }
    index +=
        missing_.empty() ? "\nNothing is missing.\n" : "\nCould not be had:\n  " + text::join(missing_, "\n  ") + "\n";
    files[folder + "/index.txt"] = index;
    return files;
  }

 private:
  void note_missing(const std::string& gap) { missing_.push_back(masked(redact::text(gap))); }

  void attempt(const std::string& part, const std::function<void()>& read) {
    try {
      read();
    } catch (const Error& error) {
      if (error.fault() == Fault::Interrupted) throw;
      note_missing(part + ": " + error.cause());
    }
  }

  void add(const std::string& name, const std::function<void(const Console&)>& print) {
    attempt(name, [&] {
      std::ostringstream text;
      print(Console(text, text));
      files_[name] = masked(text.str());
    });
  }

  /// Masks the values that are known to be credentials, wherever they stand.
  [[nodiscard]] std::string masked(std::string content) const {
    constexpr std::size_t shortest = 6;  // A shorter one would be found in ordinary words.
    for (const std::string& credential : credentials_ | std::views::reverse) {
      if (credential.size() >= shortest) content = text::replace_all(std::move(content), credential, redact::mask);
    }
    return text::printable(content);
  }

  void learn_credentials() {
    for (const api::Pod& pod : pods_) credentials_.merge(mask::credentials_in(pod.spec.unpack()));
    if (!current_ || current_->endpoints.empty()) return;
    const model::Logins& logins = current_->main_endpoint().logins;
    const model::Login& login = logins.live ? *logins.live : logins.next;
    if (login.secret.empty()) return;
    attempt("the login's token, to mask it where it has no name", [&] {
      if (const auto token = inspect::PodProxy(client_).secret(resource_.ref().ns, login.secret, login.key))
        credentials_.emplace(text::trim(*token));
    });
  }

  /// The servers first, and then the pods that are unwell.
  void choose_pods() {
    constexpr std::size_t most_pods = 20;
    std::vector<const api::Pod*> pods = resource_.snapshot.all_pods();
    const std::vector<const api::Pod*> servers = current_ ? current_->all_servers() : std::vector<const api::Pod*>();
    std::ranges::sort(pods, {}, [&](const api::Pod* pod) {
      return std::tuple(std::ranges::count(servers, pod) == 0, pod->ready, pod->meta.name);
    });
    for (const api::Pod* pod : pods | std::views::take(most_pods)) pods_.push_back(*pod);
    if (pods.size() > most_pods)
      note_missing(fmt::format("the Events and logs of {}, past the first {}",
                               text::count(pods.size() - most_pods, "pod"), most_pods));
  }

  [[nodiscard]] Json public_resource() const {
    const Json& resource = resource_.snapshot.wanted.body;
    Json shown = mask::public_document(resource);
    shown["apiVersion"] = resource_.ref().type.api_version();
    shown["metadata"]["creationTimestamp"] = format_time(resource_.snapshot.wanted.meta.created);
    shown.erase("status");  // status.txt has it in words.
    return shown;
  }

  void print_events(const Console& console) {
    std::multimap<Time, std::vector<view::Cell>> by_time;
    const auto read = [&](const api::Ref& object, const std::string& uid) {
      for (const judge::Event& event : inspect::list_events(client_, object, uid))
        by_time.insert({event.last_seen,
                        {format_time(event.last_seen), event.is_warning ? "Warning" : "Normal", object.brief(),
                         event.reason, event.message}});
    };
    read(resource_.ref(), resource_.snapshot.wanted.meta.uid);
    for (const api::Pod& pod : pods_) read(pod.ref(), "");  // Also those of an earlier pod of that name.
    view::Table rows{{"LAST SEEN", "TYPE", "OBJECT", "REASON", "MESSAGE"}};
    std::ranges::copy(by_time | std::views::values, std::back_inserter(rows));
    view::print_table(console, rows);
  }

  void print_history(const Console& console) {
    const history::History history = history::read_history(client_, resource_.snapshot.wanted);
    history.require_readable();
    print_revisions(console, history.revisions());
  }

  void print_status(const Console& console) {
    judge::Signs signs{.lease_holder = Holders(client_, {}, {resource_}).of(resource_.ref())};
    inspect::ask_server(client_, *current_, signs);
    signs.queue = inspect::queue_status(client_, *current_);
    view::Status status = view::status_of(*current_, signs, view::Detail::Pods);
    status.diagnosis = inspect::diagnose(client_, *current_, status.standing);
    view::print_status_tree(console, status, view::Width::WithNodes);
  }

  void print_activity(const Console& console) {
    view::Activity activity = activity_of(client_, resource_, context_.settings_for(resource_));
    // A statement has lost its literals, but a job's command line may hold anything.
    for (model::Use& use : activity.work.uses) {
      if (use.type == model::UseType::Job || use.type == model::UseType::Driver) use.detail.clear();
    }
    if (activity.work.state == model::Work::State::Unknown) note_missing("activity.txt: " + activity.reason());
    view::print_activity(console, activity);
  }

  Context& context_;
  kube::Client& client_;
  judge::Resource resource_;
  redact::AlsoSensitive jobs_own_;
  std::set<std::string> credentials_;
  std::optional<judge::Reconciliation> current_;  // Empty where the spec is not valid.
  std::vector<api::Pod> pods_;
  StringMap files_;
  std::vector<std::string> missing_;
};

}  // namespace

int run_report(Context& context, const cluster::Selection& selection, std::string file) {
  std::error_code ignored;
  if (std::filesystem::exists(file, ignored))
    throw Error(Fault::Input, file, "exists", "Name a new file: nothing is overwritten.");
  judge::Resource resource = context.observe_one(selection);
  const api::Ref ref = resource.ref();
  const Time time = resource.snapshot.now;
  const std::string folder = ref.name + "-" + text::replace_all(text::replace_all(format_time(time), ":", ""), "-", "");
  if (file.empty()) file = folder + ".tar.gz";

  const Console& console = context.console();
  console.waiting("gathering a report on " + ref.brief());
  const IncidentReport report(context, std::move(resource));
  system::write_private_file(file, tar_gz(report.files_in(folder, time), time));
  for (const std::string& gap : report.missing()) console.note("not in the report: " + gap);
  console.warning(warning_on_logs);
  Json item = view::ref_data(ref);
  item.update({{"file", file}, {"missing", report.missing()}});
  context.print_data(context.report(Json::array({item})));
  if (context.prints_text()) console.out() << file << '\n';
  return 0;
}

}  // namespace sparkops::commands
