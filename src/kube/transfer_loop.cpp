#include "kube/transfer_loop.hpp"

#include <utility>

namespace sparkops::kube {

TransferLoop::TransferLoop() {
  set_up_networking();
  multi_ = curl_multi_init();
  thread_ = std::thread([this] { run(); });
}

TransferLoop::~TransferLoop() {
  submit(nullptr);
  thread_.join();
  curl_multi_cleanup(multi_);
}

void TransferLoop::submit(Transfer* transfer) {
  const std::scoped_lock lock(mutex_);
  submitted_.push_back(transfer);
  curl_multi_wakeup(multi_);
}

void TransferLoop::run() {
  constexpr int cancellation_check_ms = 50;
  while (admit()) {
    int count = 0;
    curl_multi_perform(multi_, &count);
    while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
      Transfer* transfer = nullptr;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
      finish(transfer, message->data.result);
    }
    for (Transfer* transfer : std::vector(running_)) {
      if (transfer->cancelled()) finish(transfer, CURLE_ABORTED_BY_CALLBACK);
    }
    curl_multi_poll(multi_, nullptr, 0, cancellation_check_ms, nullptr);
  }
}

bool TransferLoop::admit() {
  const std::scoped_lock lock(mutex_);
  for (Transfer* transfer : std::exchange(submitted_, {})) {
    if (transfer == nullptr) return false;
    curl_multi_add_handle(multi_, transfer->handle());
    running_.push_back(transfer);
  }
  return true;
}

void TransferLoop::finish(Transfer* transfer, CURLcode code) {
  curl_multi_remove_handle(multi_, transfer->handle());
  std::erase(running_, transfer);
  transfer->finish(code);
}

}  // namespace sparkops::kube
