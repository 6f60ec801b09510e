#include "kube/port_stream.hpp"

#include <algorithm>
#include <cstring>

#include "sparkops/base/crypto.hpp"
#include "sparkops/base/error.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::kube {
namespace {

constexpr unsigned high_bit = 0x80;  // In the first byte: the message ends here. In the second: it is masked.
constexpr unsigned two_byte_length = 126;
constexpr unsigned eight_byte_length = 127;
constexpr std::size_t largest_payload = 0xFFFF;
constexpr std::size_t longest_text = 4096;

unsigned byte_at(std::string_view bytes, std::size_t index) {
  return static_cast<unsigned char>(bytes[index]);
}

void append_some(std::string& text, std::string_view more) {
  text += more.substr(0, longest_text - text.size());
}

}  // namespace

std::string client_frame(Opcode opcode, std::string_view payload) {
  const std::size_t size = payload.size();
  std::string frame{static_cast<char>(high_bit | static_cast<unsigned>(opcode)),
                    static_cast<char>(high_bit | std::min<std::size_t>(size, two_byte_length))};
  if (size >= two_byte_length) frame += {static_cast<char>(size >> 8U), static_cast<char>(size)};
  const std::string mask = crypto::random_bytes(4);
  frame.append(mask).append(payload);
  const std::span<char> masked = std::span(frame).last(size);
  for (std::size_t index = 0; index < size; ++index) masked[index] = static_cast<char>(masked[index] ^ mask[index % 4]);
  return frame;
}

std::size_t PortDecoder::header_size() const {
  const unsigned length = header_.size() < 2 ? 0 : byte_at(header_, 1) & ~high_bit;
  if (length == eight_byte_length) return 10;
  return length == two_byte_length ? 4 : 2;
}

void PortDecoder::begin_frame() {
  if ((byte_at(header_, 1) & high_bit) != 0) throw Error(Fault::Failed, "", "the tunnel carries no WebSocket frames");
  opcode_ = static_cast<Opcode>(byte_at(header_, 0) & 0xFU);
  left_ = header_.size() == 2 ? byte_at(header_, 1) : 0;
  for (std::size_t index = 2; index < header_.size(); ++index) left_ = left_ << 8U | byte_at(header_, index);
  header_.clear();
  control_.clear();
  if (opcode_ == Opcode::Binary) channel_.reset();
}

void PortDecoder::end_frame() {
  if (opcode_ == Opcode::Ping) ping_ = control_;
  if (opcode_ == Opcode::Close) is_closed_ = true;
}

std::string_view PortDecoder::take_payload(std::string_view payload) {
  if (opcode_ != Opcode::Binary && opcode_ != Opcode::Continuation) {
    append_some(control_, payload);
    return {};
  }
  if (!channel_) {
    channel_ = payload.front();
    payload.remove_prefix(1);
  }
  const bool is_data = channel_ == '\0';
  std::size_t& preamble = preamble_.at(is_data ? 0 : 1);
  const std::size_t skipped = std::min(preamble, payload.size());
  preamble -= skipped;
  payload.remove_prefix(skipped);
  if (is_data) return payload;
  append_some(error_, payload);
  return {};
}

std::size_t PortDecoder::decode(std::span<char> piece) {
  std::size_t kept = 0;
  for (std::string_view rest(piece.data(), piece.size()); !rest.empty() && !is_closed_;) {
    if (left_ == 0) {
      header_ += rest.front();
      rest.remove_prefix(1);
      if (header_.size() < header_size()) continue;
      begin_frame();
    } else {
      const std::string_view payload = rest.substr(0, std::min<std::uint64_t>(left_, rest.size()));
      rest.remove_prefix(payload.size());
      left_ -= payload.size();
      const std::string_view data = take_payload(payload);
      if (!data.empty()) std::memmove(&piece[kept], data.data(), data.size());
      kept += data.size();
    }
    if (left_ == 0) end_frame();
  }
  return kept;
}

std::optional<std::size_t> PortStream::read(std::span<char> buffer) {
  while (!decoder_.is_closed()) {
    std::optional<std::size_t> size;
    try {
      size = socket_->read(buffer);
      if (!size) keep_alive();
    } catch (const Error&) {
      check_error();
      throw;
    }
    if (!size) return std::nullopt;
    if (size == 0U) break;
    if (const std::size_t decoded = decoder_.decode(buffer.first(*size)); decoded > 0) return decoded;
  }
  check_error();
  return 0;
}

void PortStream::check_error() const {
  if (decoder_.error().empty()) return;
  const bool never_connected = text::contains_any(
      text::lower(decoder_.error()),
      {"connection refused", "failed to connect to", "failed to find sandbox", "network namespace for sandbox"});
  throw Error(never_connected ? Fault::NotFound : Fault::Failed, "", decoder_.error());
}

std::size_t PortStream::write(std::string_view bytes) {
  if (framed_ == 0) {
    if (!flush()) return 0;
    framed_ = std::min(bytes.size(), largest_payload - 1);
    frame_ = client_frame(Opcode::Binary, std::string(1, '\0').append(bytes, 0, framed_));
  }
  return flush() ? std::exchange(framed_, 0) : 0;
}

bool PortStream::flush() {
  while (sent_ < frame_.size()) {
    const std::size_t size = socket_->write(std::string_view(frame_).substr(sent_));
    if (size == 0) return false;
    sent_ += size;
    silence_ = {};
  }
  frame_.clear();
  sent_ = 0;
  return true;
}

/// A load balancer drops a connection that is idle for a minute. The kubelet ignores an empty message.
void PortStream::keep_alive() {
  if (framed_ > 0 || !flush()) return;
  if (const auto ping = decoder_.take_ping()) {
    frame_ = client_frame(Opcode::Pong, *ping);
  } else if (silence_.exceeded(std::chrono::seconds(20))) {
    frame_ = client_frame(Opcode::Binary, "");
  }
  flush();
}

}  // namespace sparkops::kube
