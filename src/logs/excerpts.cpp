#include "logs/wanted.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/interrupt.hpp"
#include "sparkops/base/parallel.hpp"
#include "sparkops/logs/logs.hpp"

namespace sparkops::logs {
namespace {

constexpr std::size_t longest_excerpt = std::size_t{1} << 20U;

struct Excerpt {
  std::string text;
  std::string gap;

  /// Drops whole lines from the start.
  void shorten() {
    if (text.size() <= longest_excerpt) return;
    text.erase(0, std::min(text.find('\n', text.size() - longest_excerpt), text.size() - 1) + 1);
    gap = "only its last MiB is kept";
  }
};

Excerpt excerpt_of(const Wanted& wanted) {
  Excerpt excerpt;
  const auto take = [&](std::string_view piece) {
    if (excerpt.text.append(piece).size() > 2 * longest_excerpt) excerpt.shorten();
  };
  try {
    wanted.fetch({take, interrupt::requested, std::chrono::seconds(30)});
    excerpt.shorten();
  } catch (const Error& error) {
    if (error.fault() == Fault::Interrupted) throw;
    excerpt.shorten();
    excerpt.gap = error.cause();
  }
  return excerpt;
}

}  // namespace

Excerpts read_excerpts(kube::Client& client, const judge::Reconciliation& reconciliation,
                       const std::vector<api::Pod>& pods) {
  constexpr std::size_t most_files = 100;
  constexpr std::size_t fetched_at_once = 4;
  Excerpts found;
  std::vector<Wanted> wanted;
  for (const api::Pod& pod : pods) {
    const std::size_t before = wanted.size();
    add_containers(client, pod, {}, wanted);
    if (wanted.size() == before) found.missing.push_back(pod.meta.name + ": no container of it has run");
  }
  inspect::PodProxy access(client);
  if (const api::Pod* server = reconciliation.server())
    std::ranges::move(add_server_files(access, reconciliation, server, {*server}, wanted),
                      std::back_inserter(found.missing));
  std::size_t left_out = std::erase_if(wanted, [](const Wanted& one) { return !one.is_telling; });
  for (; wanted.size() > most_files; wanted.pop_back()) ++left_out;
  if (left_out > 0) found.missing.push_back(fmt::format("{} more files, which `logs --save` fetches", left_out));

  std::vector<Excerpt> excerpts(wanted.size());
  for_each_index(wanted.size(), fetched_at_once,
                 [&](std::size_t index) { excerpts[index] = excerpt_of(wanted[index]); });
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const std::string name = (wanted[index].pod / wanted[index].path).generic_string();
    if (!excerpts[index].gap.empty()) found.missing.push_back(name + ": " + excerpts[index].gap);
    if (!excerpts[index].text.empty()) found.files[name] = std::move(excerpts[index].text);
  }
  return found;
}

}  // namespace sparkops::logs
