#!/usr/bin/env bash
# run.sh BUILD [TARGET [SECONDS | FILE...]]: fuzzes one target or each in turn, or replays files. `./dev fuzz` calls it.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
shared=$here/../../../shared
build=$1
shift

if [ $# -eq 0 ]; then
  status=0
  for target in text paste onnx mindir pt2 tensors edits; do "$0" "$build" "$target" || status=1; done
  exit "$status"
fi

export FUZZ_TARGET=$1 FUZZ_SEEDS=$here/seeds FUZZ_FOLDER=$build/fuzz/$1
export ASAN_OPTIONS=allow_addr2line=1:allocator_may_return_null=1:handle_abort=1:quarantine_size_mb=32:${ASAN_OPTIONS:-}
export UBSAN_OPTIONS=allow_addr2line=1:print_stacktrace=1:${UBSAN_OPTIONS:-}
shift
mkdir -p "$FUZZ_FOLDER/findings"
fuzz=("$build/bin/fuzz" -timeout=10 -rss_limit_mb=2048 -print_funcs=0)
[[ ${1:-600} =~ ^[0-9]+$ ]] || exec "${fuzz[@]}" "$@"

longest=4096
case $FUZZ_TARGET in
  text) public=("$shared"/corpus/{mindspore,mlir,onnx,torchscript}) ;;
  paste) public=("$shared"/samples "$shared"/corpus/torchscript) ;;
  onnx) public=("$shared"/corpus/onnx) ;;
  mindir) public=("$shared"/corpus/mindspore) ;;
  pt2) public=() longest=20000 ;;
  *) public=() ;;
esac
[ -d "$shared/corpus" ] || public=()

# In a child process, so that a finding does not end the search.
"${fuzz[@]}" -fork=1 -ignore_crashes=1 -ignore_timeouts=1 -ignore_ooms=1 -max_total_time="${1:-600}" -max_len="$longest" \
  -artifact_prefix="$FUZZ_FOLDER/findings/" "$FUZZ_FOLDER/corpus" "${public[@]}" || true
! find "$FUZZ_FOLDER/findings" -type f | grep .
