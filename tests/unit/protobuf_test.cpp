#include "sparkops/base/protobuf.hpp"

#include "sparkops/base/system.hpp"
#include "sparkops/kube/client.hpp"
#include "sparkops/kube/protobuf_reply.hpp"
#include "support/checks.hpp"
#include "support/objects.hpp"
#include "support/scripted_server.hpp"

namespace sparkops::testing {
namespace {

using protobuf::bytes_field;

std::vector<api::Pod> pods_from(std::deque<kube::Response> answers, std::vector<kube::Request>& requests) {
  return kube::Client(std::make_unique<ScriptedServer>(std::move(answers), requests)).list_pods("", "");
}

std::string in_envelope(const std::string& message) {
  return std::string("k8s\0", 4) + bytes_field(2, message);
}

Json all_that_is_read_of(const api::Pod& pod) {
  const api::Metadata& meta = pod.meta;
  Json read = {meta.name,
               meta.ns,
               meta.uid,
               meta.resource_version,
               meta.generation,
               meta.labels,
               meta.annotations,
               meta.deleting,
               format_time(meta.created),
               pod.spec.unpack(),
               pod.spec_fields.unpack(),
               pod.node,
               name_of(pod.phase),
               pod.ready,
               format_time(pod.ready_changed),
               pod.ip,
               pod.reason,
               pod.message};
  for (const api::Owner& owner : meta.owners) read.push_back({owner.api_version, owner.kind, owner.name, owner.uid});
  for (const api::Writer& one : meta.writers)
    read.push_back({one.manager, format_time(one.time), one.wrote_spec, one.wrote_status, one.labels, one.annotations});
  for (const api::ContainerStatus& one : pod.containers)
    read.push_back({one.name, one.init, one.ready, one.restarts, one.phase, one.reason, one.exit_code.value_or(-1),
                    format_time(one.started), one.image_id});
  return read;
}

}  // namespace

TEST(Protobuf, ARealServersPodsReadTheSameAsInJson) {
  const std::filesystem::path json_list = captured_path("pods");
  REQUIRE_CAPTURE(json_list);
  std::vector<Json> read;
  for (const char* encoding : {"json", "protobuf"}) {
    std::vector<kube::Request> requests;
    const std::string list = system::read_file(std::filesystem::path(json_list).replace_extension(encoding));
    Json& pods = read.emplace_back();
    for (const api::Pod& pod : pods_from({{200, {}, list}}, requests)) pods.push_back(all_that_is_read_of(pod));
  }
  EXPECT_EQ(read[0].size(), 5U);
  EXPECT_EQ(Json::diff(read[0], read[1]), Json::array());
}

TEST(Protobuf, ASpecWithAFieldOfALaterReleaseIsReadAgainAsJson) {
  const auto pod = [](const std::string& name, unsigned spec_field) {
    return bytes_field(2, bytes_field(1, bytes_field(1, name) + bytes_field(99, "new")) +
                              bytes_field(2, bytes_field(spec_field, "x")));
  };
  std::vector<kube::Request> requests;
  const std::vector<api::Pod> pods =
      pods_from({{200, {}, in_envelope(pod("known", 16) + pod("later", 99))},
                 {200, {}, R"({"items": [{"metadata": {"name": "known"}}, {"spec": {"later": "x"}}]})"}},
                requests);
  ASSERT_EQ(pods.size(), 2U);
  EXPECT_EQ(pods.back().spec.unpack(), yaml("{later: x}"));
  EXPECT_THAT(requests.back().headers, IsEmpty());
  EXPECT_THAT(error_of([&] {
                pods_from({{403, {}, in_envelope(bytes_field(3, "no way") + bytes_field(4, "Forbidden"))}}, requests);
              }),
              HasSubstr("cannot list pods (Forbidden): no way"));
}

TEST(Protobuf, AnyTextInAPodComesBackAndDamageIsOnlyAnError) {
  std::mt19937 random(34);
  for (int round = 0; round < 300; ++round) {
    const std::string key = awkward_text(random);
    const std::string value = awkward_text(random);
    std::string pod = bytes_field(1, bytes_field(12, bytes_field(1, key) + bytes_field(2, value))) +
                      bytes_field(2, bytes_field(2, bytes_field(4, key) + bytes_field(4, value)));
    std::string text;
    ASSERT_TRUE(kube::protobuf_to_json("Pod", pod, text));
    const Json expected = {{"metadata", {{"annotations", {{key, value}}}}},
                           {"spec", {{"containers", Json::array({{{"args", Json::array({key, value})}}})}}}};
    EXPECT_EQ(Json::parse(text), expected);
    pod[random() % pod.size()] = static_cast<char>(random());
    if (error_of([&] { kube::protobuf_to_json("Pod", pod, text); }).empty()) {
      EXPECT_TRUE(Json::accept(text)) << text;
    }
  }
}

TEST(Protobuf, ReadsWhatProtocWrites) {
  using namespace std::string_literals;
  // 1: 150, 2: {1: "CPU", 2: 1.5}, 3: a fixed32, 4: -1
  const std::string bytes =
      "\x08\x96\x01\x12\x0e\x0a\x03\x43PU\x11\0\0\0\0\0\0\xf8\x3f\x1d\x01\0\0\0\x20"s + std::string(9, '\xff') + "\x01";
  const protobuf::Message message(bytes);
  EXPECT_EQ(message.integer(1), 150);
  EXPECT_EQ(message.message(2).text(1), "CPU");
  EXPECT_EQ(message.message(2).real(2), 1.5);
  EXPECT_EQ(message.integer(4), -1);
  EXPECT_EQ(message.text(9), "");
  EXPECT_THAT(error_of([&] { std::ignore = message.text(1); }), HasSubstr("cannot be read")) << "it is a number";
}

TEST(Protobuf, AnyFieldsComeBackAndACutFrameNeverDoes) {
  std::mt19937 random(15);
  for (int round = 0; round < 300; ++round) {
    const auto number = static_cast<unsigned>(1 + random() % 5000);
    const auto value = static_cast<std::int64_t>(std::uint64_t{random()} << random() % 64);
    const std::string text = awkward_text(random) + std::string(random() % 400, 'x');
    const std::string frame =
        protobuf::framed(protobuf::integer_field(number, value) + protobuf::bytes_field(number + 1, text));
    const std::string bytes = protobuf::unframed(frame + "the next");
    EXPECT_EQ(protobuf::Message(bytes).integer(number), value);
    EXPECT_EQ(protobuf::Message(bytes).text(number + 1), text);
    EXPECT_THAT(error_of([&] { protobuf::unframed(frame.substr(0, random() % frame.size())); }), HasSubstr("read"));
    EXPECT_THAT(error_of([&] { std::ignore = protobuf::Message(bytes.substr(0, bytes.size() - 1)).integer(number); }),
                HasSubstr("read"));
  }
}

}  // namespace sparkops::testing
