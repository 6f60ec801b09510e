#include "api/metadata.hpp"

#include <algorithm>

#include "sparkops/base/json_skim.hpp"
#include "sparkops/base/text.hpp"

namespace sparkops::api {
namespace {

std::string_view unquoted(std::string_view text) {
  return text.size() >= 2 ? text.substr(1, text.size() - 2) : text;
}

std::vector<std::string> written_keys(std::string_view field_set) {
  std::vector<std::string> keys;
  json::skim_object(field_set, [&](std::string_view key, std::string_view /*value*/) {
    if (key.starts_with("f:")) keys.emplace_back(key.substr(2));
  });
  return keys;
}

void decode_field_set(std::string_view text, Writer& writer, DecodedMetadata& decoded) {
  json::skim_object(text, [&](std::string_view section, std::string_view fields) {
    if (section == "f:status") writer.wrote_status = true;
    const bool is_data = text::is_one_of(section, {"f:data", "f:binaryData", "f:stringData"});
    if (section == "f:spec" || is_data) writer.wrote_spec = true;
    if (section == "f:spec") decoded.spec_fields.push_back(fields);
    if (is_data) std::ranges::move(written_keys(fields), std::back_inserter(writer.data));
    if (section != "f:metadata") return;
    json::skim_object(fields, [&](std::string_view field, std::string_view keys) {
      if (field == "f:labels") writer.labels = written_keys(keys);
      if (field == "f:annotations") writer.annotations = written_keys(keys);
    });
  });
}

void decode_writer(std::string_view entry, DecodedMetadata& decoded) {
  Writer writer;
  std::string_view field_set = "{}";
  json::skim_object(entry, [&](std::string_view key, std::string_view value) {
    if (key == "manager") writer.manager = unquoted(value);
    if (key == "time") writer.time = parse_time(unquoted(value)).value_or(Time());
    if (key == "fieldsV1") field_set = value;
  });
  decode_field_set(field_set, writer, decoded);
  decoded.meta.writers.push_back(std::move(writer));
}

}  // namespace

DecodedMetadata decode_metadata(std::string_view text) {
  DecodedMetadata decoded;
  // managedFields is most of an object's metadata, so it is skimmed and only the rest is parsed.
  std::string rest = "{";
  json::skim_object(text, [&](std::string_view key, std::string_view value) {
    if (key == "managedFields") {
      json::skim_array(value, [&](std::string_view entry) { decode_writer(entry, decoded); });
    } else {
      rest.append(rest.size() > 1 ? ",\"" : "\"").append(key).append("\":").append(value);
    }
  });
  Json& body = decoded.body = json::parse_or_null(rest + "}");
  if (json::member(body, "annotations").is_object())
    body["annotations"].erase("kubectl.kubernetes.io/last-applied-configuration");

  Metadata& meta = decoded.meta;
  meta.name = json::text(body, "name");
  meta.ns = json::text(body, "namespace");
  meta.uid = json::text(body, "uid");
  meta.resource_version = json::text(body, "resourceVersion");
  meta.generation = json::integer(body, "generation").value_or(0);
  meta.created = parse_time(json::text(body, "creationTimestamp")).value_or(Time());
  meta.deleting = !json::at(body, "deletionTimestamp").is_null();
  if (const auto grace = json::integer(body, "deletionGracePeriodSeconds")) meta.grace.emplace(*grace);
  meta.labels = json::string_map(body, "labels");
  meta.annotations = json::string_map(body, "annotations");
  for (const Json& owner : json::list(body, "ownerReferences")) {
    meta.owners.push_back({json::text(owner, "apiVersion"), json::text(owner, "kind"), json::text(owner, "name"),
                           json::text(owner, "uid")});
  }
  return decoded;
}

}  // namespace sparkops::api
