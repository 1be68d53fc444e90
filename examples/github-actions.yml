# Copy to .github/workflows/. It expects inflight as a submodule in third_party/inflight,
# and "third_party" among the excluded paths of .inflight.json.
name: inflight
on: [push, pull_request]
permissions:
  contents: read
  security-events: write
jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Install what is missing, and build
        run: make -C third_party/inflight demo
      - name: Check
        run: third_party/inflight/build/inflight check . --format sarif > inflight.sarif
      - name: Show the findings in the review
        if: ${{ !cancelled() && hashFiles('inflight.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: inflight.sarif
