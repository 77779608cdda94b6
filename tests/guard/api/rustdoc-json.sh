#!/usr/bin/env bash
# Stands in for rustdoc, whose JSON output is unstable. RUSTC_BOOTSTRAP is set here and not for
# Cargo, where it would rebuild the dependencies.
RUSTC_BOOTSTRAP=1 exec rustdoc -Z unstable-options --output-format json "$@"
