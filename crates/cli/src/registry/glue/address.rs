//! `glue://REGION/REGISTRY[/SCHEMA[/versions/N]][?profile=NAME]`, or the ARN of a registry or a schema.

use std::fmt;

use crate::aws::is_region;
use crate::failure::Failure;
use crate::registry::address::decoded;

pub struct GlueUrl {
    /// Without one, it is the environment's or the profile's.
    pub region: Option<String>,
    pub registry: String,
    pub schema: Option<String>,
    pub version: Option<u32>,
    pub profile: Option<String>,
    /// What an ARN has before its resource. It names the account.
    pub arn: Option<String>,
}

fn is_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_$#.".contains(c);
    (1..=255).contains(&name.len()) && name.chars().all(is_allowed)
}

impl GlueUrl {
    pub fn is_meant(text: &str) -> bool {
        text.starts_with("glue://")
            || (text.starts_with("arn:aws") && text.split(':').nth(2) == Some("glue"))
    }

    /// `None` if it is not meant to be one. A wrong one is not quoted, since it may hold a key.
    pub fn parse(text: &str) -> Result<Option<Self>, Failure> {
        if !Self::is_meant(text) {
            return Ok(None);
        }
        Self::read(text).map(Some).ok_or_else(|| {
            Failure::new("this is not the address of a registry or a schema in AWS Glue").hint(
                "write glue://REGION/REGISTRY, with /SCHEMA, /SCHEMA/versions/N or ?profile=NAME as needed; keys go in the AWS_* variables",
            )
        })
    }

    fn read(text: &str) -> Option<Self> {
        let (text, profile) = match text.split_once('?') {
            Some((_, query)) if query.contains('&') => return None,
            Some((text, query)) => (text, Some(decoded(query.strip_prefix("profile=")?))),
            None => (text, None),
        };
        let (region, path, arn) = match text.strip_prefix("glue://") {
            Some(rest) => rest
                .split_once('/')
                .map(|(region, path)| (region, path, None))?,
            None => {
                let (arn, resource) = text.rsplit_once(':')?;
                let [_, _, _, region, _] = arn.split(':').collect::<Vec<_>>()[..] else {
                    return None;
                };
                let path = match resource.split_once('/')? {
                    ("registry", path) if !path.contains('/') => path,
                    ("schema", path) if path.contains('/') => path,
                    _ => return None,
                };
                (region, path, Some(arn.to_owned()))
            }
        };
        let parts = Vec::from_iter(path.trim_end_matches('/').split('/'));
        let (registry, schema, version) = match parts[..] {
            [registry] => (registry, None, None),
            [registry, schema] | [registry, schema, "versions", "latest"] => {
                (registry, Some(schema), None)
            }
            [registry, schema, "versions", number] => {
                (registry, Some(schema), Some(number.parse().ok()?))
            }
            _ => return None,
        };
        let url = Self {
            region: Some(region.to_owned()).filter(|region| !region.is_empty()),
            registry: decoded(registry),
            schema: schema.map(decoded),
            version,
            profile,
            arn,
        };
        let are_names = is_name(&url.registry) && url.schema.as_deref().is_none_or(is_name);
        (are_names && url.region.as_deref().is_none_or(is_region)).then_some(url)
    }
}

impl fmt::Display for GlueUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.arn, &self.schema) {
            (Some(arn), Some(_)) => write!(f, "{arn}:schema")?,
            (Some(arn), None) => write!(f, "{arn}:registry")?,
            (None, _) => write!(f, "glue://{}", self.region.as_deref().unwrap_or(""))?,
        }
        write!(f, "/{}", self.registry)?;
        if let Some(schema) = &self.schema {
            write!(f, "/{schema}")?;
        }
        if let Some(number) = self.version {
            write!(f, "/versions/{number}")?;
        }
        match &self.profile {
            Some(profile) => write!(f, "?profile={profile}"),
            None => Ok(()),
        }
    }
}
