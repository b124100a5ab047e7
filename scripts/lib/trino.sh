# shellcheck shell=bash
# A Trino for one script, on $port. Source it after interop.sh and conformance.sh.

has curl || apt_install curl

# start_trino PLUGIN... has a catalog for each of them. TRINO_HEAP is its memory.
start_trino() {
  ensure_program trino-server
  local home="$CACHE/trino-server" etc="$WORK/trino/etc" plugin
  port=$(free_port)
  mkdir -p "$etc/catalog" "$WORK/trino/plugins"
  for plugin in "$@"; do
    ln -s "$home/opt/trino-server/plugin/$plugin" "$WORK/trino/plugins/"
    echo "connector.name=$plugin" >>"$etc/catalog/$plugin.properties"
  done
  [ ! -f "$etc/catalog/iceberg.properties" ] ||
    printf 'iceberg.catalog.type=TESTING_FILE_METASTORE\nhive.metastore.catalog.dir=file://%s\n' "$WORK/lake" >>"$etc/catalog/iceberg.properties"
  cat >>"$etc/config.properties" <<END
node.environment=test
node.id=only
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
http-server.http.port=$port
http-server.log.enabled=false
discovery.uri=http://127.0.0.1:$port
plugin.dir=$WORK/trino/plugins
END
  (cd "$WORK/trino" && exec nice "$home/bin/java" "-Xmx${TRINO_HEAP:-1500m}" -Djdk.attach.allowAttachSelf=true \
    -Dconfig="$etc/config.properties" -cp "$home/opt/trino-server/lib/*" io.trino.server.TrinoServer) >"$WORK/trino.log" 2>&1 &
  SERVING=$!
  on_exit "kill -KILL $SERVING && wait $SERVING 2>/dev/null"
  waits_for sql_as admin "SELECT 1 / count(*) FROM system.runtime.nodes, $1.information_schema.schemata"
}

# sql_as USER SQL prints the rows.
sql_as() {
  local ask=(curl -sS --fail-with-body --noproxy '*' -H "X-Trino-User: $1") page next
  page=$("${ask[@]}" -H 'X-Trino-Catalog: memory' -H 'X-Trino-Schema: sales' "http://127.0.0.1:$port/v1/statement" --data-binary "$2") || return
  while jq -c '.data[]?' <<<"$page" && next=$(jq -er .nextUri <<<"$page"); do
    page=$("${ask[@]}" "$next") || return
  done
  ! jq -er '.error.message // empty' <<<"$page" >&2
}
