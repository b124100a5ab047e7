//! The feed of a team's deadlines, fetched as a calendar app does: without signing in.

use api::Answer;
use catalog::publishing::Publish;
use serde_json::Value;
use testing::{DAY, Orders, TestDatabase, http_client};

use crate::office::Office;

testing::on_both_databases!(
    the_feed_follows_a_change_from_notice_to_sunset,
    names_are_escaped_and_lines_are_folded,
    an_address_stops_working_when_it_is_reset_or_turned_off,
);

async fn new_feed(office: &Office, origin: &str, team: &str) -> String {
    let request = format!("POST /teams/{team}/calendar");
    let (status, feed) = office.call(origin, team, &request, Value::Null).await;
    assert_eq!(status, 201);
    feed["url"].as_str().unwrap().to_owned()
}

/// The values of a property in the feed's events. It checks the form of every line.
async fn read(url: &str, property: &str) -> Vec<String> {
    let response = http_client().get(url).send().await.unwrap();
    assert_eq!(
        response.headers()["content-type"],
        "text/calendar; charset=utf-8"
    );
    let text = String::from_utf8(response.bytes().await.unwrap().to_vec()).unwrap();
    assert!(text.starts_with("BEGIN:VCALENDAR\r\n") && text.ends_with("END:VCALENDAR\r\n"));
    for line in text.split("\r\n") {
        assert!(
            line.len() <= 75 && !line.contains(char::is_control),
            "{line:?}"
        );
    }
    let unfolded = text.replace("\r\n ", "");
    let events = unfolded.lines().skip_while(|line| *line != "BEGIN:VEVENT");
    let values = events.filter_map(|line| line.strip_prefix(property)?.strip_prefix(':'));
    values.map(str::to_owned).collect()
}

async fn propose_for(office: &Office, release_at: &str) {
    let mut request = Publish::new(Orders::new("2.0.0", &["id", "note"]).to_string());
    request.details.git_ref = Some("drop-total".to_owned());
    request.details.release_at = Some(release_at.parse().unwrap());
    office
        .catalog
        .publishing()
        .propose(office.team("payments"), &request)
        .await
        .unwrap();
}

async fn the_feed_follows_a_change_from_notice_to_sunset(database: TestDatabase) {
    let office = Office::open(database).await;
    office.subscribe("marketing", &["note"]).await;
    let origin = office.serve().await;
    let feed = async |team| new_feed(&office, &origin, team).await;
    let (finance, owner) = (feed("finance").await, feed("payments").await);
    let (unaffected, outsider) = (feed("marketing").await, feed("privacy").await);
    propose_for(&office, "2027-03-16T22:00:00Z").await;

    let release = "Planned release: Orders 2.0.0";
    assert_eq!(
        read(&finance, "SUMMARY").await,
        ["Answer due: Orders 2.0.0", release]
    );
    assert_eq!(
        read(&finance, "DTSTART").await,
        ["20270315T090000Z", "20270316T220000Z"]
    );
    assert_eq!(
        read(&finance, "URL").await[0],
        format!("{origin}/proposals/1")
    );
    assert_eq!(
        read(&owner, "SUMMARY").await,
        ["Notice ends: Orders 2.0.0", release]
    );
    assert_eq!(read(&unaffected, "SUMMARY").await, [release]);
    assert!(read(&outsider, "SUMMARY").await.is_empty());

    let ids = read(&finance, "UID").await;
    assert_ne!(ids[0], ids[1]);
    propose_for(&office, "2027-03-17T09:00:00Z").await;
    office.answer("finance", Answer::Ack).await;
    office.answer("fraud", Answer::Ack).await;
    assert_eq!(
        read(&finance, "SUMMARY").await,
        ["Notice ends: Orders 2.0.0", release]
    );
    assert_eq!(read(&finance, "DTSTART").await[1], "20270317T090000Z");
    assert_eq!(read(&finance, "UID").await, ids);

    office.wait(16 * DAY).await;
    for url in [&finance, &owner] {
        assert_eq!(read(url, "SUMMARY").await, ["Support ends: Orders 1.0.0"]);
        assert_eq!(read(url, "DTSTART").await, ["20270416T090000Z"]);
    }
    assert!(read(&outsider, "SUMMARY").await.is_empty());
}

async fn names_are_escaped_and_lines_are_folded(database: TestDatabase) {
    let office = Office::open(database).await;
    let long = "注文😀".repeat(20);
    let name = format!(r#"name: "a,b;c\\d\nEND:VEVENT {long}""#);
    let document = Orders::new("1.0.1", &["id", "total", "note"]).to_string();
    office
        .publish(document.replace("name: Orders", &name))
        .await;
    office.propose().await;
    let url = new_feed(&office, &office.serve().await, "finance").await;

    let [summary] = read(&url, "SUMMARY").await.try_into().unwrap();
    assert_eq!(
        summary,
        format!(r"Answer due: a\,b\;c\\d\nEND:VEVENT {long} 2.0.0")
    );
    assert_eq!(read(&url, "END").await, ["VEVENT", "VCALENDAR"]);
}

async fn an_address_stops_working_when_it_is_reset_or_turned_off(database: TestDatabase) {
    let office = Office::open(database).await;
    let origin = office.serve().await;
    let call = async |request| office.call(&origin, "finance", request, Value::Null).await;
    let status = async |url: &str| {
        http_client()
            .get(url)
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    };
    assert_eq!(
        call("GET /teams/finance/calendar").await.1["url"],
        Value::Null
    );

    let first = new_feed(&office, &origin, "finance").await;
    assert_eq!(status(&first).await, 200);
    let second = new_feed(&office, &origin, "finance").await;
    assert_eq!((status(&first).await, status(&second).await), (404, 200));
    assert_eq!(call("GET /teams/finance/calendar").await.1["url"], second);
    assert_eq!(call("DELETE /teams/finance/calendar").await.0, 204);
    assert_eq!(status(&second).await, 404);
}
