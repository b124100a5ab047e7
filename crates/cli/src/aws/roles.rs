//! Credentials of a role, from STS or from IAM Identity Center.

use std::path::Path;

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde_json::Value;
use url::form_urlencoded::Serializer;

use super::credentials::Credentials;
use super::profile::{self, Profile};
use super::signature::{Request, hex};
use super::{ATTEMPTS, wait_after};
use crate::failure::Failure;
use crate::remote::blocking::Http;

const FORM: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

/// How the caller shows who it is.
enum Proof<'a> {
    Keys(&'a Credentials),
    WebIdentity(&'a str),
}

pub fn token_in(file: &str) -> Result<String, Failure> {
    let text = std::fs::read_to_string(file);
    let text = text.map_err(|error| Failure::cannot("read", Path::new(file), &error))?;
    Ok(text.trim().to_owned())
}

pub fn assume(
    profile: &Profile,
    region: &str,
    role: &str,
    source: &Credentials,
) -> Result<Credentials, Failure> {
    ask_sts(profile, region, role, &Proof::Keys(source))
}

pub fn with_web_identity(
    profile: &Profile,
    region: &str,
    role: &str,
    file: &str,
) -> Result<Credentials, Failure> {
    ask_sts(profile, region, role, &Proof::WebIdentity(&token_in(file)?))
}

fn form(profile: &Profile, role: &str, proof: &Proof) -> String {
    let session = profile.setting("role_session_name");
    let mut form = Serializer::new(String::new());
    form.append_pair("Version", "2011-06-15")
        .append_pair("RoleArn", role)
        .append_pair(
            "RoleSessionName",
            session.as_deref().unwrap_or("countersign"),
        );
    let pairs = match proof {
        Proof::Keys(_) => [
            ("Action", Some("AssumeRole")),
            ("ExternalId", profile.get("external_id")),
        ],
        Proof::WebIdentity(token) => [
            ("Action", Some("AssumeRoleWithWebIdentity")),
            ("WebIdentityToken", Some(*token)),
        ],
    };
    let duration = ("DurationSeconds", profile.get("duration_seconds"));
    let pairs = pairs.into_iter().chain([duration]);
    form.extend_pairs(pairs.filter_map(|(key, value)| Some((key, value?))))
        .finish()
}

/// STS's answers are flat, and have each of the wanted elements once.
fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = xml.split_once(&format!("<{name}>"))?;
    Some(rest.split('<').next()?.trim())
}

fn ask_sts(
    profile: &Profile,
    region: &str,
    role: &str,
    proof: &Proof,
) -> Result<Credentials, Failure> {
    let url = profile.endpoint("sts", "sts", region)?;
    let (http, mut attempt) = (Http::to(url.as_str())?, 0);
    loop {
        attempt += 1;
        let body = form(profile, role, proof);
        let answer = http.send(match proof {
            Proof::Keys(source) => Request {
                service: "sts",
                region,
                url: &url,
                headers: &[FORM],
                body,
            }
            .signed(&http, source),
            Proof::WebIdentity(_) => (http.client.post(url.clone()))
                .header(FORM.0, FORM.1)
                .body(body),
        })?;
        let xml = String::from_utf8_lossy(&answer.body);
        if answer.status.is_success() {
            let names = ["AccessKeyId", "SecretAccessKey", "SessionToken"];
            return Credentials::of_fields(names, |name| element(&xml, name), "AWS STS");
        }
        let code = element(&xml, "Code").unwrap_or(answer.status.as_str());
        let is_passing = matches!(code, "Throttling" | "IDPCommunicationError");
        if (is_passing || answer.status.is_server_error()) && attempt < ATTEMPTS {
            std::thread::sleep(wait_after(attempt));
            continue;
        }
        let message = element(&xml, "Message").and_then(|text| text.lines().next());
        let why = format!("{code}: {}", message.unwrap_or("no reason was given"));
        let why = match proof {
            Proof::Keys(source) => source.hide(&why),
            Proof::WebIdentity("") => why,
            Proof::WebIdentity(token) => why.replace(token, "[secret]"),
        };
        return Err(Failure::new(format!(
            "cannot assume the role {role}: {why}"
        )));
    }
}

/// With the token that `aws sso login` left.
pub fn of_single_sign_on(profile: &Profile) -> Result<Credentials, Failure> {
    let (name, session) = (&profile.name, profile.get("sso_session"));
    let setting = |key: &str| {
        let shared = session.and_then(|own| profile.in_section(&format!("sso-session {own}"), key));
        (shared.or(profile.get(key)))
            .ok_or_else(|| Failure::new(format!("the AWS profile `{name}` has no `{key}`")))
    };
    let signed_out = |why: &str| {
        Failure::new(format!("the AWS profile `{name}` {why}"))
            .hint(format!("run `aws sso login --profile {name}`"))
    };
    let known_as = session.map_or_else(|| setting("sso_start_url"), Ok)?;
    let file = hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, known_as.as_bytes())) + ".json";
    let kept = std::fs::read(profile::folder().join("sso/cache").join(file));
    let kept: Value = serde_json::from_slice(&kept.unwrap_or_default()).unwrap_or_default();
    let token = kept["accessToken"].as_str();
    let token = token.ok_or_else(|| signed_out("is not signed in"))?;
    let mut url = profile.endpoint("sso", "portal.sso", setting("sso_region")?)?;
    let path = format!(
        "{}/federation/credentials",
        url.path().trim_end_matches('/')
    );
    url.set_path(&path);
    url.query_pairs_mut()
        .append_pair("account_id", setting("sso_account_id")?)
        .append_pair("role_name", setting("sso_role_name")?);
    let http = Http::to(url.as_str())?;
    let answer = http.send((http.client.get(url)).header("x-amz-sso_bearer_token", token))?;
    if !answer.status.is_success() {
        return Err(signed_out(&format!(
            "was not given its role ({})",
            answer.status
        )));
    }
    let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    let names = ["accessKeyId", "secretAccessKey", "sessionToken"];
    let field = |name: &str| body["roleCredentials"][name].as_str();
    Credentials::of_fields(names, field, "IAM Identity Center")
}
