#!/bin/sh
# Checks `skillroute serve` against the official Python MCP client and the official filesystem server.
# Both are installed into FOLDER on the first run. Needs Python 3.10 or later, Node.js and npm.
set -eu
[ $# -eq 2 ] || { echo "usage: $0 BINARY FOLDER" >&2; exit 2; }
binary=$1 folder=$2

client='mcp==2.4.1 mcp-types==2.4.1 starlette==1.11.2 uvicorn==0.58.0'
server='@modelcontextprotocol/server-filesystem@2026.8.31'

if [ "$(cat "$folder/installed" 2>/dev/null)" != "$client $server" ]; then
    python3 -m venv "$folder/python"
    # shellcheck disable=SC2086 # one word for each package
    "$folder/python/bin/pip" install --quiet --disable-pip-version-check $client
    npm install --prefix "$folder" --loglevel error --no-audit --no-fund --ignore-scripts "$server"
    echo "$client $server" > "$folder/installed"
fi

exec "$folder/python/bin/python" "$(dirname "$0")/official_client.py" \
    "$binary" "$folder/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
