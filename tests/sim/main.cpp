// Plays episodes on the simulated cluster. hack/simulate.sh builds and runs it.
#include <sched.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <iostream>
#include <numeric>
#include <thread>

#include "sim/episode.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::sim {
namespace {

/// An episode's threads take turns, which is much cheaper on one core. They inherit this.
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
                           std::chrono::duration<double>(stopwatch.elapsed()).count());
  return broken == 0;
}

std::vector<Seed> sweep(const std::string& words, std::size_t stride) {
  std::vector<Seed> seeds;
  std::size_t count = 0;
  for (std::size_t scenario = 0; scenario < scenarios().size(); ++scenario) {
    if (text::contains(scenarios()[scenario].str(), words))
      std::ranges::copy_if(sweep_of(scenario), std::back_inserter(seeds), [&](Seed) { return count++ % stride == 0; });
  }
  return seeds;
}

}  // namespace
}  // namespace sparkops::sim

int main(int count, char** arguments) {
  using namespace sparkops::sim;
  std::optional<Seed> replayed;
  std::string words;
  std::size_t stride = 1;
  std::size_t random = 10'000;
  Seed first = first_random_seed;
  CLI::App app("Rollouts on a simulated cluster: one fault at every request, and then several at random.");
  app.add_option("--replay", replayed, "Show one episode, request by request");
  app.add_option("--scenario", words, "Sweep only the scenarios whose titles have these words");
  app.add_option("--every", stride, "Play only every Nth episode of the sweep; 0 plays none");
  app.add_option("--random", random, "How many episodes have several faults");
  app.add_option("--first", first, "The seed of the first of those");
  CLI11_PARSE(app, count, arguments);
  if (replayed) return print(*replayed, play(*replayed, &std::cout)) ? 0 : 1;

  std::vector<Seed> seeds(random);
  std::iota(seeds.begin(), seeds.end(), first);
  const bool has_swept = stride == 0 || play_all("sweep", sweep(words, stride));
  return play_all("random", seeds) && has_swept ? 0 : 1;
}
