//! OAuth's client credentials grant, as for Apicurio behind Keycloak.

use std::sync::{Mutex, PoisonError};

use serde_json::Value;
use url::Url;
use url::form_urlencoded::{Serializer, byte_serialize};

use crate::failure::Failure;
use crate::remote::blocking::Http;
use crate::remote::login::variable;

pub struct OAuth {
    url: Url,
    id: String,
    secret: String,
    token: Mutex<Option<String>>,
}

fn setting(name: &str) -> Option<String> {
    variable(&format!("COUNTERSIGN_REGISTRY_{name}"))
}

impl OAuth {
    pub fn of_environment() -> Result<Option<Self>, Failure> {
        let Some(url) = setting("TOKEN_URL") else {
            return Ok(None);
        };
        match (
            Url::parse(&url),
            setting("CLIENT_ID"),
            setting("CLIENT_SECRET"),
        ) {
            (Ok(url), Some(id), Some(secret)) if matches!(url.scheme(), "http" | "https") => {
                let token = Mutex::default();
                Ok(Some(Self {
                    url,
                    id,
                    secret,
                    token,
                }))
            }
            _ => Err(Failure::new(
                "COUNTERSIGN_REGISTRY_TOKEN_URL must be a URL, and needs COUNTERSIGN_REGISTRY_CLIENT_ID and COUNTERSIGN_REGISTRY_CLIENT_SECRET",
            )),
        }
    }

    /// A new one if there is none yet, or if the one in use is the one that was `refused`.
    pub fn token(&self, refused: Option<&str>) -> Result<String, Failure> {
        let mut token = self.token.lock().unwrap_or_else(PoisonError::into_inner);
        match token.as_deref().filter(|own| Some(*own) != refused) {
            Some(token) => Ok(token.to_owned()),
            None => Ok(token.insert(self.ask()?).clone()),
        }
    }

    pub fn without_token(&self, text: &str) -> String {
        let token = self.token.lock().unwrap_or_else(PoisonError::into_inner);
        (token.as_deref()).map_or(text.to_owned(), |own| text.replace(own, "[secret]"))
    }

    fn ask(&self) -> Result<String, Failure> {
        let form = Serializer::new(String::new())
            .append_pair("grant_type", "client_credentials")
            .extend_pairs(setting("SCOPE").map(|scope| ("scope", scope)))
            .finish();
        let [id, secret] =
            [&self.id, &self.secret].map(|own| String::from_iter(byte_serialize(own.as_bytes())));
        let http = Http::to(self.url.as_str())?;
        let request = (http.client.post(self.url.clone()))
            .basic_auth(id, Some(secret))
            .header("content-type", "application/x-www-form-urlencoded");
        let answer = http.send(request.body(form))?;
        let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        if let Some(token) = body["access_token"].as_str().filter(|own| !own.is_empty()) {
            return Ok(token.to_owned());
        }
        // Only the error's code is repeated, since a description may quote the request.
        let code = body["error"].as_str().filter(|code| {
            code.len() < 40 && code.bytes().all(|c| c.is_ascii_lowercase() || c == b'_')
        });
        Err(Failure::new(format!(
            "{} gave no token: {}",
            self.url.origin().ascii_serialization(),
            code.map_or(answer.status.to_string(), |code| code
                .replace(&self.secret, "[secret]"))
        ))
        .hint("check COUNTERSIGN_REGISTRY_TOKEN_URL, and the client's id and secret"))
    }
}
