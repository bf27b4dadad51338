#!/bin/sh
# Makes the sample traces, all of the bundled demo model.
# usage: traces/samples/make.sh [PROGRAM [FOLDER]]
set -eu
here=$(dirname "$0")
program=${1:-$here/../../build/bin/nnpa-sim}
folder=${2:-$here}

run() { "$program" run "$here/../../docs/examples/demo.onnx" --mode timing --placement device "$@"; }

# One inference with every micro-op, for GTKWave and for Perfetto.
run --trace "$folder/demo.vcd" --trace "$folder/demo.json"

# The same with a tenth of the read bandwidth, to try `analyze --against`.
run --set memory.read_gbps=12 --trace "$folder/demo_slow_memory.vcd"

# As onnx-mlir compiles it, on a machine whose cache is too small, to see its host work and DRAM traffic.
run --stack onnx-mlir --set memory.cache_bytes=65536 --trace "$folder/demo_onnx_mlir.vcd"

# A batch of eight on z16: two nodes only, without their micro-ops.
run --device z16 --dim batch=8 --trace-detail instructions --trace-first-node conv2 --trace-last-node residual \
  --trace "$folder/demo_window.json"
