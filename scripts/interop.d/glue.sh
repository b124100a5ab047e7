# shellcheck shell=bash
# Schemas that boto3 registered in moto's AWS Glue are read with each kind of credentials.
# botocore signs every request again, and one whose signature differs is refused.
# shellcheck source=scripts/lib/interop.sh
. scripts/lib/interop.sh
# shellcheck source=scripts/lib/server.sh
. scripts/lib/server.sh

python=$(python_tool moto 'moto[glue]==5.*' flask flask-cors boto3)/python
port=$(free_port)
aws="http://127.0.0.1:$port"
unset "${!AWS_@}"
# Should the switch fail, the metadata service is still the one on loopback.
export AWS_EC2_METADATA_DISABLED=true AWS_EC2_METADATA_SERVICE_ENDPOINT=$aws AWS_ENDPOINT_URL=$aws
export HOME=$WORK NO_PROXY=127.0.0.1 no_proxy=127.0.0.1
PYTHONDONTWRITEBYTECODE=1 "$python" scripts/interop.d/glue_account.py "$port" "$WORK" >"$WORK/aws.log" 2>&1 &
account=$!
on_exit "kill $account"
start_server --data-dir "$WORK/data"
cd "$WORK"
until [ -f ready ]; do
  kill -0 "$account" 2>/dev/null || { cat aws.log >&2 && fail "moto did not start"; }
  sleep 0.2
done

# ends STATUS ARGUMENT... runs the command line, which must show no credential.
ends() {
  local status=0
  countersign "${@:2}" >output 2>&1 || status=$?
  [ "$status" = "$1" ] || { cat output >&2 && fail "this should have ended with $1, not $status: ${*:2}"; }
  ! grep hush output >&2 || fail "a credential was shown by: ${*:2}"
}

shop=glue://eu-west-1/shop
# reads_as CALLER [QUERY]
reads_as() {
  ends 0 import "$shop/orders${2:-}"
  [ "$(cat caller)" = "$1" ] || fail "the caller was $(cat caller), not $1"
}

step "Credentials"
mkdir -p .aws/sso/cache
cat >.aws/credentials <<'INI'
[keys]
aws_access_key_id = file-key
AWS_SECRET_ACCESS_KEY=hush-file-key
INI
cat >.aws/config <<INI
; Roles
[profile role]
role_arn = arn:aws:iam::123456789012:role/first
source_profile = keys
[profile chained]
role_arn = arn:aws:iam::123456789012:role/second
source_profile = role
external_id = a+b c
[profile circle]
role_arn = arn:aws:iam::123456789012:role/first
source_profile = circle
[profile process]
credential_process = cat "$WORK/process.json"
region = eu-west-1
services = local
[services local]
glue =
  endpoint_url = $aws/behind/a%20proxy
[profile sso]
sso_session = office
sso_account_id = 123456789012
sso_role_name = reader
[sso-session office]
sso_region = eu-west-1
INI
echo '{"Version": 1, "AccessKeyId": "process-key", "SecretAccessKey": "hush-process-key"}' >process.json
echo hush-identity >identity
ends 2 import "$shop/orders"
printed 'found no AWS credentials'
[ ! -f asked-for-metadata ] || fail "AWS_EC2_METADATA_DISABLED was ignored"
AWS_EC2_METADATA_DISABLED=false reads_as instance-key
AWS_CONTAINER_CREDENTIALS_FULL_URI=$aws/container AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=identity reads_as container-key
AWS_WEB_IDENTITY_TOKEN_FILE=identity AWS_ROLE_ARN=arn:aws:iam::123456789012:role/pod reads_as 'pod of hush-identity'
AWS_PROFILE=keys reads_as file-key
AWS_PROFILE=chained reads_as 'second of first of file-key'
AWS_PROFILE=circle ends 2 import "$shop/orders"
printed 'leads back to itself'
AWS_PROFILE=sso ends 2 import "$shop/orders"
printed 'aws sso login --profile sso'
echo '{"accessToken": "hush-identity"}' >".aws/sso/cache/$(printf office | sha1sum | cut -c-40).json"
AWS_PROFILE=sso reads_as sso-key
# The region and the endpoint are the profile's. A proxy on loopback keeps a miss from leaving the machine.
AWS_ENDPOINT_URL='' HTTPS_PROXY=$aws https_proxy=$aws AWS_PROFILE=process ends 0 import glue:///shop/orders
[ "$(cat caller)" = process-key ] || fail "the caller was $(cat caller)"
export AWS_ACCESS_KEY_ID=temporary-key AWS_SECRET_ACCESS_KEY=hush-temporary-key AWS_SESSION_TOKEN=hush-session
AWS_PROFILE=keys reads_as temporary-key
reads_as 'first of file-key' '?profile=role'
AWS_SECRET_ACCESS_KEY=hush-wrong ends 2 import "$shop/orders"
printed InvalidSignatureException

step "The three formats"
for pair in orders:total views:url scans:grams; do
  ends 0 import "$shop/${pair%:*}"
  printed "name: ${pair#*:}"
  ends 1 diff "$shop/${pair%:*}" "$shop/${pair%:*}/versions/1"
  printed "${pair#*:}"
  ends 0 compat "$shop/${pair%:*}/versions/1" "$shop/${pair%:*}"
done
ends 1 diff "$shop/orders" arn:aws:glue:eu-west-1:123456789012:schema/depot/orders
ends 2 import glue://us-east-1/shop/orders
printed EntityNotFoundException

step "compat, by URL and on what boto3 returned"
for old in "$shop/orders" saved.json; do
  ends 1 compat "$old" glue://eu-west-1/depot/orders
  printed "not compatible under BACKWARD_TRANSITIVE"
  printed "Against version 1 of $old"
done

step "gate, sync and registry copy"
succeeds as_admin /teams -d '{"slug": "shop", "name": "Shop"}'
COUNTERSIGN_TOKEN=$(new_token shop)
export COUNTERSIGN_TOKEN
ends 0 import "$shop/orders/versions/1" --out contracts
ends 1 sync contracts --against "$shop/orders" --dry-run
ends 0 sync contracts --against "$shop/orders"
ends 0 gate contracts --against "$shop/orders"
ends 0 registry copy "$shop" --suffix=-value
printed 'Copied 6 versions of 3 subjects'
ends 0 registry copy arn:aws:glue:eu-west-1:123456789012:registry/shop --suffix=-value
printed 'Copied 0 versions'
ends 1 registry copy glue://eu-west-1/depot --suffix=-value
printed 'two schemas with one name'
