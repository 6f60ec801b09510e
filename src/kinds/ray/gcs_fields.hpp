#pragma once

/// The numbers of the fields that we use, under the names that Ray's .proto files give them and their messages.
namespace sparkops::ray::gcs::field {

// clang-format off
namespace map_entry { constexpr unsigned key = 1, value = 2; }

// autoscaler.proto
namespace get_cluster_status_reply { constexpr unsigned cluster_resource_state = 2; }
namespace cluster_resource_state { constexpr unsigned node_states = 3; }
namespace node_state {
constexpr unsigned node_id = 1, instance_id = 2, available_resources = 4, total_resources = 5, status = 8,
                   node_ip_address = 10, node_activity = 12;
}
namespace drain_node_request { constexpr unsigned node_id = 1, reason = 2, reason_message = 3; }
namespace drain_node_reply { constexpr unsigned is_accepted = 1, rejection_reason_message = 2; }

// gcs_service.proto
namespace gcs_status { constexpr unsigned code = 1, message = 2; }
namespace get_all_actor_info_request { constexpr unsigned filters = 3; }
namespace filters { constexpr unsigned state = 3; }
namespace get_all_actor_info_reply { constexpr unsigned status = 1, actor_table_data = 2; }
namespace kill_actor_via_gcs_request { constexpr unsigned actor_id = 1, no_restart = 3; }
namespace kill_actor_via_gcs_reply { constexpr unsigned status = 1; }

// gcs.proto and common.proto
namespace actor_table_data {
constexpr unsigned actor_id = 1, state = 6, address = 9, owner_address = 10, is_detached = 11, name = 12,
                   ray_namespace = 19, class_name = 23, required_resources = 28;
}
namespace address { constexpr unsigned node_id = 1, port = 3, worker_id = 4; }

// core_worker.proto
namespace get_core_worker_stats_request { constexpr unsigned intended_worker_id = 1, include_task_info = 3, limit = 4; }
namespace get_core_worker_stats_reply { constexpr unsigned running_task_ids = 3; }
// clang-format on

}  // namespace sparkops::ray::gcs::field
