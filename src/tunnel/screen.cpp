#include "tunnel/screen.hpp"

#include <algorithm>
#include <limits>

#include "sparkops/base/error.hpp"
#include "sparkops/base/format.hpp"
#include "sparkops/base/text.hpp"
#include "sparkops/platform/host.hpp"

namespace sparkops::tunnel {
namespace {

constexpr std::uint64_t all_that_follows = std::numeric_limits<std::uint64_t>::max();
constexpr std::size_t longest_head = std::size_t{1} << 20U;

/// In lower case. Empty where it is missing.
std::string header_in(std::string_view head, std::string_view name) {
  for (const std::string& line : text::split(head, '\n')) {
    const auto [key, value] = text::cut(line, ':');
    if (text::lower(key) == name) return text::lower(text::trim(value));
  }
  return {};
}

/// Any other host name may be one that a hostile site resolves to this machine (DNS rebinding).
bool is_this_machine(const std::string& authority) {
  const bool has_port =
      authority.find_first_of(":]", std::min(authority.rfind(':'), authority.size()) + 1) == std::string::npos;
  const std::string host = has_port ? authority.substr(0, authority.rfind(':')) : authority;
  const bool is_address = host.starts_with('[') || host.find_first_not_of("0123456789.") == std::string::npos;
  return is_address || host.ends_with(".localhost") || host == text::lower(platform::host_name()) ||
         text::is_one_of(host, {"localhost", "host.docker.internal", "host.containers.internal"});
}

}  // namespace

std::string objection_to(std::string_view head) {
  const std::string host = header_in(head, "host");
  if (!is_this_machine(host)) return fmt::format("it asks for the host {}, which is not this machine", host);
  const std::string origin = header_in(head, "origin");
  if (!origin.empty() && origin != "http://" + host) return "it comes from a page of " + origin;
  if (text::is_one_of(header_in(head, "sec-fetch-site"), {"", "none", "same-origin"})) return {};
  // A link from a notebook may open a page. Spark and Ray kill by a GET too, and take the victim from its query.
  const std::string_view request_line = head.substr(0, head.find('\n'));
  const bool is_plain_link = request_line.starts_with("GET ") && !text::contains(request_line, "?") &&
                             header_in(head, "sec-fetch-dest") == "document";
  return is_plain_link ? "" : "it comes from a page of another site";
}

void Screen::screen_next() {
  // TLS and HTTP/2 reach no server of ours from a browser: the first has no certificate that it trusts.
  if (unread_.starts_with('\x16') || unread_.starts_with("PRI * HTTP/2")) {
    passed_ = all_that_follows;
    return;
  }
  const std::size_t end = std::min(unread_.find("\n\r\n"), unread_.find("\n\n"));
  if (end == std::string::npos && unread_.size() <= longest_head) return;
  const std::string_view head = std::string_view(unread_).substr(0, end);
  objection_ = end == std::string::npos ? "its headers are too long" : objection_to(head);
  if (!objection_.empty()) {
    client_.write(
        fmt::format("HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n"
                    "kubectl sparkops forward turned this request down, because {}.\n",
                    objection_));
    throw Error(Fault::Refused, "", objection_);
  }
  // A browser sends no chunks over HTTP/1, and uses a websocket's connection for nothing else.
  if (!header_in(head, "transfer-encoding").empty() || !header_in(head, "upgrade").empty()) {
    passed_ = all_that_follows;
    return;
  }
  const std::int64_t body = std::max<std::int64_t>(text::to_integer(header_in(head, "content-length")).value_or(0), 0);
  passed_ = end + (unread_[end + 1] == '\r' ? 3 : 2) + static_cast<std::uint64_t>(body);
}

std::optional<std::size_t> Screen::read(std::span<char> buffer) {
  while (passed_ == 0) {
    if (!unread_.empty()) screen_next();
    if (passed_ > 0) break;
    const std::optional<std::size_t> size = client_.read(buffer);
    if (size.value_or(0) == 0) return size;
    unread_.append(buffer.data(), *size);
  }
  buffer = buffer.first(static_cast<std::size_t>(std::min<std::uint64_t>(buffer.size(), passed_)));
  const std::optional<std::size_t> size =
      unread_.empty() ? client_.read(buffer) : unread_.copy(buffer.data(), buffer.size());
  unread_.erase(0, size.value_or(0));
  passed_ -= size.value_or(0);
  return size;
}

}  // namespace sparkops::tunnel
