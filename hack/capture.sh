#!/usr/bin/env bash
# Saves what the real operators make of two examples, for the unit tests. The files go in build/captured, and are not
# committed, because they hold the operators' own text.
# shellcheck source=hack/common.sh
. "$(dirname "$0")/common.sh"

# capture OPERATOR EXAMPLE KIND PODS
capture() {
  local kubectl=("$lab" run kubectl -n "$1") deadline=$((SECONDS + 120))
  start_operators "$1"
  "${kubectl[@]}" apply -f "examples/$2.yaml" >/dev/null
  until "${kubectl[@]}" get "$3,pods,services,configmaps" --field-selector 'metadata.name!=kube-root-ca.crt' \
    --show-managed-fields -o json | tee "$LAB/run/captured" |
    jq -e --argjson pods "$4" '.items | .[0].status and (map(select(.kind == "Pod")) | length == $pods)' >/dev/null; do
    ((SECONDS < deadline)) || { echo "the operator $1 made no pods of examples/$2.yaml; see $LAB/run" >&2; exit 1; }
    sleep 0.5
  done
  mv "$LAB/run/captured" "$SPARKOPS_CAPTURED/$2.json"
}

# Those pods and one with many fields, as JSON and as protobuf.
capture_encodings() {
  local status='{"status": {"phase": "Running", "podIP": "10.0.0.3", "podIPs": [{"ip": "10.0.0.3"}],
    "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": "2026-01-02T03:04:05Z"}],
    "containerStatuses": [{"name": "main", "image": "a", "imageID": "a@1", "ready": true, "restartCount": 2,
      "state": {"running": {"startedAt": "2026-01-02T03:04:06Z"}}, "lastState": {"terminated": {"exitCode": 137}}}]}}'
  local format
  "$lab" run kubectl create -n ray18 -f tests/cases/pod-with-many-fields.yaml >/dev/null
  "$lab" run kubectl patch -n ray18 pod/many --subresource=status -p "$status" >/dev/null
  for format in json vnd.kubernetes.protobuf; do
    "$lab" run curl -sSf --cacert "$LAB/run/ca.crt" --cert "$LAB/run/admin.crt" --key "$LAB/run/admin.key" \
      -H "Accept: application/$format" "https://127.0.0.1:6443/api/v1/pods?pretty=false" >"$SPARKOPS_CAPTURED/pods.${format##*.}"
  done
}

install_api_server
install_operators spark26 ray18
mkdir -p "$SPARKOPS_CAPTURED"
start_lab api
capture spark26 connect sparkconnects 1
capture ray18 ray rayclusters 3
capture_encodings
