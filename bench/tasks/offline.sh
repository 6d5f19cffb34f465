#!/bin/sh
# Runs the tasks against llama.cpp's server, in a network namespace that has only loopback (Linux).
# Usage: bench/tasks/offline.sh MODEL.gguf --agent aider [more options of run.js]. LLAMA_SERVER names the server's program.
set -eu
[ -n "${IN_NAMESPACE:-}" ] || IN_NAMESPACE=1 exec unshare --user --map-root-user --net "$0" "$@"
model=${1:?Name a GGUF file.}
shift
ip link set lo up
"${LLAMA_SERVER:-llama-server}" -m "$model" --port 8099 --jinja -fa off --temp 0 -c 8192 -n 1024 -np 1 --log-disable &
server=$!
trap 'kill $server' EXIT
trap 'exit 130' INT TERM
until node -e "fetch('http://127.0.0.1:8099/health').then((r) => process.exit(+!r.ok), () => process.exit(1))"; do
  kill -0 $server
  sleep 1
done
node "$(dirname "$0")/run.js" --base-url http://127.0.0.1:8099/v1 "$@"
