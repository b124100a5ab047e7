//! Which server to call, and with which token.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::failure::Failure;

pub const URL_VARIABLE: &str = "COUNTERSIGN_URL";
pub const TOKEN_VARIABLE: &str = "COUNTERSIGN_TOKEN";

/// It has no `Debug`, so that the token cannot be printed by accident.
#[derive(Clone, Serialize, Deserialize)]
pub struct Login {
    /// Without a closing slash.
    pub url: String,
    pub token: String,
}

/// CI systems set a missing secret to the empty text.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}

/// A wrong address is not quoted, since it may be a token in the wrong place.
pub fn server_url(text: &str) -> Result<String, Failure> {
    let url = url::Url::parse(text.trim()).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    });
    let url = url.ok_or_else(|| {
        Failure::new("the server's address is not a plain http or https URL")
            .hint("write it like https://contracts.example.com, with no password and no query")
    })?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

impl Login {
    /// The variables come first. A saved token goes only to the server that it was saved for.
    pub fn current() -> Result<Self, Failure> {
        let url = variable(URL_VARIABLE)
            .map(|url| server_url(&url))
            .transpose()?;
        let token = variable(TOKEN_VARIABLE);
        let saved = match (&url, &token) {
            (Some(_), Some(_)) => None,
            _ => Self::saved()?,
        };
        let url = url
            .or(saved.as_ref().map(|saved| saved.url.clone()))
            .ok_or_else(|| {
                Failure::new("no server is set").hint(format!(
                    "set {URL_VARIABLE} and {TOKEN_VARIABLE}, or run `countersign login URL`"
                ))
            })?;
        let saved_token = saved
            .filter(|saved| saved.url == url)
            .map(|saved| saved.token);
        let token = token.or(saved_token).ok_or_else(|| {
            Failure::new(format!("there is no token for {url}")).hint(format!(
                "set {TOKEN_VARIABLE}, or run `countersign login {url}`"
            ))
        })?;
        Ok(Self { url, token })
    }

    fn saved() -> Result<Option<Self>, Failure> {
        let Ok(path) = file() else {
            return Ok(None);
        };
        match fs::read(&path) {
            // The parser's message could quote the token.
            Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|_| {
                Failure::new(format!("`{}` is damaged", path.display()))
                    .hint("run `countersign login URL` again")
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Failure::cannot("read", &path, &error)),
        }
    }

    /// Returns the file, which only its owner can ever read.
    pub fn save(&self) -> Result<PathBuf, Failure> {
        let path = file()?;
        let staged = path.with_added_extension(format!("{}.tmp", std::process::id()));
        let write = || -> io::Result<()> {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut options = OpenOptions::new();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            let mut file = options.write(true).create_new(true).open(&staged)?;
            file.write_all(&serde_json::to_vec_pretty(self)?)?;
            fs::rename(&staged, &path)
        };
        write().map_err(|error| {
            fs::remove_file(&staged).ok();
            Failure::cannot("write", &path, &error)
        })?;
        Ok(path)
    }

    /// Returns whether there was a login.
    pub fn forget() -> Result<bool, Failure> {
        let path = file()?;
        match fs::remove_file(&path) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(Failure::cannot("remove", &path, &error)),
        }
    }
}

fn file() -> Result<PathBuf, Failure> {
    let folder = variable("XDG_CONFIG_HOME")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".config")))
        .ok_or_else(|| Failure::new("there is no home folder to keep the login in"))?;
    Ok(folder.join("countersign").join("login.json"))
}
