# shellcheck shell=bash
# The server behind nginx with TLS, set up as docs/examples/nginx.conf says.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

export PATH="$PATH:/usr/sbin"
has nginx || apt_install nginx-light
has openssl || apt_install openssl
port=$(free_port)
public="https://127.0.0.1:$port"
start_server --demo --data-dir "$WORK/data" --public-url "$public" --log-format json --log-level debug

succeeds openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=countersign -keyout "$WORK/tls.key" \
  -out "$WORK/tls.crt" -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE
{
  echo "daemon off; master_process off; pid $WORK/nginx.pid; events {}"
  echo "http { log_format ids \$request_id; access_log $WORK/access.log ids;"
  for kind in client_body proxy fastcgi uwsgi scgi; do echo "${kind}_temp_path $WORK/$kind;"; done
  sed -e "s|listen 443|listen 127.0.0.1:$port|" -e "s|/etc/ssl/contracts.example.com|$WORK/tls|" \
    -e "s|http://127.0.0.1:3000|$COUNTERSIGN_URL|" docs/examples/nginx.conf
  echo '}'
} >"$WORK/nginx.conf"
nginx -e "$WORK/nginx.log" -p "$WORK" -c "$WORK/nginx.conf" &
on_exit "kill $! && wait $!"

cd "$WORK" || exit
browse() { curl -sS --include --cacert tls.crt --cookie cookies --cookie-jar cookies "$public$1" "${@:2}"; }
succeeds browse /readyz --retry 10 --retry-connrefused
printed ready

step "Cookies, and forms from other sites"
succeeds browse /demo/sign-in -d role=producer -H "Origin: https://other.example" -H 'Sec-Fetch-Site: cross-site'
printed 'HTTP/1.1 403'
succeeds browse /demo/sign-in -d role=producer -H "Origin: $public"
printed 'HTTP/1.1 303'
printed '; Secure'
succeeds browse /inbox --compressed
printed 'Payments engineer'
printed 'content-encoding: gzip'

step "The request id of the proxy"
succeeds browse /people
id=$(sed -n 's/^x-request-id: \([0-9a-f]*\).*/\1/p' output)
printed "<code>$id</code>"
grep -q "\"request_id\":\"$id\"" server.log || fail "the server's log lacks the id $id"

step "An event stream, while the command line publishes through the proxy"
seen=$(curl -sS "$COUNTERSIGN_URL/metrics" | sed -n 's/^countersign_events_total //p')
curl -sS --no-buffer --compressed --cacert tls.crt "$public/live?seen=$seen&contract=shop%2Fcarts" >stream &
on_exit "kill $!"
arrives() {
  for _ in $(seq 75); do ! grep -q "$1" stream || return 0 && sleep 0.2; done
  fail "the stream did not bring '$1'"
}
arrives .
{
  printf '%s\n' 'apiVersion: v3.1.0' 'kind: DataContract' 'id: shop/carts' 'version: 1.0.0' 'status: active'
  # More than nginx takes by default.
  printf '# %01500000d\n' 0
} >carts.yaml
COUNTERSIGN_TOKEN=$(new_token payments)
export COUNTERSIGN_TOKEN COUNTERSIGN_URL=$public SSL_CERT_FILE="$WORK/tls.crt"
succeeds countersign publish carts.yaml
arrives '^data:'
succeeds browse /contracts/shop%2Fcarts
printed 'HTTP/1.1 200'
succeeds browse /api/v1/proposals/1 -H "Authorization: Bearer $COUNTERSIGN_TOKEN"
printed "\"$public/proposals/1\""
grep -qx "$id" access.log || fail "the id $id is not one of nginx's"
