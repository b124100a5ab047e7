//! SASL's OAUTHBEARER, with a given token or with one from the client credentials grant.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures::FutureExt;
use reqwest::Method;
use rskafka::client::{OauthBearerCredentials, OauthCallback, SaslConfig};
use url::Url;

use super::address::Settings;
use crate::Error;
use crate::warehouse::Fault;
use crate::warehouse::http::{Http, is_local};
use crate::warehouse::oauth::{Token, grant};

/// A token must last until the broker has checked it.
const MARGIN: Duration = Duration::from_secs(30);

struct Client {
    token_url: String,
    id: String,
    secret: String,
    scope: Option<String>,
    /// Each connection to a broker signs in, and one token does for all.
    last: Mutex<Option<(Instant, Token)>>,
}

impl Client {
    fn token(&self) -> Result<String, String> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((at, token)) = &*last
            && at.elapsed() + MARGIN < token.lifetime
        {
            return Ok(token.value.clone());
        }
        let now = Instant::now();
        let token = self.fetch().map_err(|fault| match fault {
            Fault::Unreachable(why) => format!("`token_url` gave no token: {why}"),
            _ => "`token_url` gave no token".to_owned(),
        })?;
        Ok(last.insert((now, token)).1.value.clone())
    }

    fn fetch(&self) -> Result<Token, Fault> {
        let http = Http::new(&self.token_url, None)?;
        let request = http.request(Method::POST, &[], &[]);
        let request = request.basic_auth(&self.id, Some(&self.secret));
        let mut form = vec![("grant_type", "client_credentials")];
        form.extend(self.scope.as_deref().map(|scope| ("scope", scope)));
        grant(&http, request, &form, &self.secret)
    }
}

pub(super) fn sasl(settings: &Settings) -> Result<SaslConfig, Error> {
    let given = ["token", "token_url", "username", "password"].map(|name| settings.get(name));
    let callback: OauthCallback = match given {
        [Some(token), None, ..] => {
            let token = token.trim().to_owned();
            Arc::new(move || std::future::ready(Ok(token.clone())).boxed())
        }
        [None, Some(url), Some(id), Some(secret)] => {
            if !Url::parse(url).is_ok_and(|url| url.scheme() == "https" || is_local(&url)) {
                let hint = "give the https:// address of your identity provider's token endpoint";
                return Err(Error::unclear(
                    "`token_url` is no safe place for a secret",
                    hint,
                ));
            }
            let client = Arc::new(Client {
                token_url: url.clone(),
                id: id.clone(),
                secret: secret.clone(),
                scope: settings.get("scope").cloned(),
                last: Mutex::default(),
            });
            Arc::new(move || {
                let client = client.clone();
                async move { Ok(tokio::task::spawn_blocking(move || client.token()).await??) }
                    .boxed()
            })
        }
        _ => {
            return Err(Error::unclear(
                "OAuth needs either a token, or a client to get one for",
                "set `token`, or set `token_url` with the client's id as `username` and its secret as `password`",
            ));
        }
    };
    Ok(SaslConfig::Oauthbearer(OauthBearerCredentials {
        callback,
        authz_id: None,
        bearer_kvs: extensions(settings)?,
    }))
}

fn extensions(settings: &Settings) -> Result<Vec<(String, String)>, Error> {
    let pairs = settings
        .get("extensions")
        .into_iter()
        .flat_map(|all| all.split(','));
    let pair = |text: &str| {
        let (name, value) = text.trim().split_once('=')?;
        Some((name.to_owned(), value.to_owned()))
    };
    pairs.map(pair).collect::<Option<_>>().ok_or_else(|| {
        let hint = "write it like logicalCluster=lkc-1,identityPoolId=pool-2";
        Error::unclear("`extensions` is unclear", hint)
    })
}
