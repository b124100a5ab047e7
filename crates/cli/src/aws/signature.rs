//! Signature Version 4, for a POST without a query.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::RequestBuilder;
use ring::{digest, hmac};
use url::{Position, Url};

use super::credentials::Credentials;
use crate::remote::blocking::Http;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const KEPT_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

pub struct Request<'a> {
    pub service: &'a str,
    pub region: &'a str,
    pub url: &'a Url,
    /// Their names are in lower case.
    pub headers: &'a [(&'a str, &'a str)],
    pub body: String,
}

pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    String::from_iter(bytes.as_ref().iter().map(|byte| format!("{byte:02x}")))
}

fn sha256(text: &str) -> String {
    hex(digest::digest(&digest::SHA256, text.as_bytes()))
}

fn mac(key: Vec<u8>, text: &str) -> Vec<u8> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, &key);
    hmac::sign(&key, text.as_bytes()).as_ref().to_vec()
}

impl Request<'_> {
    pub fn signed(self, http: &Http, credentials: &Credentials) -> RequestBuilder {
        let time = (jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ")).to_string();
        let mut headers = BTreeMap::from_iter(self.headers.iter().copied());
        headers.insert("host", &self.url[Position::BeforeHost..Position::AfterPort]);
        headers.insert("x-amz-date", &time);
        if let Some(token) = &credentials.token {
            headers.insert("x-amz-security-token", token);
        }
        let names = Vec::from_iter(headers.keys().copied()).join(";");
        let lines = headers
            .iter()
            .map(|(name, text)| format!("{name}:{text}\n"));
        let canonical = format!(
            "POST\n{}\n\n{}\n{names}\n{}",
            utf8_percent_encode(self.url.path(), KEPT_IN_A_PATH),
            String::from_iter(lines),
            sha256(&self.body)
        );
        let parts = [&time[..8], self.region, self.service, "aws4_request"];
        let first = format!("AWS4{}", credentials.secret).into_bytes();
        let (key, scope) = (parts.into_iter().fold(first, mac), parts.join("/"));
        let statement = format!("{ALGORITHM}\n{time}\n{scope}\n{}", sha256(&canonical));
        let authorization = format!(
            "{ALGORITHM} Credential={}/{scope}, SignedHeaders={names}, Signature={}",
            credentials.key,
            hex(mac(key, &statement))
        );
        headers.insert("authorization", &authorization);
        let request = http.client.post(self.url.clone()).body(self.body);
        (headers.into_iter()).fold(request, |request, (name, text)| request.header(name, text))
    }
}
