//! Where credentials are looked for, in the order of AWS's command line.

use std::process::{Command, Stdio};

use serde_json::Value;

use super::profile::Profile;
use super::{machine, roles};
use crate::failure::{Failure, cause};
use crate::remote::login::variable;

const EXPORT: &str = "run `eval \"$(aws configure export-credentials --format env)\"` first";

/// It has no `Debug`, so that it cannot be printed.
#[derive(Clone, PartialEq, Eq)]
pub struct Credentials {
    pub key: String,
    pub secret: String,
    pub token: Option<String>,
}

impl Credentials {
    /// A source that is set up and fails is an error, since the next would be somebody else.
    pub fn find(profile: &Profile, region: &str) -> Result<Self, Failure> {
        if !profile.is_demanded {
            if let Some(keys) = Self::of_environment()? {
                return Ok(keys);
            }
            if let (Some(file), None) = (
                variable("AWS_WEB_IDENTITY_TOKEN_FILE"),
                profile.get("role_arn"),
            ) {
                let role = variable("AWS_ROLE_ARN").ok_or_else(|| {
                    Failure::new("AWS_WEB_IDENTITY_TOKEN_FILE is set, and AWS_ROLE_ARN is not")
                })?;
                return roles::with_web_identity(profile, region, &role, &file);
            }
        }
        if let Some(found) = Self::of_profile(profile, region, &mut Vec::new())? {
            return Ok(found);
        }
        if let Some(found) = machine::of_container()? {
            return Ok(found);
        }
        machine::of_instance(profile)?.ok_or_else(|| {
            Failure::new("found no AWS credentials").hint(
                "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or run where a role is attached",
            )
        })
    }

    fn of_environment() -> Result<Option<Self>, Failure> {
        let names = ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"];
        let parts = names.map(|name| variable(&format!("AWS_{name}")));
        Self::of_parts(parts, "the environment")
    }

    fn of_parts(parts: [Option<String>; 3], place: &str) -> Result<Option<Self>, Failure> {
        match parts {
            [Some(key), Some(secret), token] => Ok(Some(Self { key, secret, token })),
            [None, None, _] => Ok(None),
            _ => Err(Failure::new(format!(
                "{place} has only one of AWS's access key and secret key"
            ))),
        }
    }

    /// `field` gives the access key, the secret key and the session token by these `names`.
    pub fn of_fields<'a>(
        names: [&str; 3],
        field: impl Fn(&str) -> Option<&'a str>,
        place: &str,
    ) -> Result<Self, Failure> {
        let parts = names.map(|name| field(name).filter(|own| !own.is_empty()).map(str::to_owned));
        Self::of_parts(parts, place)?
            .ok_or_else(|| Failure::new(format!("{place} gave no AWS credentials")))
    }

    /// `visited` has the profiles whose roles wait for this one's credentials.
    fn of_profile(
        profile: &Profile,
        region: &str,
        visited: &mut Vec<String>,
    ) -> Result<Option<Self>, Failure> {
        let place = format!("the AWS profile `{}`", profile.name);
        let names = ["access_key_id", "secret_access_key", "session_token"];
        let parts = names.map(|name| profile.get(&format!("aws_{name}")).map(str::to_owned));
        let keys = Self::of_parts(parts, &place)?;
        // A source's keys come before its role, so a profile can be its own source.
        if keys.is_some() && !visited.is_empty() {
            return Ok(keys);
        }
        if visited.contains(&profile.name) {
            return Err(Failure::new(format!("{place} leads back to itself")));
        }
        visited.push(profile.name.clone());
        if let Some(role) = profile.get("role_arn") {
            if let Some(file) = profile.get("web_identity_token_file") {
                return roles::with_web_identity(profile, region, role, file).map(Some);
            }
            if profile.get("mfa_serial").is_some() {
                return Err(Failure::new(format!("{place} needs an MFA code")).hint(EXPORT));
            }
            let source = match (
                profile.get("source_profile"),
                profile.get("credential_source"),
            ) {
                (Some(name), None) => Self::of_profile(&profile.other(name)?, region, visited)?,
                (None, Some("Environment")) => Self::of_environment()?,
                (None, Some("EcsContainer")) => machine::of_container()?,
                (None, Some("Ec2InstanceMetadata")) => machine::of_instance(profile)?,
                _ => None,
            };
            let source = source.ok_or_else(|| {
                Failure::new(format!(
                    "{place} has no credentials with which to assume its role"
                ))
                .hint("check its `source_profile` or `credential_source`")
            })?;
            return roles::assume(profile, region, role, &source).map(Some);
        }
        if profile.get("sso_role_name").is_some() {
            return roles::of_single_sign_on(profile).map(Some);
        }
        match (keys, profile.get("credential_process")) {
            (None, Some(command)) => Self::of_process(command, &place).map(Some),
            (None, None) if profile.get("login_session").is_some() => {
                Err(Failure::new(format!("{place} is one of `aws login`")).hint(EXPORT))
            }
            (keys, _) => Ok(keys),
        }
    }

    /// Neither the command nor what it prints is quoted.
    fn of_process(command: &str, profile: &str) -> Result<Self, Failure> {
        let place = format!("the `credential_process` of {profile}");
        let (shell, flag) = if cfg!(windows) {
            ("cmd", "/C")
        } else {
            ("sh", "-c")
        };
        let output = (Command::new(shell).args([flag, command]))
            .stderr(Stdio::inherit())
            .output()
            .map_err(|error| Failure::new(format!("cannot run {place}: {}", cause(&error))))?;
        if !output.status.success() {
            return Err(Failure::new(format!("{place} failed ({})", output.status)));
        }
        let printed: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let names = ["AccessKeyId", "SecretAccessKey", "SessionToken"];
        Self::of_fields(names, |name| printed[name].as_str(), &place)
    }

    pub fn hide(&self, text: &str) -> String {
        let secrets = self.token.iter().chain([&self.secret, &self.key]);
        // Emulators take keys such as `test`, which are also ordinary words.
        (secrets.filter(|secret| secret.len() >= 8))
            .fold(text.to_owned(), |text, own| text.replace(own, "[secret]"))
    }
}
