# hack/image.sh builds this. The context is dist/, after hack/release.sh.
# The binary is static, and in a pod it trusts the service account's CA, so the image needs nothing else.
FROM scratch
ARG TARGETARCH
ADD kubectl-sparkops_*_linux_${TARGETARCH}.tar.gz /
USER 65532:65532
ENTRYPOINT ["/kubectl-sparkops"]
