#!/bin/sh
# Runs the tasks on one thread, in namespaces that have only loopback and this run's processes (Linux), and measures
# them in CPU seconds of model plus agent. Other load on the machine then changes neither the times nor the limits.
#   bench/tasks/offline.sh [options of run.js]                     Plank, with its own engine
#   bench/tasks/offline.sh MODEL.gguf --agent aider [more options] against llama.cpp's server, named by LLAMA_SERVER
set -eu
[ -n "${BENCH_NAMESPACE:-}" ] ||
  BENCH_NAMESPACE=1 exec unshare --user --map-root-user --net --pid --kill-child --mount-proc "$0" "$@"
trap 'exit 130' INT TERM
ip link set lo up
export OMP_NUM_THREADS=1
case ${1:-} in *.gguf)
  "${LLAMA_SERVER:-llama-server}" -m "$1" --port 8099 --jinja -fa off --temp 0 -c 8192 -n 1024 -np 1 -t 1 \
    --cache-ram 0 --timeout 86400 --log-disable &
  server=$!
  until node -e "fetch('http://127.0.0.1:8099/health').then((r) => process.exit(+!r.ok), () => process.exit(1))"; do
    kill -0 $server
    sleep 1
  done
  shift
  set -- --base-url http://127.0.0.1:8099/v1 "$@"
  ;;
esac
node "$(dirname "$0")/run.js" "$@" &
wait $!
