#!/bin/sh
# Runs the tasks on one thread, in namespaces that have only loopback and this run's processes (Linux), and measures
# them in CPU seconds of model plus agent. Other load on the machine then changes neither the times nor the limits.
# Usage: bench/tasks/offline.sh [options of run.js]
set -eu
[ -n "${BENCH_NAMESPACE:-}" ] ||
  BENCH_NAMESPACE=1 exec unshare --user --map-root-user --net --pid --kill-child --mount-proc "$0" "$@"
trap 'exit 130' INT TERM
ip link set lo up
export OMP_NUM_THREADS=1
node "$(dirname "$0")/run.js" "$@" &
wait $!
