//! What the editor and the plain form ask of the server, and the assets.

use std::io::Read;

use reqwest::Method;
use testing::{Company, Engine, Orders, TestDatabase};

use crate::client::{Answer, Visitor, start};

testing::on_both_databases!(
    a_publish_made_meanwhile_is_shown_and_not_overwritten,
    of_contracts_published_together_each_gets_its_result,
    what_a_revision_leaves_empty_is_removed,
    a_stale_plain_revision_comes_back_until_it_is_ticked,
);

async fn send(person: &mut Visitor, path: &str, parts: &[(&str, &str)]) -> Answer {
    let part = |(name, value): &(&str, &str)| {
        format!("--BORDER\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    };
    let body = parts.iter().map(part).collect::<String>() + "--BORDER--\r\n";
    let request = person
        .request(Method::POST, path)
        .header("content-type", "multipart/form-data; boundary=BORDER");
    person.send(request.body(body)).await
}

/// The text between these words and the next quote.
fn quoted_after(page: &Answer, words: &str) -> String {
    let text = page.text();
    let (_, rest) = text.split_once(words).expect(words);
    rest.split('"').next().unwrap().to_owned()
}

fn orders(version: &str, fields: &[&str]) -> String {
    Orders::new(version, fields).to_string()
}

async fn a_publish_made_meanwhile_is_shown_and_not_overwritten(database: TestDatabase) {
    const FORM: &str = "/publish?contract=orders";
    let server = start(&database, &[]);
    let mut admin = Visitor::set_up(&server).await;
    admin.upload(orders("1.0.0", &["id"]).as_bytes()).await;
    let opened = admin.get("/contracts/orders/edit").await;
    let seen = quoted_after(&opened, "name=\"seen\" value=\"");
    let theirs = orders("1.1.0", &["id", "coupon"]);
    admin.upload(theirs.as_bytes()).await.location();

    // Its number is high enough to remove `coupon`, so only this guard stops it.
    let mine = orders("2.0.0", &["id", "note"]);
    let form = [("document", &*mine), ("seen", &seen), ("reason", "Kept")];
    let checked = send(&mut admin, "/publish/check", &form).await;
    checked.shows(200, "published 1.1.0 while you were editing");
    let refused = send(&mut admin, FORM, &form).await;
    for words in ["was changed while", "orders.coupon", "name: note", "Kept"] {
        refused.shows(409, words);
    }
    assert_eq!(quoted_after(&refused, "name=\"seen\" value=\""), seen);
    let garbled = [("document", &*mine), ("seen", "\0")];
    assert_eq!(send(&mut admin, FORM, &garbled).await.status, 409);
    assert_eq!(admin.get("/contracts/orders/download").await.text(), theirs);

    let over = quoted_after(&refused, "name=\"over\" value=\"");
    let agreed = [form[0], form[1], ("over", &over)];
    for _sent_twice in 0..2 {
        let published = send(&mut admin, FORM, &agreed).await;
        assert_eq!(published.location(), "/contracts/orders");
    }
    assert_eq!(admin.get("/contracts/orders/download").await.text(), mine);
}

async fn what_a_revision_leaves_empty_is_removed(database: TestDatabase) {
    let company = Company::new(database).await;
    company.publish(orders("1.0.0", &["id", "coupon"])).await;
    company.subscribe("finance", &["coupon"]).await;
    let mut owner = Visitor::member(&company, "payments").await;
    let text = orders("2.0.0", &["id"]);
    let form = [
        ("document", &*text),
        ("reason", "Unused"),
        ("notes", "Use discounts"),
        ("release_at", "2027-06-01T09:00"),
    ];
    send(&mut owner, "/publish", &form).await.location();
    let wording = async || {
        let view = company
            .catalog
            .proposals()
            .get(company.team("payments"), 1)
            .await;
        let proposal = view.unwrap().proposal;
        (
            proposal.reason,
            proposal.notes,
            proposal.release_at.is_some(),
        )
    };
    let reason = Some("Unused".to_owned());

    // A form that has not shown them says nothing about them.
    send(&mut owner, "/publish", &form[..1]).await.location();
    let notes = Some("Use discounts".to_owned());
    assert_eq!(wording().await, (reason.clone(), notes, true));

    let emptied = [form[0], form[1], ("notes", ""), ("release_at", "")];
    send(&mut owner, "/publish?proposal=1", &emptied)
        .await
        .location();
    assert_eq!(wording().await, (reason, None, false));
}

async fn a_stale_plain_revision_comes_back_until_it_is_ticked(database: TestDatabase) {
    const FORM: &str = "/publish?contract=orders&proposal=1";
    let company = Company::new(database).await;
    company.publish(orders("1.0.0", &["id", "coupon"])).await;
    company.subscribe("finance", &["coupon"]).await;
    company.publish(orders("2.0.0", &["id"])).await;
    let mut owner = Visitor::member(&company, "payments").await;
    let value = |page: &Answer, name: &str| {
        quoted_after(page, &format!("name=\"{name}\" value=\"")).replace("&quot;", "\"")
    };
    let opened = owner.get(FORM).await;
    let (seen, proposal) = (value(&opened, "seen"), value(&opened, "seen_proposal"));
    let (theirs, mine) = (
        orders("2.0.0", &["id", "tax"]),
        orders("2.0.0", &["id", "sku"]),
    );
    let form = |text, notes| {
        vec![
            ("document", text),
            ("notes", notes),
            ("seen", &*seen),
            ("seen_proposal", &*proposal),
        ]
    };
    send(&mut owner, FORM, &form(&*theirs, "Their notes"))
        .await
        .location();

    let mut form = form(&*mine, "My notes");
    let refused = send(&mut owner, FORM, &form).await;
    for words in [
        "revised proposal 1 while",
        "orders.tax",
        "Their notes",
        "My notes",
        "name: sku",
    ] {
        refused.shows(409, words);
    }
    assert_eq!(value(&refused, "seen_proposal"), proposal);
    let over = value(&refused, "over_proposal");
    form.push(("over_proposal", &over));
    assert_eq!(
        send(&mut owner, FORM, &form).await.location(),
        "/proposals/1"
    );

    let payments = company.team("payments");
    company
        .catalog
        .proposals()
        .withdraw(payments, 1)
        .await
        .unwrap();
    let late = send(&mut owner, FORM, &form).await;
    for words in ["is withdrawn", "My notes"] {
        late.shows(409, words);
    }
    assert_eq!(owner.get(FORM).await.location(), "/proposals/1");
}

async fn of_contracts_published_together_each_gets_its_result(database: TestDatabase) {
    let server = start(&database, &[]);
    let mut admin = Visitor::set_up(&server).await;
    let live = orders("1.0.0", &["id"]);
    admin.upload(live.as_bytes()).await.location();
    let (other, stock) = (orders("2.0.0", &["sku"]), live.replace("orders", "stock"));
    let form = [
        ("id", "orders"),
        ("document", &*other),
        ("id", "<b>broken"),
        ("document", "id: ["),
        ("id", "stock"),
        ("document", &stock),
    ];
    let results = send(&mut admin, "/publish/many", &form).await;
    for words in ["exists already", "&lt;b&gt;broken", "Published 1.0.0"] {
        results.shows(200, words);
    }
    assert_eq!(admin.get("/contracts/orders/download").await.text(), live);
    assert_eq!(admin.get("/contracts/stock/download").await.text(), stock);
    let unpaired = send(&mut admin, "/publish/many", &form[1..]).await;
    unpaired.shows(422, "each with its id");
}

#[test]
fn assets_come_gzipped_to_whoever_takes_it() {
    testing::run_on(Engine::Sqlite, async |database| {
        let server = start(&database, &[]);
        let mut visitor = Visitor::of(&server);
        let page = visitor.get("/sign-in").await;
        let sheet = quoted_after(&page, "rel=\"stylesheet\" href=\"");
        let mut get = async |codings| {
            let request = visitor.request(Method::GET, &sheet);
            visitor
                .send(request.header("accept-encoding", codings))
                .await
        };
        let (plain, packed) = (get("gzip;q=0").await, get("br, GZip; q=0.5").await);
        plain.shows(200, "--accent");
        assert_eq!(packed.headers["content-encoding"], "gzip");
        // An answer that is compressed on the way has no length.
        assert!(packed.headers.contains_key("content-length"));
        let mut unpacked = Vec::new();
        let mut decoder = flate2::read::GzDecoder::new(&packed.bytes[..]);
        decoder.read_to_end(&mut unpacked).unwrap();
        assert_eq!(unpacked, plain.bytes);
        for answer in [plain, packed] {
            let caching = answer.headers["cache-control"].to_str().unwrap();
            assert!(caching.ends_with("immutable"), "{caching}");
            assert_eq!(answer.headers["vary"], "accept-encoding");
        }
    });
}
