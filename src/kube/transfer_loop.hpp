#pragma once

#include <mutex>
#include <thread>

#include "kube/transfer.hpp"

namespace sparkops::kube {

/// The one thread that drives libcurl, so that all transfers share its connections.
class TransferLoop {
 public:
  TransferLoop();
  TransferLoop(const TransferLoop&) = delete;
  TransferLoop& operator=(const TransferLoop&) = delete;
  ~TransferLoop();

  /// Null ends the loop.
  void submit(Transfer* transfer);

 private:
  void run();
  bool admit();
  void finish(Transfer* transfer, CURLcode code);

  CURLM* multi_ = nullptr;
  std::mutex mutex_;
  std::vector<Transfer*> submitted_;
  std::vector<Transfer*> running_;
  std::thread thread_;
};

}  // namespace sparkops::kube
