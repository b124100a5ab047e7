//! Google's application default credentials.

use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::Method;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};

use crate::warehouse::http::{Http, read_file, text};
use crate::warehouse::oauth::{Bearer, Token, grant, token_in};
use crate::warehouse::{Address, Fault, variable};

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const TOKENS: &str = "https://oauth2.googleapis.com/token";
const HINT: &str = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key file";

/// A token, else a key file, else gcloud's file, else the machine's own account. With it comes the
/// project whose quota a person's requests use.
pub fn find(address: &Address) -> Result<(Bearer, Option<String>), Fault> {
    let token = address
        .setting("token")
        .or_else(|| variable("GOOGLE_OAUTH_ACCESS_TOKEN"));
    if let Some(token) = token.filter(|_| address.in_url("key_file").is_none()) {
        return Ok((Bearer::fixed(token)?, None));
    }
    let path = (address.setting("key_file"))
        .or_else(|| variable("GOOGLE_APPLICATION_CREDENTIALS"))
        .or_else(file_of_gcloud);
    let Some(path) = path else {
        return Ok((Bearer::new(of_machine)?, None));
    };
    let file: Value = serde_json::from_str(&read_file(&path)?)
        .map_err(|_| Fault::unclear(format!("the key file `{path}` is not JSON"), HINT))?;
    let quota = file["quota_project_id"].as_str().map(str::to_owned);
    Ok((Bearer::new(move || of_file(&file))?, quota))
}

fn file_of_gcloud() -> Option<String> {
    let folder = (variable("CLOUDSDK_CONFIG").map(PathBuf::from))
        .or_else(|| Some(PathBuf::from(variable("APPDATA")?).join("gcloud")))
        .or_else(|| Some(std::env::home_dir()?.join(".config/gcloud")))?;
    let path = folder.join("application_default_credentials.json");
    path.is_file().then(|| path.to_string_lossy().into_owned())
}

fn of_machine() -> Result<Token, Fault> {
    let host = variable("GCE_METADATA_HOST").unwrap_or("metadata.google.internal".into());
    let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
    let http = Http::new(&url, None)?;
    let reply = http.send(
        http.request(Method::GET, &[], &[])
            .header("Metadata-Flavor", "Google"),
    );
    let token = reply.and_then(|reply| token_in(reply, ""));
    token.map_err(|_| Fault::unclear("there are no credentials for BigQuery", HINT))
}

fn of_file(file: &Value) -> Result<Token, Fault> {
    let get = |key: &str| text(&file[key]);
    let post = |url: &str, form: &[(&str, &str)], secret: &str| {
        let http = Http::new(url, None)?;
        grant(&http, http.request(Method::POST, &[], &[]), form, secret)
    };
    let tokens = file["token_uri"]
        .as_str()
        .or(file["token_url"].as_str())
        .unwrap_or(TOKENS);
    let token = match get("type") {
        "service_account" => {
            let assertion = assertion(file, tokens)?;
            let kind = "urn:ietf:params:oauth:grant-type:jwt-bearer";
            post(
                tokens,
                &[("grant_type", kind), ("assertion", &assertion)],
                &assertion,
            )?
        }
        "authorized_user" => {
            let form = ["client_id", "client_secret", "refresh_token"].map(|key| (key, get(key)));
            let form = [&form[..], &[("grant_type", "refresh_token")]].concat();
            post(tokens, &form, get("refresh_token"))?
        }
        "external_account" => {
            let subject = subject_token(&file["credential_source"])?;
            let form = [
                (
                    "grant_type",
                    "urn:ietf:params:oauth:grant-type:token-exchange",
                ),
                (
                    "requested_token_type",
                    "urn:ietf:params:oauth:token-type:access_token",
                ),
                ("audience", get("audience")),
                ("scope", SCOPE),
                ("subject_token_type", get("subject_token_type")),
                ("subject_token", &subject),
            ];
            post(tokens, &form, &subject)?
        }
        "impersonated_service_account" => of_file(&file["source_credentials"])?,
        _ => return Err(Fault::unclear("the key file's `type` is not known", HINT)),
    };
    let Some(url) = file["service_account_impersonation_url"].as_str() else {
        return Ok(token);
    };
    let http = Http::new(url, None)?;
    let wish = json!({"scope": [SCOPE], "delegates": file["delegates"]});
    let request = http
        .request(Method::POST, &[], &[])
        .bearer_auth(&token.value);
    token_in(http.send(request.json(&wish))?, &token.value)
}

/// A JSON web token, signed with the account's key.
fn assertion(file: &Value, audience: &str) -> Result<String, Fault> {
    let unusable = || Fault::unclear("the key file's `private_key` cannot be used", HINT);
    let key = PrivatePkcs8KeyDer::from_pem_slice(text(&file["private_key"]).as_bytes());
    let key = key
        .ok()
        .and_then(|key| RsaKeyPair::from_pkcs8(key.secret_pkcs8_der()).ok());
    let key = key.ok_or_else(unusable)?;
    let now = jiff::Timestamp::now().as_second();
    let parts = [
        json!({"alg": "RS256", "typ": "JWT", "kid": text(&file["private_key_id"])}),
        json!({"iss": file["client_email"], "scope": SCOPE, "aud": audience, "iat": now, "exp": now + 3600}),
    ];
    let signed = parts
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let mut signature = vec![0; key.public().modulus_len()];
    let random = ring::rand::SystemRandom::new();
    key.sign(
        &RSA_PKCS1_SHA256,
        &random,
        signed.as_bytes(),
        &mut signature,
    )
    .map_err(|_| unusable())?;
    Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
}

/// What another identity provider, such as GitHub's, says of this workload.
fn subject_token(source: &Value) -> Result<String, Fault> {
    let whole = match (source["file"].as_str(), source["url"].as_str()) {
        (Some(path), _) => {
            let written = read_file(path)?;
            serde_json::from_str(&written).unwrap_or_else(|_| written.into())
        }
        (_, Some(url)) if source["environment_id"].is_null() => {
            let http = Http::new(url, None)?;
            let headers = source["headers"].as_object().into_iter().flatten();
            let request = headers.fold(
                http.request(Method::GET, &[], &[]),
                |request, (name, value)| request.header(name, text(value)),
            );
            let reply = http.send(request)?;
            if !reply.status.is_success() {
                let why = format!("the identity provider answered {}", reply.status);
                return Err(Fault::Unreachable(why));
            }
            reply.body
        }
        _ => {
            return Err(Fault::unclear(
                "this key file gets its identity from AWS or from a program, which is not supported",
                "set BIGQUERY_TOKEN to the output of `gcloud auth print-access-token`",
            ));
        }
    };
    let field = source["format"]["subject_token_field_name"].as_str();
    Ok(text(field.map_or(&whole, |field| &whole[field]))
        .trim()
        .to_owned())
}
