//! Every way to write a secret into an address, in every way that YAML can quote it.

use contract::{Eraser, Ruling, SECRET_SIGNS, Suspect, diff, redact, without_secrets};

use crate::support::{HEAD, contract};

const SCRAMBLED: &str = concat!("Xq7z", "Lm29a");

fn hide(_: &Suspect<'_>) -> Ruling {
    Ruling::Hide
}

/// Each with `§` in the place of the secret, and a secret that it allows.
const KINDS: &[(&str, &str)] = &[
    ("password = §", "hunter2"),
    ("password => \"§\"", "hunter2"),
    ("Password - §", SCRAMBLED),
    ("pw: §", SCRAMBLED),
    ("creds: svc_bi / §", "hunter2"),
    ("user/pass: bob/§", "hunter2"),
    ("get(url, auth=('bob','§'))", "hunter2"),
    ("databricks configure --token §", SCRAMBLED),
    ("db:5432:shop:bob:§", "hunter2"),
    ("The password is §", "hunter2"),
    ("The password is §, so keep it safe.", "p4ssw0rd"),
    ("The password is now **§**.", "letmein1"),
    ("The password has been reset to § for now", "Winter2024"),
    ("The password for bob was §.", "qwerty123"),
    ("The password is \"§\".", "sunshine"),
    ("The password is §.", "123456"),
    ("The user is bob and the password is §.", "sunshine"),
    ("Connect as bob with password § to read", "hunter2"),
    ("Yesterday the token was §.", "hunter2"),
    ("The token is §", SCRAMBLED),
    ("The secret is §.", "s3cr3t"),
    ("The API key is §.", "abc123"),
    ("Log in with bob / §", "hunter2"),
    ("Please log in with user / § and read", "hunter2"),
    ("Sign in to the console as `bob` / `§`.", "hunter2"),
    ("Test credentials: bob/§", "hunter2"),
    ("Log in with admin / §.", "sunshine"),
    ("mongosh -u bob -p §", "48151"),
    ("password:§", SCRAMBLED),
    ("Use `password`: `§`", "hunter2"),
    ("API key: §", SCRAMBLED),
    ("api_key: §", SCRAMBLED),
    (
        "secret_key: §",
        concat!("wJa7rXU2", "/K7Qz3NG/bPx9fiCY4kZ8"),
    ),
    ("client_secret: §", concat!("Xq7zLm29~", "abc.DEF123456")),
    ("api_key: §", concat!("01fa23ed", "45678901")),
    (
        "api_key: §",
        concat!("841771DC-11C9-BBC7-", "BCAC-6A3945A69CD9"),
    ),
    ("The access token is §.", SCRAMBLED),
    ("DB_PASS=§", "hunter"),
    ("Authorization: Token §", SCRAMBLED),
    ("The password is §.", SCRAMBLED),
    ("The password of the reader is §", "Hunter2024!"),
    ("Login bob, password §", SCRAMBLED),
    ("Password for bob: §", SCRAMBLED),
    ("Passwort: §", SCRAMBLED),
    ("CREATE USER bob WITH PASSWORD '§'", "sunshine"),
    ("alter role bob login password '§';", "hunter2"),
    ("CREATE USER bob IDENTIFIED WITH sha2 BY '§'", "sunshine"),
    ("CREATE USER bob IDENTIFIED BY §;", "hunter2"),
    ("IDENTIFIED BY '§'", SCRAMBLED),
    (".option(\"password\", \"§\")", "hunter2"),
    ("Row | password | § |", SCRAMBLED),
    ("Row |**Password**|`§`|", SCRAMBLED),
    (
        concat!(
            "https://a.webhook.office",
            ".com/webhookb2/a@b/IncomingWebhook/§"
        ),
        "0a1b2c3d4e5f/c",
    ),
    (
        concat!("https://discord", ".com/api/webhooks/1/§"),
        SCRAMBLED,
    ),
    (
        concat!(
            "Key -----BEGIN RSA PRIVATE",
            " KEY-----\\n§\\n-----END RSA PRIVATE KEY-----"
        ),
        "Xq7zLm29a\\nter2==",
    ),
    ("Server=a; User Id=u; Password=§;", "hunter2"),
    (
        "Server = a; User Id = u; Password = §; Encrypt=true",
        "hun ter2",
    ),
    ("Password=§;", "X"),
    ("AccountKey=§;", "X"),
    ("https://example.com/a?sig=§", "X"),
    ("basic.auth.user.info=u:§", "hunter2"),
    ("app:§@account/shop/public?warehouse=w", "hunter2"),
    ("<password>§</password>", "hunter2"),
    ("mysql --password § shop", "hunter2"),
    ("curl -u bob:§ https://example.com", "hunter2"),
    ("https://hooks.slack.com/services/T0/B0/§", "hunter2"),
    ("sasl.password=§", "hunter"),
    ("mysql -u root -p§ shop", "sunshine"),
    ("mysqldump shop -h db -p'§'", "hun ter2"),
    ("sshpass -p § ssh -p 22 db", "sunshine"),
    (
        "Command '['mysql', '-u', 'root', '-p§']' failed",
        "sunshine",
    ),
    ("Run [\"sshpass\", \"-p\", \"§\", \"ssh\"]", "sunshine"),
    (
        "Run ['curl', '-u', 'bob:§', 'https://example.com']",
        "sunshine",
    ),
    ("redis-cli -h cache -a §", "sunshine"),
    ("Log in with password: § and read", "hunter2"),
    ("Password: \"§\".", "hunter2!"),
    ("Use **Password:** §", "hunter2"),
    ("With {user: bob, password: §}", "sunshine"),
    ("host: db password: § port: 1", "sunshine"),
    ("Send X-Api-Key: § along", "Zq9xHunter77Zq9x"),
    ("Get https://example.com/export?token=§ daily", "abc"),
    ("sqlplus app/§@shop", "hunter"),
    ("AWS_SECRET_ACCESS_KEY=§ aws s3 ls", "hun/ter2"),
    ("Password=§;Server=a", "hun&ter2"),
    ("Server=a;Pwd=§", "hun ter2"),
    ("Driver={ODBC 18};PWD={§};UID=u", "hun;ter2"),
    ("Server=a;Password=\"§\";Database=d", "hun;ter2"),
    ("host=db password='§' user=u", "hun ter2"),
    ("password='§'", "hunter2"),
    ("PGPASSWORD=§ psql -h db", "hunter2"),
    ("postgres://app:§@db:5432/shop", "hun/ter2"),
    ("postgres://app:§@db/shop?user=a@b", "a2/hun@ter2"),
    ("mysql://app:§@db/shop", "hun?ter2#"),
    ("redis://:§@cache:6379", "hunter2"),
    ("https://me@corp:§@example.com/a@b", "hun/ter2=="),
    (
        "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"u\" password=\"§\";",
        "hun ter2",
    ),
    ("scott/§@orcl", "hunter2"),
    ("scott/§@db.example.com:1521/shop", "hunter2"),
    ("jdbc:oracle:thin:scott/§@//db:1521/shop", "hunter2"),
    ("app:§@tcp(db:3306)/shop", "hunter2"),
    (
        "AccountName=a;AccountKey=§;EndpointSuffix=core.windows.net",
        "hun/ter2+==",
    ),
    (
        "Endpoint=sb://bus/;SharedAccessKeyName=read;SharedAccessKey=§",
        "hunter2=",
    ),
    (
        "https://a.blob.core.windows.net/c?sv=2024&sig=§&sp=r",
        "hunter2%3D",
    ),
    ("https://example.com/a?X-Amz-Signature=§", "hunter2"),
    ("https://example.com/a?access_token=§", "hunter2"),
    ("https://example.com/a?api-key=§&page=2", "hunter2"),
    (
        "jdbc:sqlserver://db:1433;user=a@b;password=§;encrypt=true",
        "hunter2",
    ),
    ("{\"user\": \"u\", \"password\": \"§\"}", "hun ter2"),
];

fn documents(address: &str) -> Vec<String> {
    let mut values = vec![
        serde_json::json!(address).to_string(),
        format!("'{}'", address.replace('\'', "''")),
        format!("|-\n      {address}"),
    ];
    let is_plain = !address.starts_with('{') && !address.contains(": ");
    values.extend(is_plain.then(|| address.to_owned()));
    let places = [
        "servers:\n  - server: production\n    type: custom\n    location: §\n",
        "servers:\n  - server: production\n    type: custom\n    host: §\n",
        "description:\n    usage: §\n",
        "customProperties:\n  - property: connection\n    value: §\n",
    ];
    let each = |value: String| places.map(|place| format!("{HEAD}{}", place.replace('§', &value)));
    values.into_iter().flat_map(each).collect()
}

#[test]
fn each_kind_is_redacted_with_a_warning_and_a_placeholder_is_no_change() {
    for &(kind, secret) in KINDS {
        let [real, clean, variable] =
            [secret, "REDACTED", "${PW}"].map(|own| kind.replace('§', own));
        assert_eq!(without_secrets(&real), clean);
        let lower = real.to_lowercase();
        assert!(
            SECRET_SIGNS.iter().any(|sign| lower.contains(sign)),
            "{real}"
        );
        let [real, clean, variable] = [real, clean, variable].map(|address| documents(&address));
        for ((real, clean), variable) in real.iter().zip(&clean).zip(&variable) {
            let redacted = redact(real.as_bytes()).unwrap_or_else(|| panic!("{real}"));
            assert_eq!(&String::from_utf8(redacted.bytes).unwrap(), clean);
            assert_eq!(redacted.warnings.len(), 1, "{real}");
            for (old, new) in [(real, variable), (clean, variable)] {
                assert_eq!(diff(&contract(old), &contract(new)).changes, [], "{old}");
            }
            for harmless in [clean, variable] {
                assert_eq!(redact(harmless.as_bytes()), None, "{harmless}");
            }
            let gone = diff(&contract(real), &contract(HEAD)).changes;
            assert!(
                !gone.is_empty() && !format!("{gone:?}").contains("ter2"),
                "{gone:?}"
            );
        }
    }
}

#[test]
fn a_wrapped_line_hides_no_secret() {
    let stored =
        |text: &str| redact(text.as_bytes()).map(|own| String::from_utf8(own.bytes).unwrap());
    for &(kind, secret) in KINDS.iter().filter(|(kind, _)| !kind.contains('\\')) {
        let line = kind.replace('§', secret);
        for (at, _) in line.match_indices(' ') {
            let wrapped = format!("{}\n    {}", &line[..at], &line[at + 1..]);
            let mut values = vec![
                format!(">-\n    {wrapped}"),
                format!("'{}'", wrapped.replace('\'', "''")),
                format!("\"{}\"", wrapped.replace('"', "\\\"")),
            ];
            values.extend((!line.starts_with('{') && !line.contains(": ")).then_some(wrapped));
            for (value, end) in values.iter().flat_map(|own| [(own, "\n"), (own, "\r\n")]) {
                let text = format!("{HEAD}description:\n  usage: {value}\n").replace('\n', end);
                let clean = stored(&text).unwrap_or_else(|| panic!("{text}"));
                let usage = contract(&clean).terms.usage;
                assert_eq!(usage, Some(kind.replace('§', "REDACTED")), "{text}");
                assert_eq!(stored(&clean), None, "{text}");
            }
        }
    }
    for place in [
        "description:\n  usage: |\n    Größe: the password is\n    § for now\n",
        "description:\n  usage: |\n    curl -H \"Authorization: Bearer\n      §\"\n",
        "description: {usage: \"Password:\\n§\"}\n",
        "description:\n  usage: \"\\u00e9\\_ Server=a;Pwd=\\\n    §;\n    more\"\n",
        "description:\n  usage: >\n    \"The password is\n    § for now\"\n",
        "tags: [a] # The password\n  # is §\n",
    ] {
        let [real, clean] =
            ["hunter2", "REDACTED"].map(|own| format!("{HEAD}{}", place.replace('§', own)));
        assert_eq!(stored(&real).as_ref(), Some(&clean));
        assert_eq!(diff(&contract(&real), &contract(&clean)).changes, []);
    }
    assert_eq!(without_secrets("password:\nhunter2"), "password:\nREDACTED");
}

#[test]
fn a_known_token_leaves_an_example_and_a_rule_whose_other_changes_are_still_seen() {
    let key = |body: &str| {
        format!(
            "-----BEGIN {0}----- {body} -----END {0}-----",
            "PRIVATE KEY"
        )
    };
    let long = SCRAMBLED.repeat(7);
    let mut kinds = Vec::from_iter(
        ["ghp_", "sk-proj-", "sk-ant-api03-"].map(|own| ("§".to_owned(), format!("{own}{long}"))),
    );
    kinds.push(("§".to_owned(), format!("AIza{}", &long[..35])));
    kinds.push(("§".to_owned(), format!("dapi{}-2", "0a1b2c3d".repeat(4))));
    kinds.push((key("§"), long));
    for (kind, secret) in kinds {
        let with = |value: &str, column: &str| {
            let value = kind.replace('§', value);
            format!(
                "{HEAD}schema: [{{name: t, properties: [{{name: a, examples: ['{value}']}}], quality: \
                 [{{type: sql, mustBe: 0, query: \"select count(*) from t where {column} = '{value}'\"}}]}}]"
            )
        };
        let (real, clean) = (with(&secret, "a"), with("REDACTED", "a"));
        assert!(
            SECRET_SIGNS
                .iter()
                .any(|sign| kind.replace('§', &secret).to_lowercase().contains(sign))
        );
        let left = contract::redact_judged(real.as_bytes(), &mut |_| Ruling::Leave);
        assert_eq!(left.expect(&real).bytes, clean.as_bytes());
        assert_eq!(redact(clean.as_bytes()), None);
        let of_rules = |new: &str| {
            let changes = diff(&contract(&real), &contract(new)).changes;
            assert!(
                !format!("{changes:?}").contains(&secret[8..24]),
                "{changes:?}"
            );
            let rules = changes.iter().map(|own| own.rule.as_str().to_owned());
            Vec::from_iter(rules.filter(|own| own.starts_with("quality")))
        };
        for same in [&secret.replace('2', "3"), "REDACTED", "${VENDOR_TOKEN}"] {
            assert_eq!(of_rules(&with(same, "a")), [""; 0], "{same}");
        }
        for other in [with(&secret, "b"), with("open", "a")] {
            assert_eq!(of_rules(&other), ["quality-rule-replaced"], "{other}");
        }
    }
}

const TAG: &str = "3f9a1c07be";

#[test]
fn a_tagged_suspect_is_no_change_and_comes_back_byte_for_byte() {
    let guess = ("https://example.com/a?token=§", "Zq9xHunter77");
    let mut restored = 0;
    for &(kind, secret) in KINDS.iter().chain([&guess]) {
        for real in documents(&kind.replace('§', secret)) {
            let mut kept = Vec::new();
            let tagged = contract::redact_judged(real.as_bytes(), &mut |suspect| {
                let ruling = Ruling::Tag(TAG.to_owned());
                kept.push((suspect.stand_in(&ruling), suspect.written.to_owned()));
                ruling
            });
            let tagged = String::from_utf8(tagged.unwrap().bytes).unwrap();
            let hidden = String::from_utf8(redact(real.as_bytes()).unwrap().bytes).unwrap();
            assert_eq!(tagged.replace(&format!("_{TAG}"), ""), hidden);
            assert_eq!(redact(tagged.as_bytes()), None, "{tagged}");
            assert_eq!(diff(&contract(&tagged), &contract(&hidden)).changes, []);
            if let Some(whole) = contract::restore_document(tagged.as_bytes(), &kept) {
                assert_eq!(String::from_utf8(whole).unwrap(), real);
                restored += 1;
            }
        }
    }
    assert!(restored > 500, "{restored}");
}

#[test]
fn only_what_is_certain_goes_whatever_the_ruling() {
    for (text, is_certain) in [
        ("postgres://app:hun/ter2@db/shop", true),
        ("https://app:hunter2@example.com", true),
        ("Server=a; User Id=u; Password=hunter2;", true),
        ("host=db password=hunter2", true),
        ("The password is postgres://app:hunter2@db", true),
        ("The password is hunter2", false),
        ("postgres://app:12/hun@ter2@db/shop", false),
        ("postgres://app:12/Zq9xHunter77@db/shop", false),
        ("kafka://cluster:main/orders@v2", false),
        ("postgres://app:password@db", false),
        ("Server=host; Password=secret;", false),
        ("token: EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", false),
        ("Rows with user=bob and password=hunter2", false),
        ("user=name;password=hashed", false),
        ("mode=a;pwd=hunter2", false),
        ("mongosh -p hunter2", false),
        ("https://example.com/a?token=hunter2", false),
    ] {
        let erased = Eraser::default().text(text, &mut |_| Ruling::Leave);
        assert_eq!(erased.is_some(), is_certain, "{text}");
        assert_ne!(without_secrets(text), text);
    }
}

#[test]
fn a_password_setting_that_becomes_a_placeholder_is_no_change() {
    let server = |value| {
        contract(&format!(
            "{HEAD}servers: [{{server: a, password: '{value}'}}]"
        ))
    };
    assert_eq!(diff(&server("hunter2"), &server("${PW}")).changes, []);
}

#[test]
fn what_only_looks_like_a_secret_stays() {
    for text in [
        "SELECT COUNT(*) FROM users u WHERE u.password='changeme' OR (token = 'x' AND pwd='y')",
        "select count(*) from users where\npassword = 'changeme'",
        "string password = 3; string token = 4;",
        "The token = the session's id. Ask sales/ops@example.com, or see actions/checkout@v4.",
        "https://example.com:8443/users/@me and s3://bucket/a@b and registry/app@sha256:0a1b",
        "has_password=true, pass=12, fail=0, signature=valid",
        "{\"password\": \"string\"}",
    ] {
        assert_eq!(without_secrets(text), text);
    }
    let promises = "schema: [{name: t, properties: [{name: a, logicalTypeOptions: {pattern: 'token=[a-z]+'}}]}]
customProperties: [{property: upstream, value: [team/orders@prod]}]";
    assert_eq!(redact(format!("{HEAD}{promises}").as_bytes()), None);
}

#[test]
fn ordinary_descriptions_stay_byte_for_byte() {
    for text in [
        "Join on f.AccountKey=d.AccountKey",
        "Password - hashed with bcrypt, password - SHA256, PW: PW1100G, pw: 2024W12",
        "password => column3, 'password' => 'required|min:8', creds: read / write",
        "user/pass: username/password, auth=('user', 'pass'), auth=(user, password)",
        "Run it with --token ERC20token or --token <token>",
        "host:5432:database:username:password and user:1234:cart:eu:item123",
        "dapiStainedCells2024Batch7Plate12Well3 and sk-ant-your-key-goes-here",
        "password:\n  address1: text\n\nThe password is\nhashed, and the password is\n\nrelease2",
        "Columns:\n- password\n- address1\n- api_key\n- sha256sum",
        "See /docs/auth?token=refresh, /auth?token=id_token or /auth?token=expired",
        "Run mongosh -p 27017, mysql -p3306 or cqlsh -p 9042",
        "token: EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v is the mint",
        "kafka://broker:9092/orders@v2 and amqp://broker:5672/orders@prod",
        "scheme://user:pass@host and postgres://username:password@host/db",
        "host=a user=b password=redacted_by_app",
        "Tokens look like ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "token: MCowBQYDK2VwAyEAGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE",
        "signature: 9f86d081884c7d659a2feaa0c55ad015",
        "{\"signature\": \"9f86d081884c7d659a2feaa0c55ad015\"}",
        "The token is 9f86d081884c7d659a2feaa0c55ad015 (an MD5)",
        "auth=password;pwd=hashed",
        "The access token is RS256-signed.",
        "password=required;mfa=optional",
        "The password is hashed with bcrypt. The token is optional. Its password is SHA256",
        "The password is case-sensitive, the password is weak. The password is \"optional\".",
        "The token is ERC721, the token is uint256, the token was bytes32, the secret is base64",
        "The password is PBKDF2WithHmacSHA512 encoded. The password is 12chars long.",
        "The page token is abc123, the key is order2024, and the password was changed to bcrypt",
        "The user is locked and the password is cleared.",
        "Log in with Google / GitHub, log in with email / password or sign in with SAML2 / OAuth2",
        "Log in as admin / editor. Login: see docs/setup2",
        "AccountKey=42; DateKey=20240101",
        "Owner: data/platform@acme",
        "price/unit@checkout",
        "GET /reset?token={token}",
        "https://example.com/a?access_token={token}&api_key=$KEY",
        "has_password=1 means local login",
        "Rows with password=expired are locked, and pwd=/home/app is the folder",
        "input_token=120, max_tokens=400",
        "sig=0.05 is the significance level",
        "{\"token\": \"ETH\", \"amount\": 3}",
        "{\"password\": \"The hash, as bcrypt writes it\"}",
        "Only rows with token=ETH",
        "Format: key=value; token=lexeme; pos=noun",
        "?page_token=abc or ?next_token=Zq9xHunter77",
        "?api_key=YOUR_API_KEY",
        "https://example.com/?token=0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48",
        "postgres://user:<password>@host/db",
        "curl -u user:password, or Authorization: Bearer token",
        "http://localhost:PORT/users/@me",
        "Send Authorization: Bearer <token>, as any bearer of a token does",
        "Use --password to be asked, sort -u a:b, and <password>string</password>",
        "password: the user's hashed password",
        "password: bcrypt, password: argon2id, password: SHA-256, password: varchar(255)",
        "password: 8-64 characters; password: base64-encoded; password: $2b$12$abcdefgh",
        "Password: required! Forgot password: OPS-1234 or help2@example.com",
        "user: name, password: hash",
        "user: string, password: text, host: varchar",
        "username: nickname, password: secret",
        "user: who signs in, password: theirs",
        "user: bob, password: ask the platform team",
        "password: https://vault.example.com/v1/db or password: secret/data/db1",
        "password: <password> or password: ${DB_PASSWORD}, password: ****",
        "has_password: yes123 and users.password: minLength",
        "token: ERC20token, signature: secp256k1, api_key: 32-character key",
        "arn:aws:secretsmanager:eu-west-1:1:secret:db-a1B2c3D4e5F6g7H8",
        "Run mysql -u root -p shop, mysql -P3306, mysql -p<password> or mysql -p$PW",
        "docker run --name mysql -p3306:3306; mysql shop | grep -print; mysql has no -print",
        "See /prices?token=pepe, https://example.com/?token=ETH or ?token=usdc",
        "Run ['mysql', '-p', 'shop'] or ['mkdir', '-p', 'out']",
        "cst_customer_lifetime_value_2024 and cst_... are no tokens",
        "Password: 1Password, vault Data",
        "Use mysql -protocol tcp",
        "password: secret/data/Prod/db2 or password: kv2/Analytics/Snowflake",
        "Password: projects/123456/secrets/DB_PASS/versions/3",
        "password: SNOWFLAKE_PW_V2 in the CI variables, reset_password: event_v2",
        "password: NTLMv2 hash, password: SSHA512, password: ChaCha20-Poly1305, password: XChaCha20",
        "password: FIDO2/WebAuthn, password: SOC2-compliant, password: PCI-DSS4, password: String255",
        "Login: Okta, password: LastPass",
        "Host: db.internal, user: reader, password: rotated.",
        "Password: Q3/2025 rotation",
        "{\"password\": \"hashed value\"}",
        "Password: #security-team has it, or user: bob, password: #data2",
        "password: v2.3.0 removed it; password: 2.3.0-rc1; password: 90-day rotation",
        "password: secrets2.yaml, password: Auth0-hosted, password: phone+otp",
        "The password is required. The password is Argon2id. The password is Whirlpool512.",
        "The API key is OAuth2AccessToken, the access token: Jwt4ServiceAccounts",
        "| password | VARCHAR2 | and | password | String64 | and | api_key | FixedString32 |",
        "(\"password\", \"password2\", \"address1\") and .option(\"password\", \"<password>\")",
        "password = hash(salt2), password = old_value2, password = column3, WHERE password = legacy2",
        "Scopes password:reset2 and api_key:read; Password for staff: see OPS-1234",
        "Rows are identified by 'sku12345', so create user rows identified by 'order_id2'",
        "CREATE USER bob WITH PASSWORD '<password>' or CREATE USER bob IDENTIFIED BY 'password'",
        "first_pass=batch2024 and boarding_pass: LH1234A and Authorization: Token OAuth2-based",
        concat!(
            "From -----BEGIN PRIVATE",
            " KEY----- up to -----END PRIVATE KEY-----"
        ),
        "-----BEGIN CERTIFICATE----- MIIB0a1b2c3d4e5f6g7h8i9j -----END CERTIFICATE-----",
        "xoxb-your-bot-token-goes-here and https://example.com/api/webhooks/1/0a1b2c3d4e5f",
        "https://example.com/?code=DE and https://git@github.com/acme/shop",
    ] {
        assert_eq!(without_secrets(text), text);
        assert_eq!(Eraser::default().text(text, &mut hide), None);
        let document = format!("{HEAD}description:\n  usage: {}\n", serde_json::json!(text));
        assert_eq!(redact(document.as_bytes()), None, "{text}");
    }
}

#[test]
fn a_promise_that_looks_like_a_setting_stays_and_its_change_is_seen() {
    let server = "servers: [{server: production, type: s3, location: ¶}]";
    let sql = "schema: [{name: t, quality: [{type: sql, mustBe: 0, query: ¶}]}]";
    let soda = "schema: [{name: t, quality: [{type: custom, engine: soda, implementation: ¶}]}]";
    let words = "schema: [{name: t, quality: [{type: text, description: ¶}]}]";
    for (place, text) in [
        (server, "s3://lake/prices/token=§/*.parquet"),
        (server, "s3://lake/prices/token=§1a2b3c4d5e/*.parquet"),
        (server, "token=§1a2b3c4d5e/*.parquet"),
        (server, "s3://lake/AccountKey=§/x"),
        (server, "https://api.example.com/prices?token=§"),
        (server, "prices/§@prod"),
        (server, "kafka://broker:9092/§@v2"),
        (
            sql,
            "select count(*) from t where j @> '{\"token\": \"§\"}'",
        ),
        (
            sql,
            "select count(*) from t where j @> '{\"password\": \"§\"}'",
        ),
        (sql, "select count(*) from t where u like '%?token=§%'"),
        (sql, "select count(*) from t where u like '%;password=§%'"),
        (soda, "filter: token='§'"),
        (soda, "filter: password='§' and user='a'"),
        (soda, "filter: user='a' and password='§'"),
        (words, "Nobody has password='§'"),
    ] {
        let [old, new] = ["eth", "btc"].map(|own| {
            let value = serde_json::json!(text.replace('§', own)).to_string();
            format!("{HEAD}{}", place.replace('¶', &value))
        });
        assert_eq!(redact(old.as_bytes()), None, "{text}");
        assert_ne!(diff(&contract(&old), &contract(&new)).changes, [], "{text}");
    }
}

#[test]
fn a_guess_hides_the_value_and_no_change() {
    for kind in [
        "https://example.com/a?token=§",
        "https://§@github.com/acme/shop",
        "https://shop.azurewebsites.net/api/orders?code=§",
        "app/§@shop",
    ] {
        let stored = |value: &str| {
            let location = kind.replace('§', value);
            let text = format!("{HEAD}servers: [{{server: production, location: '{location}'}}]");
            let (document, bytes) = contract::read_redacted(text.as_bytes()).unwrap();
            let bytes = bytes.unwrap_or(text.into_bytes());
            assert!(
                !String::from_utf8_lossy(&bytes).contains("Hunter"),
                "{kind}"
            );
            assert_eq!(redact(&bytes), None, "{kind}");
            document.contract
        };
        let old = stored("Zq9xHunter77");
        assert_eq!(
            diff(&old, &stored("Zq9xHunter78")).changes[0].rule.as_str(),
            "server-moved"
        );
        assert_eq!(diff(&old, &stored("${TOKEN}")).changes, [], "{kind}");
    }
    let header = without_secrets("Send Authorization: Bearer hunter2.");
    assert_eq!(header, "Send Authorization: Bearer REDACTED.");
}

#[test]
fn a_word_for_a_token_leaves_an_address_whose_move_is_still_seen() {
    let at = |word: &str| {
        let text = format!(
            "{HEAD}servers: [{{server: production, location: 'https://a/b?token={word}'}}]"
        );
        let (document, bytes) = contract::read_redacted(text.as_bytes()).unwrap();
        assert!(!String::from_utf8(bytes.unwrap()).unwrap().contains(word));
        document.contract
    };
    assert_eq!(
        diff(&at("sunshine"), &at("moonlight")).changes[0]
            .rule
            .as_str(),
        "server-moved"
    );
}

#[test]
fn a_rule_in_words_loses_its_secret_and_no_change() {
    for kind in [
        "Use password: § here",
        "Run mysql -p§ shop",
        "See /export?token=§ daily",
    ] {
        let stored = |secret: &str| {
            let rule =
                serde_json::json!({"type": "text", "description": kind.replace('§', secret)});
            let text = format!("{HEAD}schema: [{{name: t, quality: [{rule}]}}]");
            let (document, bytes) = contract::read_redacted(text.as_bytes()).unwrap();
            let bytes = bytes.unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains(secret));
            assert_eq!(redact(&bytes), None, "{kind}");
            document.contract
        };
        let changes = diff(&stored("hunter2"), &stored("hunter3")).changes;
        assert_eq!(Eraser::default().text(&changes[0].message, &mut hide), None);
    }
}

/// The rules that apply between two texts as the server stores them, with `allowed` left in.
fn rules_between(place: &str, values: [&str; 2], allowed: [&[&str]; 2]) -> Vec<String> {
    let [old, new] = [0, 1].map(|side| {
        let text = format!("{HEAD}{}", place.replace('§', values[side]));
        let mut judge = |own: &Suspect<'_>| match allowed[side].contains(&own.value) {
            true => Ruling::Leave,
            false => Ruling::Hide,
        };
        let (document, bytes) = contract::read_judged(text.as_bytes(), &mut judge).unwrap();
        let stored = contract::read_stored(&bytes.unwrap_or(text.into_bytes())).unwrap();
        assert_eq!(stored.contract, document.contract);
        stored.contract
    });
    let changes = contract::diff_stored(&old, &new, &Default::default()).changes;
    Vec::from_iter(changes.iter().map(|own| own.rule.as_str().to_owned()))
}

#[test]
fn an_allowed_value_or_another_tag_moves_a_server() {
    let place = "servers: [{server: production, location: 'https://f.example.com/e?§'}]";
    let allowed: &[&str] = &["v2beta", "v3beta", "Zq9xHunter77", "Zq9xHunter78"];
    for (old, new, moves) in [
        ("sig=v2beta", "sig=v3beta", true),
        ("sig=v2beta", "sig=hidden9", true),
        ("sig=v2beta", "sig=${SIG}", true),
        ("sig=v2beta", "sig=REDACTED_0123456789", true),
        ("sig=REDACTED", "sig=REDACTED_0123456789", true),
        ("sig=REDACTED_9876543210", "sig=REDACTED_0123456789", true),
        ("token=Zq9xHunter77", "token=Zq9xHunter78", true),
        ("api_key=a1&sig=v2beta", "api_key=a1&sig=v3beta", true),
        ("api_key=a1&sig=v2beta", "api_key=b2&sig=v2beta", false),
        ("api_key=a1&sig=v2beta", "api_key=v3beta&sig=v2beta", false),
        ("sig=REDACTED", "sig=v2beta", false),
        ("sig=REDACTED_0123456789", "sig=${SIG}", false),
        ("sig=REDACTED_0123456789", "sig=hidden9", false),
    ] {
        let expected = Vec::from_iter(moves.then_some("server-moved"));
        let found = rules_between(place, [old, new], [allowed; 2]);
        assert_eq!(found, expected, "{old} to {new}");
    }
    let hidden = "token=Zq9xHunter77";
    assert_eq!(rules_between(place, [hidden; 2], [&[], allowed]), [""; 0]);
    let other = [hidden, "token=Zq9xHunter78"];
    assert_eq!(
        rules_between(place, other, [&[], allowed]),
        ["server-moved"]
    );
}

#[test]
fn an_allowed_value_counts_in_a_rule_and_in_a_view() {
    let condition = "u = 'https://f.example.com/e?§'";
    let allowed: &[&str] = &["v2beta", "v3beta"];
    for place in [
        "schema: [{name: t, quality: [{type: sql, mustBe: 0, query: \"select count(*) from t where ¶\"}]}]",
        "schema: [{name: t, properties: [{name: u, quality: [{type: custom, engine: soda, implementation: {filter: \"¶\"}}]}]}]",
        "schema: [{name: t, quality: [{type: text, description: \"No row has ¶\"}]}]",
        "schema: [{name: t, customProperties: [{property: viewRows, value: \"FROM s WHERE ¶\"}]}]",
        "schema: [{name: t, customProperties: [{property: viewRows, value: FROM s}], properties: [{name: a, transformLogic: \"¶\"}]}]",
    ] {
        let place = place.replace('¶', condition);
        let between = |old, new| rules_between(&place, [old, new], [allowed; 2]);
        let as_data = between("page=v2beta", "page=v3beta");
        assert!(!as_data.is_empty(), "{place}");
        for (old, new, counts) in [
            ("sig=v2beta", "sig=v3beta", true),
            ("sig=v2beta", "sig=hidden9", true),
            ("sig=v2beta", "sig=${SIG}", true),
            (
                "api_key=first1&sig=v2beta",
                "api_key=first1&sig=v3beta",
                true,
            ),
            (
                "api_key=first1&sig=v2beta",
                "api_key=other2&sig=v2beta",
                false,
            ),
            (
                "api_key=first1&sig=v2beta",
                "api_key=v3beta&sig=v2beta",
                false,
            ),
            ("sig=hidden8", "sig=hidden9", false),
            ("sig=hidden8", "sig=v2beta", false),
        ] {
            let expected = if counts { &as_data[..] } else { &[] };
            assert_eq!(between(old, new), expected, "{old} to {new} in {place}");
        }
        // In a file, nobody has allowed anything.
        let [old, new] = ["sig=v2beta", "sig=v3beta"]
            .map(|own| contract(&format!("{HEAD}{}", place.replace('§', own))));
        assert_eq!(diff(&old, &new).changes, [], "{place}");
    }
}

#[test]
fn a_made_up_tag_is_data() {
    let sql = "schema: [{name: t, quality: [{type: sql, mustBe: 0, query: \"select count(*) from t where a = '§'\"}]}]";
    for (place, rule) in [
        (
            "servers: [{server: production, location: 's3://b/§'}]",
            "server-moved",
        ),
        (sql, "quality-rule-replaced"),
    ] {
        for values in [
            ["REDACTED_2024010100", "REDACTED_2025010100"],
            ["REDACTED-abcdef_2024010100", "REDACTED-abcdef_2025010100"],
            ["REDACTED_2024010100", "REDACTED"],
        ] {
            assert_eq!(rules_between(place, values, [&[]; 2]), [rule], "{values:?}");
        }
    }
}

#[test]
fn a_template_that_was_once_redacted_is_no_change() {
    let place = "description: {limitations: 'See postgres://user:§@host/db'}";
    let values = ["REDACTED", "password"];
    assert_eq!(rules_between(place, values, [&[]; 2]), [""; 0]);
}

#[test]
fn allowing_a_value_rewords_no_rule() {
    let place = "schema: [{name: t, quality: [{type: text, description: 'Use password: § here'}]}]";
    let allowed: [&[&str]; 2] = [&[], &["hunter2", "hunter3"]];
    assert_eq!(rules_between(place, ["hunter2"; 2], allowed), [""; 0]);
    let other = rules_between(place, ["hunter2", "hunter3"], allowed);
    assert_eq!(other, ["quality-rule-reworded"]);
}

#[test]
fn a_comment_loses_its_password_and_a_token_is_known_by_its_prefix() {
    let token = "cst_Zq9x-Hunter77_Zq9xHunter77Zq9xHunter77Zq9";
    let text =
        format!("name: users\nschema: {{password: Key1234}} # password: hunter2, or {token}\n");
    let clean = text
        .replace("hunter2", "REDACTED")
        .replace(token, "REDACTED");
    assert_eq!(redact(text.as_bytes()).unwrap().bytes, clean.as_bytes());
}

#[test]
fn a_custom_property_loses_a_key_at_every_level_and_keeps_words_about_one() {
    let places = [
        "customProperties: [§]",
        "schema: [{name: t, customProperties: [§]}]",
        "schema: [{name: t, properties: [{name: a, customProperties: [§]}]}]",
        "schema: [{name: t, quality: [{type: text, customProperties: [§]}]}]",
    ];
    for place in places {
        let with = |key: &str, value: &str| {
            let entry = serde_json::json!({"property": key, "value": value}).to_string();
            format!("{HEAD}{}", place.replace('§', &entry))
        };
        for key in [
            "apiKey",
            "api_key",
            "client_secret",
            "accessToken",
            "dbPass",
        ] {
            let clean = redact(with(key, SCRAMBLED).as_bytes()).expect(key).bytes;
            assert_eq!(String::from_utf8(clean).unwrap(), with(key, "REDACTED"));
        }
        let guess = redact(with("token", &SCRAMBLED.repeat(2)).as_bytes()).unwrap();
        assert!(!String::from_utf8_lossy(&guess.bytes).contains(SCRAMBLED));
        assert_eq!(redact(&guess.bytes), None);
        for (key, value) in [
            ("apiKey", "required"),
            ("apiKey", "projects/a1b2c3d4e5/secrets/orders"),
            ("accessToken", "OAuth2AccessToken"),
            ("accessKey", "customer_id"),
            ("token", "ERC20"),
            ("secret", "prod/orders/db-Ab3xK9"),
            ("secret", "rds!cluster-3f2b8c1e-11c9-bbc7-bcac-6a3945a69cd9"),
            ("privateKey", "/run/secrets/SF_rsa2048v2.p8"),
            ("privateKey", "RSA-2048"),
            ("schemaSignature", "0a1b2c3d4e5f6a7b8c9d"),
        ] {
            assert_eq!(redact(with(key, value).as_bytes()), None, "{value}");
        }
    }
}

#[test]
fn a_private_key_and_a_bots_token_go_wherever_they_stand() {
    let rule = |end: &str| format!("-----{end} PRIVATE KEY-----");
    let (begin, end) = (rule("BEGIN"), rule("END"));
    let text = |body: &dyn Fn(&str) -> String, token: &str| {
        format!(
            "{HEAD}# {begin}\n# {}\n# {end}\ncustomProperties:\n  - property: privateKey\n    value: |\n      \
             {begin}\n      {}\n      {end}\n  - {{property: bot, value: {token}}}\n",
            body("\n# "),
            body("\n      "),
        )
    };
    let token = ["xoxb", "1234567890", SCRAMBLED, SCRAMBLED].join("-");
    let real = text(&|gap| [SCRAMBLED, SCRAMBLED, "ab=="].join(gap), &token);
    let clean = String::from_utf8(redact(real.as_bytes()).unwrap().bytes).unwrap();
    assert_eq!(clean, text(&|_| "REDACTED".to_owned(), "REDACTED"));
    assert_eq!(redact(clean.as_bytes()), None);
}

#[test]
fn a_message_loses_a_secret_that_it_has_cut_short_or_put_in_lower_case() {
    let mut eraser = Eraser::default();
    let document = format!("{HEAD}servers: [{{server: a, host: 'scott/Hunter2Hunter2@orcl'}}]");
    assert!(eraser.document(document.as_bytes(), &mut hide).is_some());
    assert_eq!(
        eraser
            .text(
                "from `host: scott/hunter2hunter2@orcl` to `scott/Hunte… #0a`",
                &mut hide
            )
            .unwrap(),
        "from `host: scott/REDACTED@orcl` to `scott/REDACTED… #0a`"
    );
    assert_eq!(eraser.text("scott/other is a folder", &mut hide), None);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(15),
        failure_persistence: None,
        cases: 2000,
        ..Default::default()
    })]

    #[test]
    fn a_redacted_document_can_still_be_read(
        text in r#"(log in with b / |token was |hunter2|\*\*|password=|password = |password is |password\||Xq7zLm29a|password: |user: b,|mysql -p|token=|sig=|Pwd = |a://|scott/|\$\{|"token":|[ :;&?@/{}'"\\é…x\n]){0,14}"#
    ) {
        for value in [serde_json::json!(text).to_string(), format!("'{}'", text.replace('\'', "''").replace('\n', "\n    "))] {
            let document = format!("{HEAD}description:\n  usage: {value}\n");
            proptest::prop_assert!(contract::read_redacted(document.as_bytes()).is_ok(), "{document}");
        }
    }
}
