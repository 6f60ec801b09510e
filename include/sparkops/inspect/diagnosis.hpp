#pragma once

#include "sparkops/judge/advice.hpp"
#include "sparkops/kube/client.hpp"

namespace sparkops::inspect {

/// `judge::advise`, with the Event and the log lines that explain why the resource is not well.
judge::Diagnosis diagnose(kube::Client& client, const judge::Reconciliation& reconciliation,
                          const judge::Standing& standing);

}  // namespace sparkops::inspect
