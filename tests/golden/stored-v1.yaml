# What format version 1 stores in a cluster. Never rewritten: a new format gets a file of its own.
expose:
  version: 1
  endpoints:
    connect: {enabled: true, hosts: [a.test], auth: token, tls: [{secretName: tls}], className: c, controller: kong}
    dashboard: {enabled: true, path: /p, pathType: Prefix, port: 8443, issuer: i, annotations: {k: v}}
    client: {enabled: true, gateway: infra/public, allowUnauthenticated: true}
    serve: {enabled: true, clusterIssuer: i}
    ui: {enabled: false}
stamps:  # Of the server pod of each file in examples/.
  connect:
    version: 1
    inputs: {executor image: d8f545559bc6a561, executor template: ed18b09b3114d3c0, settings: 949a884f20db7e36,
             template: e2b8f230bc29a8f1}
  ray:
    version: 1
    inputs: {cluster options: 60757fad717372ab, rayStartParams: c6424ae1bf195ee4, template: 7f86efd833f5c83e,
             tolerations: e3b0c44298fc1c14}
  apache:
    version: 1
    inputs: {configMapSpecs: e3b0c44298fc1c14, executor template: e3b0c44298fc1c14, program: b2357ee4b0178fb8,
             settings: 933377410ebf3b3c, template: e3b0c44298fc1c14}
specFields: {version: 1, fields: {server.ingress: {hosts: [a.test]}}}
history:
  version: 1
  revisions:
  - {revision: 3, time: "2026-01-02T03:04:05Z", cause: rollout, outcome: Failed, message: it crashed,
     images: {server: "a:1"}, spec: {image: "a:1"}, fingerprint: f}
