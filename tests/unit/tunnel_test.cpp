#include <deque>

#include "kube/port_stream.hpp"
#include "support/checks.hpp"
#include "tunnel/relay.hpp"
#include "tunnel/screen.hpp"

namespace sparkops::testing {
namespace {

using tunnel::Relay;

/// Gives its pieces in turn, and then its ending. An empty piece is a moment with nothing to read.
class ScriptedStream final : public net::Stream {
 public:
  explicit ScriptedStream(std::deque<std::string> script, std::optional<Fault> fault = {})
      : pieces(std::move(script)), ending(fault) {}

  [[nodiscard]] int descriptor() const override { return -1; }
  std::optional<std::size_t> read(std::span<char> buffer) override {
    if (pieces.empty() && ending) throw Error(*ending, "", "it broke");
    if (pieces.empty()) return 0;
    const std::size_t size = pieces.front().copy(buffer.data(), buffer.size());
    if (pieces.front().erase(0, size).empty()) pieces.pop_front();
    given += size;
    return size == 0 ? std::nullopt : std::optional(size);
  }
  std::size_t write(std::string_view bytes) override {
    const std::string_view taken = bytes.substr(0, room());
    written += taken;
    return taken.size();
  }

  std::deque<std::string> pieces;
  std::optional<Fault> ending;
  std::function<std::size_t()> room = [] { return std::string::npos; };
  std::string written;
  std::size_t given = 0;
};

std::string server_frame(unsigned first_byte, const std::string& payload) {
  const std::size_t size = payload.size();
  const int length_bytes = size < 126 ? 0 : size < 65'536 ? 2 : 8;
  std::string frame{static_cast<char>(first_byte), static_cast<char>(length_bytes == 0   ? size
                                                                     : length_bytes == 2 ? 126
                                                                                         : 127)};
  for (int byte = length_bytes - 1; byte >= 0; --byte) frame += static_cast<char>(size >> (8 * byte));
  return frame + payload;
}

const std::string port_preamble = server_frame(0x82, std::string("\0ab", 3)) + server_frame(0x82, "\1ab");

std::string random_bytes(std::mt19937& random, std::size_t size) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string read_all(net::Stream& stream) {
  std::string all;
  std::array<char, 5000> buffer{};
  for (auto size = stream.read(buffer); size != 0U; size = stream.read(buffer))
    all.append(buffer.data(), size.value_or(0));
  return all;
}

/// The payloads of a client's frames, without their channel.
std::string unmasked(std::string_view frames) {
  std::string data;
  while (!frames.empty()) {
    const auto byte = [&](std::size_t index) -> std::size_t { return static_cast<unsigned char>(frames.at(index)); };
    const std::size_t mask = byte(1) == 0xFE ? 4 : 2;
    const std::size_t size = mask == 4 ? byte(2) << 8U | byte(3) : byte(1) - 0x80;
    for (std::size_t index = 1; index < size; ++index)
      data += static_cast<char>(byte(mask + 4 + index) ^ byte(mask + index % 4));
    frames.remove_prefix(mask + 4 + size);
  }
  return data;
}

}  // namespace

TEST(PortStream, ReadsTheSameHoweverItIsFramedAndCut) {
  std::mt19937 random(14);
  for (int round = 0; round < 30; ++round) {
    std::string data;
    std::string wire = port_preamble;
    for (int message = 0; message < 4; ++message) {
      const std::string part =
          random_bytes(random, std::array<std::size_t, 6>{0, 1, 124, 125, 300, 66'000}.at(random() % 6));
      const std::size_t cut = random() % (part.size() + 1);
      data += part;
      wire += random() % 2 == 0 ? server_frame(0x82, '\0' + part)
                                : server_frame(0x02, '\0' + part.substr(0, cut)) + server_frame(0x8A, "pong") +
                                      server_frame(0x80, part.substr(cut));
    }
    wire += server_frame(0x88, "") + "after the end";
    std::deque<std::string> pieces;
    for (std::size_t at = 0; at < wire.size(); at += pieces.back().size())
      pieces.push_back(wire.substr(at, random() % (at < 600 ? 4 : 9000)));
    kube::PortStream stream(std::make_shared<ScriptedStream>(pieces));
    ASSERT_TRUE(read_all(stream) == data) << round;
  }
}

TEST(PortStream, WritesAllThroughANarrowSocketAndAnswersAPing) {
  std::mt19937 random(14);
  const auto socket = std::make_shared<ScriptedStream>(std::deque<std::string>{server_frame(0x89, "-hi"), ""});
  kube::PortStream stream(socket);
  read_all(stream);
  EXPECT_EQ(socket->written.at(0), '\x8A');
  EXPECT_EQ(unmasked(std::exchange(socket->written, {})), "hi");
  socket->room = [&] { return random() % 3 * 700; };
  const std::string data = random_bytes(random, 70'000);
  for (std::string_view rest = data; !rest.empty();) rest.remove_prefix(stream.write(rest));
  EXPECT_TRUE(unmasked(socket->written) == data);
}

TEST(PortStream, TellsAPortThatWasNeverReachedFromOneThatBroke) {
  for (const auto& [words, fault] : {std::pair{"dial tcp4 127.0.0.1:1: connect: connection refused", Fault::NotFound},
                                     {"read: connection reset by peer", Fault::Failed}}) {
    kube::PortStream stream(std::make_shared<ScriptedStream>(
        std::deque{port_preamble + server_frame(0x82, std::string("\1") + words)}, Fault::Unavailable));
    EXPECT_THAT([&] { read_all(stream); }, ::testing::Throws<Error>(::testing::Property(&Error::fault, fault)));
  }
}

TEST(Relay, SendsTheFirstBytesAgainOnlyWhereTheyReachedNobody) {
  const std::atomic<bool> stopping = false;
  ScriptedStream client({"POST /job", "", "", "", "", "", ""});
  Relay relay(client, stopping);
  ScriptedStream closed({""}, Fault::NotFound);
  EXPECT_EQ(relay.carry(closed, {}), Relay::Outcome::NothingListens);
  EXPECT_EQ(closed.written, "POST /job");
  ScriptedStream open({"", "200 OK"}, Fault::NotFound);
  EXPECT_THAT(error_of([&] { relay.carry(open, {}); }), HasSubstr("it broke"));
  EXPECT_EQ(open.written, "POST /job");
  EXPECT_EQ(client.written, "200 OK");

  ScriptedStream other({"POST /job"});
  ScriptedStream reset({""}, Fault::Failed);
  EXPECT_THAT(error_of([&] { Relay(other, stopping).carry(reset, {}); }), HasSubstr("it broke"));
}

TEST(Relay, SendsLittleOfAHeldUploadUntilThePodAnswers) {
  const std::atomic<bool> stopping = false;
  const std::string upload(10'000, 'u');
  ScriptedStream client({upload, "", "", "", "", "", "", "", ""});
  Relay relay(client, stopping);
  ASSERT_TRUE(relay.hold(Duration()));
  ScriptedStream closed({"", ""}, Fault::NotFound);
  EXPECT_EQ(relay.carry(closed, {}), Relay::Outcome::NothingListens);
  EXPECT_EQ(closed.written.size(), 1024);
  ScriptedStream open({"", "100 Continue"});
  EXPECT_EQ(relay.carry(open, {}), Relay::Outcome::Over);
  EXPECT_EQ(open.written, upload);
}

TEST(Relay, DropsAHeldClientThatLeft) {
  const std::atomic<bool> stopping = false;
  ScriptedStream client({"POST /job", ""});
  Relay relay(client, stopping);
  EXPECT_TRUE(relay.hold(Duration()));
  EXPECT_FALSE(relay.hold(Duration()));
}

TEST(Relay, ReadsNoFurtherThanItsBuffersWhileNeitherSideTakesAnything) {
  std::atomic<bool> stopping = false;
  ScriptedStream client({std::string(4 * Relay::buffer_size, 'c')});
  ScriptedStream pod({std::string(4 * Relay::buffer_size, 'p')});
  client.room = pod.room = [&, turns = 0]() mutable {
    stopping = ++turns > 5;
    return 0;
  };
  Relay(client, stopping).carry(pod, {});
  EXPECT_EQ(client.given, Relay::buffer_size);
  EXPECT_LE(pod.given, Relay::buffer_size);
}

TEST(Listener, NamesAPortThatIsTaken) {
  const net::Listener first({"localhost"}, 0);
  EXPECT_THAT(error_of([&] { return net::Listener({"127.0.0.1"}, first.port()); }),
              HasSubstr("port " + std::to_string(first.port())));
  EXPECT_THAT(error_of([] { return net::Listener({"example.test"}, 0); }),
              HasSubstr("neither an IP address nor localhost"));
}

TEST(Screen, TurnsDownWhatAnotherSitesPageSends) {
  const std::string here = "GET /a HTTP/1.1\r\nHost: localhost:8265\r\n";
  for (const std::string& head : {here, std::string("GET / HTTP/1.1\r\nhost: [::1]:8265"),
                                  here + "Origin: http://localhost:8265\r\nSec-Fetch-Site: same-origin",
                                  here + "Sec-Fetch-Site: same-site\r\nSec-Fetch-Dest: document"})
    EXPECT_THAT(tunnel::objection_to(head), IsEmpty()) << head;
  for (const std::string& head :
       {std::string("GET / HTTP/1.1\r\nHost: localhost.evil.test:8265"), here + "Origin: http://localhost:8888",
        here + "Origin: null", here + "Sec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: image",
        std::string("GET /jobs/job/kill/?id=1 HTTP/1.1\r\nHost: 127.0.0.1\r\nSec-Fetch-Site: "
                    "cross-site\r\nSec-Fetch-Dest: document")})
    EXPECT_THAT(tunnel::objection_to(head), Not(IsEmpty())) << head;
}

TEST(Screen, LooksAtEachRequestOfAConnectionHoweverItIsCut) {
  const std::string foreign = "POST /api/jobs/ HTTP/1.1\r\nHost: localhost\r\nOrigin: http://evil.test\r\n\r\n";
  // A body is no request, whatever it looks like.
  const std::string own =
      "GET / HTTP/1.1\r\nHost: localhost\r\n\r\nPOST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: " +
      std::to_string(foreign.size()) + "\r\n\r\n" + foreign;
  std::mt19937 random(7);
  for (int round = 0; round < 100; ++round) {
    std::deque<std::string> pieces;
    for (std::string rest = own + foreign; !rest.empty(); rest.erase(0, pieces.back().size()))
      pieces.push_back(rest.substr(0, random() % 90));
    ScriptedStream client(pieces);
    tunnel::Screen screen(client);
    std::string passed;
    std::vector<char> buffer(1 + random() % 200);
    EXPECT_THAT(error_of([&] {
                  for (auto size = screen.read(buffer); size != 0U; size = screen.read(buffer))
                    passed.append(buffer.data(), size.value_or(0));
                }),
                HasSubstr("evil.test"));
    EXPECT_EQ(passed, own);
    EXPECT_THAT(client.written, HasSubstr("403 Forbidden"));
  }
}

}  // namespace sparkops::testing
