// One libFuzzer target for every parser of our own. The first byte chooses the parser.
#include <cstdlib>

#include "kinds/connect/arguments.hpp"
#include "kinds/spark/plan_summary.hpp"
#include "kinds/spark/requests.hpp"
#include "kube/kubeconfig.hpp"
#include "kube/port_stream.hpp"
#include "kube/watch.hpp"
#include "logs/lines.hpp"
#include "sparkops/base/protobuf.hpp"
#include "sparkops/base/quantity.hpp"
#include "sparkops/base/redact.hpp"
#include "sparkops/kinds/spark/page.hpp"
#include "sparkops/kinds/spark/properties.hpp"
#include "sparkops/kube/protobuf_reply.hpp"
#include "sparkops/manifest/yaml.hpp"
#include "sparkops/model/plan.hpp"
#include "sparkops/model/window.hpp"
#include "tunnel/screen.hpp"

namespace {

using namespace sparkops;

void check_yaml(const std::string& text) {
  for (const manifest::Document& document : manifest::parse(text, "fuzz")) {
    const Json value = json::parse_or_null(json::dump({{"top", document.value}}));
    if (manifest::parse_value(manifest::to_yaml(value), "printed") != value) std::abort();
  }
}

void check_watch(const std::string& text) {
  std::string version;
  kube::WatchStream(version, [](const kube::WatchEvent& event) {
    api::PodDecoder().decode(event.objects.at(0));
  }).feed(text);
}

/// Whatever stands on the lines after a credential, it is never shown.
void check_mask(const std::string& text) {
  if (std::ranges::count(redact::content(text), '\n') != std::ranges::count(text, '\n')) std::abort();
  redact::text(text);
  redact::statement(text);
  const redact::AlsoSensitive pattern(text.substr(0, text.size() / 4));
  const std::string planted = "password: DUMMY-planted\n" + text;
  const model::Change change = model::change("a", planted, text.substr(text.size() / 2));
  std::ignore = change.in_public();
  for (const model::Change& part : change.as_shown()) {
    if (part.before.value_or("").find("DUMMY-planted") != std::string::npos && text.find("DUMMY") == std::string::npos)
      std::abort();
  }
}

void check_quantity(const std::string& text) {
  if (const auto amount = Quantity::parse(text)) std::ignore = amount->str();
  parse_duration(text);
  parse_time(text);
  std::ignore = model::Window::parse(text).is_open(now());
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  std::string text(data + 1, data + size);
  try {
    switch (data[0] % 12) {
      case 0:
        check_yaml(text);
        break;
      case 1:
        kube::parse_kubeconfig(text, "/config");
        break;
      case 2:
        connect::parse_shell_string(text, {{"a", "b c"}});
        break;
      case 3:
        check_quantity(text);
        break;
      case 4:
        check_watch(text);
        break;
      case 5:
        spark::parse_properties(text);
        break;
      case 6:
        kube::PortDecoder().decode(text);
        break;
      case 7:
        if (const auto page = spark::read_page(text + "</html>")) spark::requests_on_page(*page);
        spark::summarise_plan(text);
        spark::parse_spoken_duration(text);
        break;
      case 8:
        logs::Cursor([](const logs::Line& /*line*/) {}).begin_stream().feed(text);
        break;
      case 9:
        if (std::string pod; kube::protobuf_to_json("Pod", text, pod)) api::PodDecoder().decode(pod);
        std::ignore = protobuf::Message(text).message(2).messages(3);
        protobuf::unframed(text);
        break;
      case 10:
        tunnel::objection_to(text);
        break;
      default:
        check_mask(text);
    }
  } catch (const Error&) {
    return 0;  // A refusal is a right answer.
  }
  return 0;
}
