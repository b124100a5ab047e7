//! `~/.aws/config` and `~/.aws/credentials`, and the settings that variables override.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use url::Url;

use crate::failure::Failure;
use crate::remote::login::variable;

/// By the heading that they have in the config file. A nested key is `glue.endpoint_url`.
type Sections = HashMap<String, HashMap<String, String>>;

/// The domains of the partitions, by how their regions begin.
const DOMAINS: [(&str, &str); 6] = [
    ("cn-", "amazonaws.com.cn"),
    ("eusc-", "amazonaws.eu"),
    ("us-iso-", "c2s.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov"),
    ("us-isof-", "csp.hci.ic.gov"),
    ("eu-isoe-", "cloud.adc-e.uk"),
];

#[derive(Clone)]
pub struct Profile {
    pub name: String,
    /// Whether the address names it, which sets the environment's keys aside.
    pub is_demanded: bool,
    sections: Arc<Sections>,
}

/// Strict, since a region becomes part of a host's name.
pub fn is_region(text: &str) -> bool {
    let parts = Vec::from_iter(text.split('-'));
    let is_word = |part: &&str| !part.is_empty() && part.bytes().all(|c| c.is_ascii_lowercase());
    matches!(&parts[..], [words @ .., number]
        if words.len() >= 2 && words.iter().all(is_word) && number.parse::<u8>().is_ok() && !number.starts_with('+'))
}

pub fn folder() -> PathBuf {
    std::env::home_dir().unwrap_or_default().join(".aws")
}

fn read(sections: &mut Sections, named_by: &str, file: &str) -> Result<(), Failure> {
    let path = match variable(named_by) {
        Some(path) => match path.strip_prefix("~/") {
            Some(rest) => folder().with_file_name(rest),
            None => path.into(),
        },
        None => folder().join(file),
    };
    let bytes = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        read => read.map_err(|error| Failure::cannot("read", &path, &error))?,
    };
    let unreadable = |why: String| Failure::new(format!("cannot read `{}`: {why}", path.display()));
    let text = contract::decode(&bytes).map_err(|_| unreadable("it is not UTF-8".into()))?;
    // `parent` is the last key without a value, with its indentation.
    let (mut heading, mut parent) = (None, None::<(String, usize)>);
    for (index, whole) in text.lines().enumerate() {
        let (line, indentation) = (whole.trim(), whole.len() - whole.trim_start().len());
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let name = Vec::from_iter(name.split_whitespace()).join(" ");
            let name = match file == "credentials" || name == "default" {
                true => format!("profile {name}"),
                false => name.replace(['"', '\''], ""),
            };
            sections.entry(name.clone()).or_default();
            (heading, parent) = (Some(name), None);
            continue;
        }
        // The line is not quoted, since it may be a key.
        let Some((heading, (key, value))) = heading.clone().zip(line.split_once(['=', ':'])) else {
            let why = format!("line {} is no `key = value` under a `[heading]`", index + 1);
            return Err(unreadable(why));
        };
        let (key, value) = (key.trim().to_lowercase(), value.trim());
        parent = parent.filter(|(_, outer)| indentation > *outer);
        if !value.is_empty() {
            let key = (parent.as_ref()).map_or(key.clone(), |(outer, _)| format!("{outer}.{key}"));
            let section = sections.entry(heading).or_default();
            section.insert(key, value.to_owned());
        } else if parent.is_none() {
            parent = Some((key, indentation));
        }
    }
    Ok(())
}

impl Profile {
    pub fn chosen(demanded: Option<&str>) -> Result<Self, Failure> {
        let mut sections = Sections::new();
        read(&mut sections, "AWS_CONFIG_FILE", "config")?;
        read(&mut sections, "AWS_SHARED_CREDENTIALS_FILE", "credentials")?;
        let default = Self {
            name: "default".into(),
            is_demanded: demanded.is_some(),
            sections: Arc::new(sections),
        };
        let of_environment = || variable("AWS_PROFILE").or(variable("AWS_DEFAULT_PROFILE"));
        match demanded.map(str::to_owned).or_else(of_environment) {
            Some(name) => default.other(&name),
            None => Ok(default),
        }
    }

    pub fn other(&self, name: &str) -> Result<Self, Failure> {
        if !self.sections.contains_key(&format!("profile {name}")) {
            return Err(Failure::new(format!("there is no AWS profile `{name}`"))
                .hint("profiles are in ~/.aws/config and ~/.aws/credentials"));
        }
        Ok(Self {
            name: name.to_owned(),
            ..self.clone()
        })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.in_section(&format!("profile {}", self.name), key)
    }

    pub fn in_section(&self, heading: &str, key: &str) -> Option<&str> {
        Some(self.sections.get(heading)?.get(key)?)
    }

    /// The variable `AWS_KEY`, or else the profile's key.
    pub fn setting(&self, key: &str) -> Option<String> {
        variable(&format!("AWS_{}", key.to_uppercase())).or(self.get(key).map(str::to_owned))
    }

    pub fn is_set(&self, key: &str) -> bool {
        (self.setting(key)).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn region(&self, given: Option<&str>) -> Result<String, Failure> {
        let region = (given.map(str::to_owned))
            .or(variable("AWS_REGION"))
            .or(variable("AWS_DEFAULT_REGION"))
            .or(self.get("region").map(str::to_owned));
        region.ok_or_else(|| {
            Failure::new("no AWS region is given")
                .hint("put it in the address, in AWS_REGION or in the profile")
        })
    }

    /// `host` is what the service's usual host begins with.
    pub fn endpoint(&self, service: &str, host: &str, region: &str) -> Result<Url, Failure> {
        if !is_region(region) {
            return Err(Failure::new("the AWS region is not a name like eu-west-1"));
        }
        let of_profile = || {
            let key = format!("{service}.endpoint_url");
            let services = self.get("services").map(|name| format!("services {name}"));
            let own = services.and_then(|heading| self.in_section(&heading, &key));
            own.or(self.get("endpoint_url")).map(str::to_owned)
        };
        let configured = variable(&format!("AWS_ENDPOINT_URL_{}", service.to_uppercase()))
            .or(variable("AWS_ENDPOINT_URL"))
            .or_else(of_profile)
            .filter(|_| !self.is_set("ignore_configured_endpoint_urls"));
        let text = configured.unwrap_or_else(|| {
            let partition = DOMAINS.iter().find(|(start, _)| region.starts_with(start));
            let domain = partition.map_or("amazonaws.com", |(_, domain)| domain);
            // In GovCloud, the usual endpoint of STS is the one for FIPS.
            let has_own = service != "sts" || !region.starts_with("us-gov-");
            match self.is_set("use_fips_endpoint") && has_own {
                true => format!("https://{host}-fips.{region}.{domain}"),
                false => format!("https://{host}.{region}.{domain}"),
            }
        });
        let url = Url::parse(&text).ok().filter(|url| {
            matches!(url.scheme(), "http" | "https")
                && !url.authority().contains('@')
                && url.query().is_none()
        });
        url.ok_or_else(|| {
            Failure::new(format!(
                "the endpoint for AWS's `{service}` is not a plain http or https URL"
            ))
            .hint("check AWS_ENDPOINT_URL, and the profile's `endpoint_url`")
        })
    }
}
