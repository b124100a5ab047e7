//! Credentials where Databricks' own tools keep them. Those for one workspace go to no other.

use std::collections::HashMap;
use std::process::{Command, Stdio};

use reqwest::Method;

use crate::warehouse::http::Http;
use crate::warehouse::oauth::{Bearer, Token, grant};
use crate::warehouse::{Address, Fault, variable};

pub type Profile = HashMap<String, String>;

fn is_at(address: &Address, workspace: &str) -> bool {
    let host = workspace.rsplit("://").next().unwrap_or("");
    let host = host.split(['/', ':', '?']).next().unwrap_or("");
    host.eq_ignore_ascii_case(&address.host)
}

/// The first in `~/.databrickscfg` for this workspace, or the one that the user has named.
pub fn profile(address: &Address) -> Profile {
    let path = variable("DATABRICKS_CONFIG_FILE").map(Into::into);
    let path = path.or_else(|| Some(std::env::home_dir()?.join(".databrickscfg")));
    let file = path.and_then(|path| std::fs::read_to_string(path).ok());
    let mut profiles: Vec<(&str, Profile)> = Vec::new();
    for line in file
        .iter()
        .flat_map(|file| file.trim_start_matches('\u{feff}').lines())
        .map(str::trim)
    {
        if let Some(name) = line.strip_prefix('[') {
            profiles.push((name.trim_end_matches(']'), Profile::new()));
        } else if let (Some((key, value)), Some((_, profile))) =
            (line.split_once('='), profiles.last_mut())
        {
            profile.insert(key.trim().into(), value.trim().into());
        }
    }
    let named = variable("DATABRICKS_CONFIG_PROFILE");
    let found = profiles.into_iter().find(|(name, profile)| {
        named.as_deref().is_none_or(|named| named == *name)
            && profile.get("host").is_some_and(|host| is_at(address, host))
    });
    found.unwrap_or_default().1
}

/// From the URL, else the variables, else the profile, else a sign-in with Databricks' command line.
pub fn find(
    address: &Address,
    profile: &Profile,
    http: fn(&Address) -> Result<Http, Fault>,
) -> Result<Bearer, Fault> {
    let are_variables_own = variable("DATABRICKS_HOST").is_none_or(|host| is_at(address, &host));
    type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;
    let sources: [Lookup<'_>; 3] = [
        &|key| {
            address
                .in_url(key)
                .or(address.in_url("password").filter(|_| key == "token"))
        },
        &|key| address.setting(key).filter(|_| are_variables_own),
        &|key| profile.get(key).cloned(),
    ];
    for get in sources {
        if let Some(token) = get("token") {
            return Bearer::fixed(token);
        }
        if let (Some(id), Some(secret)) = (get("client_id"), get("client_secret")) {
            let http = http(address)?;
            return Bearer::new(move || {
                let request = http.request(Method::POST, &["oidc", "v1", "token"], &[]);
                let form = [("grant_type", "client_credentials"), ("scope", "all-apis")];
                grant(
                    &http,
                    request.basic_auth(&id, Some(&secret)),
                    &form,
                    &secret,
                )
            });
        }
    }
    let host = format!("https://{}", address.host);
    Bearer::new(move || of_command_line(&host))
}

fn of_command_line(host: &str) -> Result<Token, Fault> {
    let mut command = Command::new("databricks");
    let output = command
        .args(["auth", "token", "--host", host])
        .stdin(Stdio::null())
        .output();
    let answer = output
        .ok()
        .and_then(|output| serde_json::from_slice(&output.stdout).ok());
    Token::of(&answer.unwrap_or_default()).map_err(|_| {
        Fault::unclear(
            format!("there are no credentials for {host}"),
            format!(
                "run `databricks auth login --host {host}`, or set DATABRICKS_TOKEN, or DATABRICKS_CLIENT_ID \
                 and DATABRICKS_CLIENT_SECRET; if DATABRICKS_HOST is set, it must be this workspace"
            ),
        )
    })
}
