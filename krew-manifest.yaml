# hack/release.sh fills this in as dist/sparkops.yaml, with one platform for each archive that it built.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: sparkops
spec:
  version: v{{VERSION}}
  homepage: "{{HOMEPAGE}}"
  shortDescription: Diff, expose and roll out Spark Connect and Ray
  description: |
    Shows how the pods of a SparkConnect, RayCluster or Apache SparkApplication differ
    from its spec, replaces them safely, and gives it an Ingress or a Gateway route.
    It works beside the operators, or with none. It also handles Kubeflow's jobs,
    RayServices, RayJobs, and Connect or Thrift servers in a Deployment.
  caveats: |
    krew does not install the helper for tab completion. To add it, run:
      kubectl sparkops setup completion
  platforms:
  - selector:
      matchLabels: {os: "{{OS}}", arch: "{{ARCH}}"}
    uri: "{{URL}}"
    sha256: "{{SHA256}}"
    bin: "{{PROGRAM}}"
