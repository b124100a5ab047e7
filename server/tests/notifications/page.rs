//! The team's notifications page, used through its forms.

use catalog::Actor;
use catalog::accounts::NewPerson;
use catalog::notifications::ChannelKind::{Slack, Webhook};
use reqwest::header::{COOKIE, LOCATION, SET_COOKIE};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use testing::{TestDatabase, http_client};
use url::form_urlencoded::Serializer;

use crate::office::{Office, until};
use crate::receiver::{PATH, Receiver};
use crate::webhooks::is_signed;

testing::on_both_databases!(
    a_member_adds_tests_and_removes_a_webhook,
    a_refused_form_comes_back_filled_in,
    a_failed_delivery_shows_to_the_team_and_on_the_proposal,
    two_webhooks_on_one_host_differ_and_a_dead_one_is_marked,
    the_calendar_is_turned_on_and_off,
    the_link_in_a_notice_leads_to_sign_in_and_answers_nothing,
);

const PAGE: &str = "/teams/finance/notifications";

struct Member {
    origin: String,
    cookie: String,
}

impl Member {
    async fn of(office: &Office, origin: &str, team: &str) -> Self {
        let new = NewPerson {
            email: format!("{team}@example.com"),
            name: format!("Member of {team}"),
            admin: false,
            teams: vec![team.to_owned()],
        };
        let invitation = office
            .catalog
            .accounts()
            .invite(&Actor::operator(), &new)
            .await
            .unwrap();
        let password = "a long enough password";
        office
            .catalog
            .accounts()
            .accept_invitation(&invitation.secret, password)
            .await
            .unwrap();
        let mut member = Self {
            origin: origin.to_owned(),
            cookie: String::new(),
        };
        let form = [("email", new.email.as_str()), ("password", password)];
        let response = member.submit("/sign-in", &form).await;
        let cookie = response.headers()[SET_COOKIE].to_str().unwrap();
        member.cookie = cookie.split(';').next().unwrap().to_owned();
        member
    }

    async fn send(&self, request: RequestBuilder) -> Response {
        request.header(COOKIE, &self.cookie).send().await.unwrap()
    }

    async fn submit(&self, path: &str, form: &[(&str, &str)]) -> Response {
        let body = Serializer::new(String::new()).extend_pairs(form).finish();
        self.send(
            http_client()
                .post(format!("{}{path}", self.origin))
                .body(body),
        )
        .await
    }

    async fn get(&self, path: &str) -> (u16, String) {
        let response = self
            .send(http_client().get(format!("{}{path}", self.origin)))
            .await;
        (response.status().as_u16(), response.text().await.unwrap())
    }

    /// Sends one of the page's forms. Returns its status, and the page on which that ends.
    async fn post(&self, action: &str, form: &[(&str, &str)]) -> (u16, String) {
        let response = self.submit(&format!("{PAGE}{action}"), form).await;
        let status = response.status().as_u16();
        match response.headers().get(LOCATION) {
            Some(next) => (status, self.get(next.to_str().unwrap()).await.1),
            None => (status, response.text().await.unwrap()),
        }
    }
}

#[track_caller]
fn assert_shows((status, html): &(u16, String), expected: u16, words: &str) {
    assert!(
        *status == expected && html.contains(words),
        "{status}, wanted `{words}`: {html}"
    );
}

fn shown_secret((_, html): &(u16, String)) -> Option<&str> {
    let (_, rest) = html.split_once("<pre ")?;
    rest.split(['>', '<']).nth(1)
}

async fn a_member_adds_tests_and_removes_a_webhook(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    let member = Member::of(&office, &office.serve().await, "finance").await;
    assert_shows(&member.get(PAGE).await, 200, "only in its inbox");
    let url = receiver.url();
    let form = [("kind", "webhook"), ("address", &url), ("scope", "action")];
    let added = member.post("/channels", &form).await;
    let secret = shown_secret(&added).unwrap();

    let page = member.post("/channels/1/test", &[]).await;
    assert_shows(&page, 303, "The test was delivered.");
    assert_shows(&page, 303, &receiver.host());
    assert!(!page.1.contains(secret) && !page.1.contains(PATH));
    assert!(is_signed(&receiver.only_call(), secret));
    receiver.answer(403);
    assert_shows(
        &member.post("/channels/1/test", &[]).await,
        200,
        "403 Forbidden",
    );
    assert_shows(
        &member.post("/channels", &form).await,
        409,
        "new signing secret",
    );

    let page = member.post("/channels/1/remove", &[]).await;
    assert_shows(&page, 303, "The channel is removed.");
    assert!(!page.1.contains(&receiver.host()));
}

async fn a_refused_form_comes_back_filled_in(database: TestDatabase) {
    let office = Office::open(database).await;
    let origin = office.serve().await;
    let member = Member::of(&office, &origin, "finance").await;
    let form = [
        ("kind", "teams"),
        ("address", "our-channel"),
        ("scope", "action"),
    ];
    let page = member.post("/channels", &form).await;
    for words in [
        "whole URL",
        r#"value="our-channel""#,
        r#"value="teams" selected"#,
        r#"value="action" selected"#,
    ] {
        assert_shows(&page, 422, words);
    }
    assert_shows(
        &member.post("/channels", &[("kind", "pager")]).await,
        422,
        "Choose one",
    );

    let outsider = Member::of(&office, &origin, "fraud").await;
    assert_shows(&outsider.get(PAGE).await, 403, "Only finance or an admin");
    for action in [
        "/channels",
        "/channels/1/test",
        "/channels/1/remove",
        "/calendar",
        "/calendar/remove",
    ] {
        assert_shows(
            &outsider.post(action, &form).await,
            403,
            "Only finance or an admin",
        );
    }
}

async fn a_failed_delivery_shows_to_the_team_and_on_the_proposal(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    receiver.answer(502);
    office.add("finance", Slack, &receiver.url()).await;
    office.propose().await;
    let origin = office.serve().await;
    until("it has failed", async || {
        !office.unreached().await.is_empty()
    })
    .await;

    let page = Member::of(&office, &origin, "finance")
        .await
        .get(PAGE)
        .await;
    for words in [
        "Orders 2.0.0 needs your answer",
        "Retrying",
        "502 Bad Gateway",
        "in 5 seconds",
    ] {
        assert_shows(&page, 200, words);
    }
    let producer = Member::of(&office, &origin, "payments").await;
    assert_shows(&producer.get("/proposals/1").await, 200, "502 Bad Gateway");
}

async fn the_calendar_is_turned_on_and_off(database: TestDatabase) {
    let office = Office::open(database).await;
    let member = Member::of(&office, &office.serve().await, "finance").await;
    let page = member.post("/calendar", &[]).await;
    let url = shown_secret(&page).unwrap();
    let status = async || http_client().get(url).send().await.unwrap().status();
    assert_eq!(status().await, 200);
    assert_eq!(
        shown_secret(&member.post("/calendar/remove", &[]).await),
        None
    );
    assert_eq!(status().await, 404);
}

async fn the_link_in_a_notice_leads_to_sign_in_and_answers_nothing(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    office.add("finance", Webhook, &receiver.url()).await;
    office.propose().await;
    let origin = office.serve().await;
    until("the notice arrives", async || !receiver.calls().is_empty()).await;
    let link = receiver.only_call().json()["data"]["url"].take();
    let link = link.as_str().unwrap();

    let response = http_client().get(link).send().await.unwrap();
    assert_eq!(
        response.headers()[LOCATION],
        "/sign-in?next=%2Fproposals%2F1"
    );
    let member = Member::of(&office, &origin, "finance").await;
    assert_shows(
        &member.get(link.strip_prefix(&origin).unwrap()).await,
        200,
        "Orders",
    );
    let (_, proposal) = office
        .call(&origin, "finance", "GET /proposals/1", Value::Null)
        .await;
    let finance = &proposal["consumers"][0];
    assert_eq!(
        (&finance["team"], finance.get("answer")),
        (&"finance".into(), Some(&Value::Null))
    );
}

async fn two_webhooks_on_one_host_differ_and_a_dead_one_is_marked(database: TestDatabase) {
    let (office, receiver) = (Office::open(database).await, Receiver::start().await);
    let member = Member::of(&office, &office.serve().await, "finance").await;
    receiver.answer(404);
    office
        .add(
            "finance",
            Webhook,
            &format!("{}/billing-x7Qa", receiver.url()),
        )
        .await;
    office.propose().await;
    until("it has failed", async || {
        !office.unreached().await.is_empty()
    })
    .await;
    office
        .add(
            "finance",
            Webhook,
            &format!("{}/reports-9fKe", receiver.url()),
        )
        .await;

    let page = member.get(PAGE).await;
    for words in ["/…x7Qa", "/…9fKe", "Channel 1", "Channel 2"] {
        assert_shows(&page, 200, words);
    }
    assert_eq!(page.1.matches("Failing").count(), 1);
    assert!(!page.1.contains("s3cr3t") && !page.1.contains("billing-"));
    receiver.answer(200);
    member.post("/channels/1/test", &[]).await;
    assert!(!member.get(PAGE).await.1.contains("Failing"));
}
