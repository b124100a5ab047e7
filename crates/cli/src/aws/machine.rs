//! The role of a container on ECS or EKS, or of an EC2 instance.

use std::time::Duration;

use serde_json::Value;
use url::{Host, Url};

use super::credentials::Credentials;
use super::profile::Profile;
use super::roles::token_in;
use crate::failure::Failure;
use crate::remote::blocking::{Answer, Http};
use crate::remote::login::variable;

const ECS_AGENT: &str = "169.254.170.2";
const EKS_AGENTS: [&str; 2] = ["169.254.170.23", "[fd00:ec2::23]"];
const AGENT_TIMEOUT: Duration = Duration::from_secs(10);

fn credentials_in(answer: &Answer, place: &str) -> Result<Credentials, Failure> {
    if !answer.status.is_success() {
        return Err(Failure::new(format!("{place} answered {}", answer.status)));
    }
    let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    let names = ["AccessKeyId", "SecretAccessKey", "Token"];
    Credentials::of_fields(names, |name| body[name].as_str(), place)
}

/// AWS's rule for where the container's token may go.
fn is_agent(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    let host = url.host_str().unwrap_or("");
    url.scheme() == "https" || is_loopback || host == ECS_AGENT || EKS_AGENTS.contains(&host)
}

pub fn of_container() -> Result<Option<Credentials>, Failure> {
    let relative = variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    let relative = relative.map(|path| format!("http://{ECS_AGENT}{path}"));
    let Some(address) = relative.or(variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")) else {
        return Ok(None);
    };
    let url = Url::parse(&address).ok().filter(is_agent).ok_or_else(|| {
        Failure::new("AWS_CONTAINER_CREDENTIALS_FULL_URI is not https, a loopback address, or the agent of ECS or EKS")
    })?;
    let token = match variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE") {
        Some(file) => Some(token_in(&file)?),
        None => variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"),
    };
    let http = Http::without_proxy(url.as_str())?;
    let mut request = http.client.get(url).timeout(AGENT_TIMEOUT);
    if let Some(token) = token {
        request = request.header("authorization", token);
    }
    credentials_in(&http.send(request)?, "the container's credentials endpoint").map(Some)
}

/// `None` if that is switched off, this is no instance, or it has no role.
pub fn of_instance(profile: &Profile) -> Result<Option<Credentials>, Failure> {
    if profile.is_set("ec2_metadata_disabled") {
        return Ok(None);
    }
    let mode = profile.setting("ec2_metadata_service_endpoint_mode");
    let usual = match mode.is_some_and(|mode| mode.eq_ignore_ascii_case("ipv6")) {
        true => "http://[fd00:ec2::254]",
        false => "http://169.254.169.254",
    };
    let own = profile.setting("ec2_metadata_service_endpoint");
    let base = own.as_deref().unwrap_or(usual).trim_end_matches('/');
    let seconds = profile.setting("metadata_service_timeout");
    let timeout = Duration::from_secs(seconds.and_then(|own| own.parse().ok()).unwrap_or(1));
    let http = Http::without_proxy(base)?;
    let text_of = |request| {
        let answer = http.send(request).ok();
        let answer = answer.filter(|answer| answer.status.is_success());
        answer.and_then(|answer| String::from_utf8(answer.body).ok())
    };
    let session = (http.client.put(format!("{base}/latest/api/token")))
        .header("x-aws-ec2-metadata-token-ttl-seconds", "60")
        .header("content-length", "0");
    // In a container, the answer with the token is often one hop too far.
    let token = text_of(session.timeout(timeout));
    if token.is_none() && profile.is_set("ec2_metadata_v1_disabled") {
        return Ok(None);
    }
    let get = |role: &str| {
        let url = format!("{base}/latest/meta-data/iam/security-credentials/{role}");
        let request = http.client.get(url).timeout(timeout);
        match &token {
            Some(token) => request.header("x-aws-ec2-metadata-token", token.trim()),
            None => request,
        }
    };
    let Some(role) = text_of(get("")).filter(|role| !role.trim().is_empty()) else {
        return Ok(None);
    };
    credentials_in(
        &http.send(get(role.trim()))?,
        "the instance's metadata service",
    )
    .map(Some)
}
