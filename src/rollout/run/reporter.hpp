#pragma once

#include <atomic>
#include <set>

#include "sparkops/cluster/session.hpp"
#include "sparkops/model/plan.hpp"

namespace sparkops::rollout {

/// Prints a rollout's progress. It is never silent for half a minute, even while a request hangs.
class Reporter {
 public:
  explicit Reporter(const cluster::Session& session);
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;
  ~Reporter();

  void action(std::string_view text) { print(&Console::action, text); }
  void success(std::string_view text) { print(&Console::success, text); }
  void failure(std::string_view text) { print(&Console::failure, text); }
  /// Only with -v.
  void detail(std::string_view text) {
    if (is_verbose_) action(text);
  }
  /// These print a text only once, however many polls come upon it.
  void success_once(const std::string& text) { print_once(&Console::success, text); }
  void warning(const std::string& text) { print_once(&Console::warning, text); }
  void note(const std::string& text) { print_once(&Console::note, text); }
  void notes(const std::vector<model::Note>& notes);
  /// Prints what is awaited when that changes, and every 20 s.
  void waiting_for(const std::string& what);
  [[nodiscard]] bool has_waited() const { return !awaited_.empty(); }

  /// What this rollout, and its rollback, have ended of their users'.
  std::vector<std::string> ended;

 private:
  using Style = void (Console::*)(std::string_view) const;

  void print(Style style, std::string_view text);
  void print_once(Style style, const std::string& text);
  void break_silences();

  Console console_;
  bool is_verbose_;
  Runtime& runtime_;
  std::set<std::string> printed_;
  std::string awaited_;
  Time reminded_;
  std::atomic<Time> last_line_;
  std::atomic<bool> ending_ = false;
  std::unique_ptr<Task> task_;  // Last, so that it ends first.
};

}  // namespace sparkops::rollout
