# From the top of the checkout, after hack/release.sh: docker build -f deploy/Dockerfile -t kubectl-sparkops .
# The binary is static, and in a pod it trusts the service account's CA, so the image needs nothing else.
FROM scratch
ARG TARGETARCH=amd64
ADD dist/kubectl-sparkops_*_linux_${TARGETARCH}.tar.gz /
USER 65532:65532
ENTRYPOINT ["/kubectl-sparkops"]
