//! A company whose finance and fraud teams read `orders`, with a courier that the test drives.

use std::ops::Deref;
use std::time::Duration;

use api::{Answer, NewAnswer};
use catalog::notifications::{
    AddedChannel, ChannelKind, ChannelScope, Courier, CourierOptions, Delivery, NewChannel,
    Unreached,
};
use catalog::publishing::Publish;
use catalog::{Actor, Paging};
use delivery::{AddressRule, MailServer};
use reqwest::Method;
use serde_json::Value;
use testing::{Company, Orders, TestDatabase, http_client};
use tokio::net::TcpListener;

use crate::sink::{FROM, Sink};

pub const PUBLIC_URL: &str = "https://contracts.example.com";

pub struct Office {
    company: Company,
    pub courier: Courier,
}

impl Deref for Office {
    type Target = Company;

    fn deref(&self) -> &Company {
        &self.company
    }
}

/// Lets the courier call the test's receivers, and gives a busy machine time.
pub fn loopback() -> CourierOptions {
    CourierOptions {
        addresses: AddressRule::allowing(&["127.0.0.1"]).unwrap(),
        time_limit: Duration::from_secs(300),
        ..CourierOptions::default()
    }
}

impl Office {
    pub async fn open(database: TestDatabase) -> Self {
        Self::with(Company::new(database).await, loopback()).await
    }

    pub async fn with_mail(database: TestDatabase, sink: &Sink) -> Self {
        let mail = Some(MailServer::new(&sink.plain_url(), FROM).unwrap());
        let options = CourierOptions { mail, ..loopback() };
        Self::with(Company::new(database).await, options).await
    }

    pub async fn with(company: Company, options: CourierOptions) -> Self {
        company
            .publish(Orders::new("1.0.0", &["id", "total", "note"]))
            .await;
        company.subscribe("finance", &["total"]).await;
        company.subscribe("fraud", &["total"]).await;
        let courier = Courier::new(options);
        courier
            .register(company.catalog.notifications())
            .await
            .unwrap();
        Self { company, courier }
    }

    pub async fn add(&self, team: &str, kind: ChannelKind, address: &str) -> AddedChannel {
        self.add_for(team, kind, address, ChannelScope::Everything)
            .await
    }

    pub async fn add_for(
        &self,
        team: &str,
        kind: ChannelKind,
        address: &str,
        scope: ChannelScope,
    ) -> AddedChannel {
        let new = NewChannel {
            kind,
            address: address.to_owned(),
            scope: Some(scope),
        };
        let admin = Actor::operator();
        let adding = self
            .catalog
            .notifications()
            .add_channel(&admin, team, &new, &self.courier);
        adding.await.unwrap()
    }

    /// Opens proposal 1, which drops `total` and so asks finance and fraud.
    pub async fn propose(&self) {
        self.propose_because("").await;
    }

    pub async fn propose_because(&self, reason: &str) {
        let mut request = Publish::new(Orders::new("2.0.0", &["id", "note"]).to_string());
        request.details.reason = Some(reason.to_owned());
        let payments = self.team("payments");
        self.catalog
            .publishing()
            .propose(payments, &request)
            .await
            .unwrap();
    }

    /// Publishes a safe change, which is news for finance and fraud.
    pub async fn publish_news(&self, minor: usize) {
        let added: Vec<String> = (1..=minor)
            .map(|number| format!("extra_{number}"))
            .collect();
        let mut fields = vec!["id", "total", "note"];
        fields.extend(added.iter().map(String::as_str));
        self.publish(Orders::new(&format!("1.{minor}.0"), &fields))
            .await;
    }

    pub async fn answer(&self, team: &str, answer: Answer) {
        let new = NewAnswer {
            answer,
            comment: Some("We have looked at it.".to_owned()),
            needs_until: None,
            fingerprint: None,
            team: None,
        };
        self.catalog
            .proposals()
            .answer(self.team(team), 1, &new)
            .await
            .unwrap();
    }

    pub async fn deliver(&self) {
        self.courier
            .deliver_due(self.catalog.notifications(), PUBLIC_URL)
            .await
            .unwrap();
    }

    pub async fn deliver_after(&self, period: Duration) {
        self.wait(period).await;
        self.deliver().await;
    }

    /// Newest first.
    pub async fn deliveries(&self, team: &str) -> Vec<Delivery> {
        let (admin, paging) = (Actor::operator(), Paging::first(1000));
        self.catalog
            .notifications()
            .deliveries(&admin, team, &paging)
            .await
            .unwrap()
            .items
    }

    pub async fn unreached(&self) -> Vec<Unreached> {
        let payments = self.team("payments");
        self.catalog
            .notifications()
            .unreached_teams(payments, 1)
            .await
            .unwrap()
    }

    /// Serves until the test ends, and returns the origin. The server delivers by itself.
    pub async fn serve(&self) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let settings = server::Settings {
            public_url: origin.clone(),
            courier: self.courier.clone(),
            ..server::Settings::default()
        };
        let catalog = self.catalog.clone();
        tokio::spawn(server::serve(
            listener,
            catalog,
            settings,
            std::future::pending(),
        ));
        origin
    }

    /// Calls the API at `origin` for a team. `request` is like `GET /inbox`.
    pub async fn call(&self, origin: &str, team: &str, request: &str, body: Value) -> (u16, Value) {
        let (method, path) = request.split_once(' ').unwrap();
        let method = Method::from_bytes(method.as_bytes()).unwrap();
        let mut request = http_client().request(method, format!("{origin}/api/v1{path}"));
        if !body.is_null() {
            request = request.json(&body);
        }
        let response = request.bearer_auth(self.token(team)).send().await.unwrap();
        (
            response.status().as_u16(),
            response.json().await.unwrap_or_default(),
        )
    }
}

/// Waits for something that another task or process does. The limit only ends a test that hangs.
pub async fn until(what: &str, mut is_done: impl AsyncFnMut() -> bool) {
    for _ in 0..2400 {
        if is_done().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("never saw that {what}");
}
