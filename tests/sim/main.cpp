// Plays episodes on the simulated cluster. hack/simulate.sh builds and runs it.
#include <sched.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <iostream>
#include <numeric>
#include <thread>

#include "sim/sweep.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

/// An episode's threads take turns, which is much cheaper on one core. They inherit the worker's affinity.
void keep_to_one_core(std::size_t nth) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed) && nth-- != 0) CPU_CLR(core, &allowed);
  }
  sched_setaffinity(0, sizeof allowed, &allowed);
}

bool print(Seed seed, const Report& report) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (!report.breaches.empty())
    std::cout << seed << ": " << report.title << ": " << text::join(report.breaches, "; ") << '\n' << std::flush;
  return report.breaches.empty();
}

bool play_all(const std::string& name, const std::vector<Seed>& seeds) {
  const Stopwatch stopwatch;
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> broken = 0;
  {
    std::vector<std::jthread> workers;
    for (std::size_t core = 0; core < std::thread::hardware_concurrency(); ++core) {
      workers.emplace_back([&, core] {
        keep_to_one_core(core);
        for (std::size_t index = next++; index < seeds.size(); index = next++)
          broken += print(seeds[index], play(seeds[index])) ? 0 : 1;
      });
    }
  }
  std::cout << fmt::format("{}: {} of {} episodes broke a promise, in {:.1f} s\n", name, broken.load(), seeds.size(),
                           std::chrono::duration<double>(stopwatch.elapsed()).count())
            << std::flush;
  return broken == 0;
}

}  // namespace
}  // namespace sparkops::sim

int main(int count, char** arguments) {
  using namespace sparkops::sim;
  std::optional<Seed> replayed;
  std::string words;
  std::size_t stride = 1;
  std::optional<std::size_t> episodes;
  bool is_unpruned = false;
  std::size_t random = 1'000;
  Seed first = first_random_seed;
  CLI::App app("Rollouts on a simulated cluster: one fault at each request, and then several at random.");
  app.add_option("--replay", replayed, "Show one episode, request by request");
  app.add_option("--scenario", words, "Sweep only the scenarios whose titles have these words");
  CLI::Option* every = app.add_option("--every", stride, "Play only every Nth episode of the sweep; 0 plays none");
  app.add_option("--episodes", episodes, "Play only this many episodes of the sweep, evenly spread")->excludes(every);
  app.add_flag("--unpruned", is_unpruned, "Also sweep the episodes that cover the same ground as another");
  app.add_option("--random", random, "How many episodes have several faults");
  app.add_option("--first", first, "The seed of the first of those");
  CLI11_PARSE(app, count, arguments);
  if (replayed) return print(*replayed, play(*replayed, &std::cout)) ? 0 : 1;

  bool has_swept = true;
  if (stride > 0) {
    const std::vector<Seed> all = sweep(words, is_unpruned ? Pruning::Off : Pruning::On);
    if (all.empty()) return app.exit(CLI::ValidationError("--scenario", "no scenario's title has these words"));
    has_swept = play_all(fmt::format("sweep of {}", all.size()),
                         evenly_spread(all, episodes.value_or((all.size() + stride - 1) / stride)));
  }
  std::vector<Seed> seeds(random);
  std::iota(seeds.begin(), seeds.end(), first);
  return play_all("random", seeds) && has_swept ? 0 : 1;
}
