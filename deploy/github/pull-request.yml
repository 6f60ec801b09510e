# Keeps one comment on a pull request up to date with what its manifests would restart. See docs/pipeline.md.
name: sparkops
on:
  pull_request:
    paths: ["manifests/**"]
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: sparkops-${{ github.ref }}
  cancel-in-progress: true
jobs:
  diff:
    if: github.event.pull_request.head.repo.full_name == github.repository  # A fork gets no secrets.
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install
        env:
          URL: ${{ vars.SPARKOPS_URL }}
          SHA256: ${{ vars.SPARKOPS_SHA256 }}
        run: |
          cd "$RUNNER_TEMP"
          curl -fsSL -o sparkops.tar.gz "$URL"
          echo "$SHA256  sparkops.tar.gz" | sha256sum --check
          tar -xzf sparkops.tar.gz kubectl-sparkops
      - name: Diff
        env:
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}
        run: |
          export KUBECONFIG=$RUNNER_TEMP/kubeconfig
          (umask 077 && printf '%s' "$KUBECONFIG_TEXT" >"$KUBECONFIG")
          # Exit code 1 means "different", which is what a pull request is for.
          "$RUNNER_TEMP/kubectl-sparkops" diff -f manifests -o markdown >"$RUNNER_TEMP/comment.md" || [ $? = 1 ]
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment.md"
