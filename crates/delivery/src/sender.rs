//! One attempt to send a message, whatever the way.

use std::time::Duration;

use jiff::Timestamp;
use url::Url;

use super::catalogs::{Client, DataCatalog, Maker};
use super::http::HttpClient;
use super::webhook::webhook;
use super::{AddressRule, Destination, Failure, MailServer, Message, chat};

pub struct Sender {
    mail: Option<MailServer>,
    http: HttpClient,
    timeout: Duration,
}

impl Sender {
    /// `addresses` and `proxy` apply to all but mail. `timeout` is for one whole attempt.
    pub fn new(
        mail: Option<MailServer>,
        addresses: AddressRule,
        proxy: Option<Url>,
        timeout: Duration,
    ) -> Self {
        Self {
            mail,
            http: HttpClient::new(addresses, proxy),
            timeout,
        }
    }

    pub async fn send(
        &self,
        to: &Destination<'_>,
        message: &Message,
        now: Timestamp,
    ) -> Result<(), Failure> {
        self.in_time(self.attempt(to, message, now)).await
    }

    /// Up to [`MAX_FOLDED`](chat::MAX_FOLDED) notices as one message.
    pub async fn send_to_slack(&self, url: &str, messages: &[Message]) -> Result<(), Failure> {
        self.in_time(self.http.post(url, chat::slack(messages)))
            .await
    }

    /// Its calls obey the same rule on addresses, and each has the time of one attempt.
    pub fn visit(&self, maker: Maker, url: &str, token: &str) -> DataCatalog<'_> {
        DataCatalog::new(maker, Client::new(&self.http, url, token, self.timeout))
    }

    async fn in_time(
        &self,
        attempt: impl Future<Output = Result<(), Failure>>,
    ) -> Result<(), Failure> {
        let answered = tokio::time::timeout(self.timeout, attempt).await;
        answered.unwrap_or_else(|_| {
            let seconds = self.timeout.as_secs_f32();
            Err(Failure::new(format!("No answer came within {seconds} s.")))
        })
    }

    async fn attempt(
        &self,
        to: &Destination<'_>,
        message: &Message,
        now: Timestamp,
    ) -> Result<(), Failure> {
        let (url, request) = match to {
            Destination::Mail { address, reason } => {
                let no_server = || Failure::new("No mail server is set up for Countersign.");
                let mail = self.mail.as_ref().ok_or_else(no_server)?;
                return mail.send(address, reason, message, now).await;
            }
            Destination::Slack { url } => (url, chat::slack(std::slice::from_ref(message))),
            Destination::Teams { url } => (url, chat::teams(message)),
            Destination::Webhook { url, secret } => (url, webhook(message, secret, now)?),
        };
        self.http.post(url, request).await
    }
}
