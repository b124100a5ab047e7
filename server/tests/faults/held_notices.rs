//! After a restore, nothing goes out until an admin decides.

use std::fs::File;
use std::time::Duration;

use api::ProposalState;
use catalog::notifications::{
    ChannelKind, Courier, CourierOptions, Delivery, DeliveryState, NewChannel, Resume,
};
use catalog::publishing::Publish;
use catalog::{Actor, Catalog, Clock, Paging};
use delivery::AddressRule;
use jiff::Timestamp;
use reqwest::header::{COOKIE, SET_COOKIE};
use serde_json::{Value, json};
use testing::{Company, DAY, Engine, Orders, PASSWORD, ServerProcess, TestDatabase};
use tokio::net::TcpListener;
use tokio::time::timeout;

use crate::backup::{another, back_up};
use crate::receiver::Receiver;
use crate::support::{ADMIN, Api, Reply, serve, succeeds, tool, until};

testing::on_both_databases!(
    a_restored_server_calls_nobody_until_an_admin_sends_what_is_held,
    what_is_discarded_is_never_sent_and_later_notices_are,
    a_long_hold_uses_no_attempt_and_a_second_restore_holds_again,
    a_silent_team_has_half_the_notice_after_the_notices_are_sent,
    a_silent_team_has_half_the_notice_after_the_notices_are_discarded,
    nothing_ships_by_itself_on_the_answers_in_a_backup,
);

/// The server looks for deliveries twice a second.
const SEVERAL_ROUNDS: Duration = Duration::from_secs(2);

/// Proposal 1 asks finance and fraud. Finance has a webhook, which has not been called yet.
async fn proposing(database: TestDatabase, receiver: &Receiver) -> Company {
    let company = Company::with_clock(database, Clock::stopped(Timestamp::now())).await;
    let orders = |version, fields| Orders::new(version, fields).with("onSilence", "proceed");
    company.publish(orders("1.0.0", &["id", "total"])).await;
    company.subscribe("finance", &["total"]).await;
    company.subscribe("fraud", &["total"]).await;
    let webhook = NewChannel {
        kind: ChannelKind::Webhook,
        address: receiver.url(),
        scope: None,
    };
    let notifications = company.catalog.notifications();
    notifications
        .add_channel(company.team("finance"), "finance", &webhook, &courier())
        .await
        .unwrap();
    company.publish(orders("2.0.0", &["id"])).await;
    company
}

fn courier() -> Courier {
    Courier::new(CourierOptions {
        addresses: AddressRule::allowing(&["127.0.0.1"]).unwrap(),
        ..CourierOptions::default()
    })
}

async fn deliver(catalog: &Catalog) {
    let url = "https://contracts.example.com";
    let notifications = catalog.notifications();
    courier().deliver_due(notifications, url).await.unwrap();
}

/// Those of finance, newest first.
async fn deliveries(catalog: &Catalog) -> Vec<Delivery> {
    let (admin, paging) = (Actor::operator(), Paging::default());
    let page = catalog
        .notifications()
        .deliveries(&admin, "finance", &paging);
    page.await.unwrap().items
}

async fn resume(catalog: &Catalog, how: Resume) -> usize {
    let admin = Actor::operator();
    catalog.notifications().resume(&admin, how).await.unwrap()
}

fn restored(original: &TestDatabase) -> TestDatabase {
    let copy = another(original);
    let said = succeeds(&mut tool("restore", &back_up(original), &copy));
    assert!(said.contains("Notices are held"), "{said}");
    copy
}

/// The same people and clock, on a restored copy.
async fn after_a_restore(mut company: Company) -> Company {
    let copy = restored(&company.database);
    company.catalog.close().await;
    company.catalog = copy.open(0, &company.clock).await;
    company.database = copy;
    company
}

fn event_ids(receiver: &Receiver) -> Vec<String> {
    let calls = receiver.calls();
    Vec::from_iter(
        calls
            .iter()
            .map(|call| call.header("webhook-id").to_owned()),
    )
}

async fn page_for(api: &Api, email: &str, path: &str) -> String {
    let sign_in = api.http.post(format!("{}/sign-in", api.url));
    let form = format!("email={email}&password={PASSWORD}");
    let signed_in = Reply::to(sign_in.body(form)).await.unwrap();
    let cookie = signed_in.headers[SET_COOKIE].to_str().unwrap();
    let request = api.http.get(format!("{}{path}", api.url));
    let request = request.header(COOKIE, cookie.split(';').next().unwrap());
    let page = Reply::to(request).await.unwrap();
    assert_eq!(page.status, 200, "{path}");
    page.text
}

async fn last_event(api: &Api) -> Value {
    let events = api.get(ADMIN, "/events?kind=notices.").await;
    let [event] = events["items"].as_array().unwrap().as_slice() else {
        panic!("{events}");
    };
    json!([event["kind"], event["actor"], event["summary"]])
}

async fn a_restored_server_calls_nobody_until_an_admin_sends_what_is_held(database: TestDatabase) {
    let receiver = Receiver::start().await;
    let company = proposing(database, &receiver).await;
    let (admin, member) = (
        company.person("admin").await,
        company.person("finance").await,
    );
    company.person("fraud").await;
    let question = deliveries(&company.catalog).await.remove(0).event;
    let copy = restored(&company.database);

    let mail_server = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let flags = format!(
        "--webhook-allow-subnets 127.0.0.1/32 --mail-from contracts@example.com \
         --smtp-url smtp://{}?tls=off",
        mail_server.local_addr().unwrap()
    );
    let start = |replica: usize| {
        let log = copy.folder().join(format!("log-{replica}"));
        let mut command = serve(&copy, replica);
        command.args(flags.split(' '));
        let server = ServerProcess::start(command.stderr(File::create(&log).unwrap()));
        let log = std::fs::read_to_string(log).unwrap();
        let page = format!("{}/held-notices", server.url);
        assert!(log.contains("WARN") && log.contains(&page), "{log}");
        server
    };
    let replicas = if copy.engine() == Engine::Postgres {
        2
    } else {
        1
    };
    let servers = Vec::from_iter((0..replicas).map(start));
    let (api, other) = (Api::of(&servers[0]), Api::of(&servers[replicas - 1]));

    let held = api.get(ADMIN, "/held-notices").await;
    assert_eq!(held["deliveries"], 1);
    assert!(held["since"].is_string());
    let unreached = api.get(ADMIN, "/proposals/1/unreached").await;
    let unreached = &unreached["items"][0];
    assert_eq!(
        json!([unreached["team"], unreached["held"], unreached["gave_up"]]),
        json!(["finance", true, false])
    );
    let proposal = page_for(&api, &member, "/proposals/1").await;
    assert!(proposal.contains("Not sent by webhook yet") && !proposal.contains("Not reached"));
    assert!(!proposal.contains("enough time in silence"));

    // Finance is told by webhook, and the member of fraud and the admin by mail.
    let reason = json!({"reason": "The source is gone"});
    let release = api.call(ADMIN, "POST /proposals/1/emergency-release", reason);
    release.await.json(200);

    assert!(timeout(SEVERAL_ROUNDS, mail_server.accept()).await.is_err());
    assert_eq!(receiver.calls().len(), 0);
    assert_eq!(other.metric("countersign_notices_held").await, 1.0);
    assert_eq!(other.page("/readyz").await.status, 200);
    let home = page_for(&other, &admin, "/home").await;
    assert!(home.contains("Notices are held.") && home.contains("href=\"/held-notices\""));
    let team = page_for(&api, &member, "/teams/finance/notifications").await;
    assert!(team.contains("until an admin decides") && !team.contains("/held-notices"));
    assert!(team.contains(">Held<") && !team.contains("On its way"));

    let listed = api.get(ADMIN, "/teams/finance/deliveries").await;
    let mut expected = Vec::new();
    for delivery in listed["items"].as_array().unwrap() {
        assert_eq!(
            json!([
                delivery["state"],
                delivery["attempts"],
                delivery["next_attempt_at"]
            ]),
            json!(["held", [], null])
        );
        expected.push(delivery["event"].as_str().unwrap().to_owned());
    }
    assert!(expected.len() > 1 && expected.contains(&question));
    let held = api.get(ADMIN, "/held-notices").await["deliveries"].take();
    assert!(
        held.as_u64().unwrap() >= expected.len() as u64 + 2,
        "{held}"
    );

    let by_a_team = api.call(company.token("finance"), "POST /held-notices/send", "");
    by_a_team.await.says(403, "Only an admin");
    let sent = other.call(ADMIN, "POST /held-notices/send", "").await;
    assert_eq!(sent.json(200)["deliveries"], held);
    let late = api.call(ADMIN, "POST /held-notices/discard", "").await;
    late.says(409, "not held");
    until("the webhook is called", async || {
        receiver.calls().len() >= expected.len()
    })
    .await;
    let mut called = event_ids(&receiver);
    called.sort();
    expected.sort();
    assert_eq!(called, expected);
    let mail = timeout(Duration::from_secs(90), mail_server.accept()).await;
    assert!(mail.is_ok(), "no mail was sent");

    let summary = format!("released {held} held messages and resumed notices after a restore");
    assert_eq!(
        last_event(&api).await,
        json!(["notices.released", "the admin token", summary])
    );
    assert_eq!(api.metric("countersign_notices_held").await, 0.0);
    assert!(!page_for(&api, &admin, "/home").await.contains("are held"));
}

async fn what_is_discarded_is_never_sent_and_later_notices_are(database: TestDatabase) {
    let receiver = Receiver::start().await;
    let company = proposing(database, &receiver).await;
    let copy = restored(&company.database);
    let flags = ["--webhook-allow-subnets", "127.0.0.1/32"];
    let server = ServerProcess::start(serve(&copy, 0).args(flags));
    let api = Api::of(&server);

    // A test is a person's own act, so it is not held.
    let test = api.call(ADMIN, "POST /teams/finance/channels/1/test", "");
    assert_eq!(test.await.json(200)["delivered"], true);
    let discarded = api.call(ADMIN, "POST /held-notices/discard", "").await;
    assert_eq!(discarded.json(200), json!({"deliveries": 1}));
    assert_eq!(last_event(&api).await[0], "notices.discarded");
    assert_eq!(
        api.get(ADMIN, "/held-notices").await,
        json!({"since": null, "deliveries": 0})
    );
    let listed = api.get(ADMIN, "/teams/finance/deliveries").await;
    assert_eq!(listed["items"][1]["state"], "discarded");

    let withdrawal = api.call(
        company.token("payments"),
        "POST /proposals/1/withdraw",
        "{}",
    );
    withdrawal.await.json(200);
    until("the later notice arrives", async || {
        receiver.calls().len() > 2
    })
    .await;
    let later = ["channel.test", "notice.reminder", "notice.withdrawn"];
    assert_eq!(receiver.types(), later);
}

async fn a_long_hold_uses_no_attempt_and_a_second_restore_holds_again(database: TestDatabase) {
    let receiver = Receiver::start().await;
    let company = proposing(database, &receiver).await;
    receiver.answer(500);
    deliver(&company.catalog).await;
    receiver.answer(200);
    let question = event_ids(&receiver).remove(0);

    let company = after_a_restore(after_a_restore(company).await).await;
    company.wait(100 * DAY).await;
    deliver(&company.catalog).await;
    let held = deliveries(&company.catalog).await;
    let oldest = held.last().unwrap();
    assert_eq!((&oldest.event, oldest.attempts.len()), (&question, 1));
    assert!(held.iter().all(|one| one.state == DeliveryState::Held));
    assert_eq!(resume(&company.catalog, Resume::Send).await, held.len());

    let company = after_a_restore(company).await;
    deliver(&company.catalog).await;
    assert_eq!(receiver.calls().len(), 1);
    resume(&company.catalog, Resume::Send).await;
    deliver(&company.catalog).await;
    let called = event_ids(&receiver);
    assert_eq!((called.len(), &called[1]), (1 + held.len(), &question));
}

async fn awaited(company: &Company) -> Vec<String> {
    let proposals = company.catalog.proposals();
    let view = proposals.get(company.team("payments"), 1).await.unwrap();
    Vec::from_iter(view.blockers.into_iter().filter_map(|blocker| blocker.team))
}

/// The notice of 14 days ends during the hold. Fraud has only its inbox.
async fn silence_counts_anew(database: TestDatabase, how: Resume) {
    let receiver = Receiver::start().await;
    let company = after_a_restore(proposing(database, &receiver).await).await;
    company.wait(15 * DAY).await;
    assert_eq!(awaited(&company).await, ["finance", "fraud"]);
    resume(&company.catalog, how).await;
    deliver(&company.catalog).await;
    assert_eq!(receiver.types().last().unwrap(), "notice.reminder");
    let second = Duration::from_secs(1);
    company.wait(7 * DAY - second).await;
    assert_eq!(awaited(&company).await, ["finance", "fraud"]);
    company.wait(second).await;
    let releases = company.catalog.releases();
    releases.release(company.team("payments"), 1).await.unwrap();
}

async fn a_silent_team_has_half_the_notice_after_the_notices_are_sent(database: TestDatabase) {
    silence_counts_anew(database, Resume::Send).await;
}

async fn a_silent_team_has_half_the_notice_after_the_notices_are_discarded(database: TestDatabase) {
    silence_counts_anew(database, Resume::Discard).await;
}

async fn nothing_ships_by_itself_on_the_answers_in_a_backup(database: TestDatabase) {
    let company = Company::with_clock(database, Clock::stopped(Timestamp::now())).await;
    company.publish(Orders::new("1.0.0", &["id"])).await;
    for (version, field, days) in [("1.1.0", "tax", 1), ("1.2.0", "note", 3)] {
        let mut timed = Publish::new(Orders::new(version, &["id", field]).to_string());
        timed.details.release_at = Some(company.clock.now() + days * DAY);
        timed.details.git_ref = Some(field.into());
        let publishing = company.catalog.publishing();
        publishing
            .publish(company.team("payments"), &timed)
            .await
            .unwrap();
    }
    let company = after_a_restore(company).await;
    company.wait(2 * DAY).await;
    resume(&company.catalog, Resume::Send).await;
    company.wait(2 * DAY).await;
    for number in [1, 2] {
        let proposals = company.catalog.proposals();
        let view = proposals
            .get(company.team("payments"), number)
            .await
            .unwrap();
        assert_eq!(view.proposal.state, ProposalState::Open);
    }
}
