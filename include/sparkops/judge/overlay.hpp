#pragma once

#include "sparkops/judge/crd_schema.hpp"
#include "sparkops/judge/resource.hpp"

/// The resource as it is meant to be, laid over the stored one.
namespace sparkops::judge {

/// Sets the snapshot's resource from a stored object, with the fields in our annotation back in the spec.
void set_stored(model::Snapshot& snapshot, api::Object stored);
/// The resource as it is stored, without -f, --image or any other pending edit.
Resource as_stored(Resource resource);

/// Replaces the spec. The fields that its kind sets aside go to our annotation, and the rest becomes the pending spec.
void import_spec(Resource& resource, const Json& spec, const CrdSchema& schema);
/// The same for an edit of the current spec, which keeps the fields that are set aside now.
void edit_spec(Resource& resource, Json spec);
/// Replaces the spec and the annotations with those of the resource's file.
void lay_file_over(Resource& resource, const CrdSchema& schema);
/// Takes only the file's route config, all of it into our annotation, because `expose` writes no spec.
void lay_file_routes_over(Resource& resource);

/// Sets an annotation in memory, or removes it if the value is null.
void set_annotation(api::Object& object, const std::string& key, const Json& value);
/// A merge patch that gives the stored object the wanted labels and annotations. Null when it has them.
Json metadata_patch(const api::Metadata& stored, const api::Metadata& wanted);

}  // namespace sparkops::judge
