//! Who gets mail, and what it holds.

use api::Answer;
use catalog::Actor;
use catalog::accounts::{NewPerson, PersonChange};
use catalog::notifications::ChannelKind::{Backup, Email};
use catalog::notifications::{Courier, CourierOptions};
use delivery::MailServer;
use testing::{DAY, HOUR, Orders, TestDatabase};

use crate::office::{Office, loopback};
use crate::sink::{FROM, Sink};

testing::on_both_databases!(
    a_mail_says_what_changes_and_links_to_the_proposal,
    line_breaks_in_a_name_add_no_header,
    silence_reaches_the_backup_contact_and_then_the_admins,
    a_team_without_channels_has_its_members_mailed_what_needs_action,
    without_a_mail_server_only_mail_that_was_asked_for_is_queued,
    an_unknown_mailbox_is_given_up_and_a_full_one_is_retried,
    mail_is_not_sent_in_the_clear_when_starttls_is_missing,
    a_daily_limit_is_retried_though_its_reply_is_550,
    a_limit_without_an_enhanced_code_is_told_by_its_words,
    queued_mail_is_not_sent_to_a_person_who_was_deactivated,
);

async fn invite(office: &Office, email: &str, team: Option<&str>) {
    let new = NewPerson {
        email: email.to_owned(),
        name: email.to_owned(),
        admin: team.is_none(),
        teams: team.map(str::to_owned).into_iter().collect(),
    };
    office
        .catalog
        .accounts()
        .invite(&Actor::operator(), &new)
        .await
        .unwrap();
}

async fn a_mail_says_what_changes_and_links_to_the_proposal(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let office = Office::with_mail(database, &sink).await;
    office.add("finance", Email, "finance@example.com").await;
    office
        .propose_because("Größe zählt.\n.\nStill the same mail.")
        .await;
    office.deliver().await;

    let [mail] = sink.mail().try_into().unwrap();
    let event = &office.deliveries("finance").await[0].event;
    assert_eq!(mail.to, ["finance@example.com"]);
    assert_eq!(mail.header("From"), FROM);
    assert_eq!(
        mail.header("Subject"),
        "[finance] Orders 2.0.0 needs your answer"
    );
    assert_eq!(mail.header("Message-ID"), format!("<{event}@example.com>"));
    assert_eq!(mail.header("Date"), "Mon, 01 Mar 2027 09:00:00 +0000");
    assert_eq!(mail.header("Auto-Submitted"), "auto-generated");
    let end = "Größe zählt.\n.\nStill the same mail.\n\n\
        The notice ends on 15 March 2027, 09:00 UTC.\n\n\
        Read and answer:\nhttps://contracts.example.com/proposals/1\n\n\
        -- \nCountersign sent this for finance. Choose where its notices go:\n\
        https://contracts.example.com/teams/finance/notifications";
    assert!(
        mail.text.contains("total") && mail.text.trim_end().ends_with(end),
        "{}",
        mail.text
    );
}

async fn line_breaks_in_a_name_add_no_header(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let office = Office::with_mail(database, &sink).await;
    office.add("finance", Email, "finance@example.com").await;
    let name = r#"name: "Ö\r\nBcc: other@example.com\nX-A: 1\LX-B: 2 =?utf-8?q?=0D=0A?=""#;
    let document = Orders::new("1.1.0", &["id", "total", "note", "tax"]).to_string();
    office.publish(document.replace("name: Orders", name)).await;
    office.deliver().await;

    let [mail] = sink.mail().try_into().unwrap();
    assert_eq!(mail.to, ["finance@example.com"]);
    let mut names: Vec<&str> = mail.headers.iter().map(|(name, _)| name.as_str()).collect();
    names.sort_unstable();
    let expected =
        "Auto-Submitted Content-Transfer-Encoding Content-Type Date From Message-ID Subject To";
    assert_eq!(names.join(" "), expected);
    let subject = mail.header("Subject");
    assert!(
        subject.starts_with("[finance] Ö Bcc: other@example.com X-A: 1 X-B: 2 = ?utf-8"),
        "{subject:?}"
    );
}

async fn silence_reaches_the_backup_contact_and_then_the_admins(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let office = Office::with_mail(database, &sink).await;
    invite(&office, "admin@example.com", None).await;
    office.add("finance", Email, "finance@example.com").await;
    office.add("finance", Backup, "finance@example.com").await;
    office.add("finance", Backup, "backup@example.com").await;
    office.add("fraud", Backup, "spared@example.com").await;
    office.propose().await;
    office.answer("fraud", Answer::Ack).await;

    let mailboxes = [
        "finance@example.com",
        "backup@example.com",
        "admin@example.com",
    ];
    let steps = [
        (HOUR, [1, 0, 0]),
        (7 * DAY, [2, 1, 0]),
        (6 * DAY, [3, 1, 0]),
        (DAY, [4, 2, 1]),
    ];
    for (period, expected) in steps {
        office.deliver_after(period).await;
        assert_eq!(
            mailboxes.map(|address| sink.subjects(address).len()),
            expected
        );
    }
    assert_eq!(sink.mail().len(), 7);
    let ended = "[admins] The notice for Orders 2.0.0 has ended, with no answer from finance";
    assert_eq!(sink.subjects("admin@example.com"), [ended]);
}

async fn a_team_without_channels_has_its_members_mailed_what_needs_action(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let office = Office::with_mail(database, &sink).await;
    invite(&office, "analyst@example.com", Some("finance")).await;
    invite(&office, "spared@example.com", Some("fraud")).await;
    office.add("finance", Backup, "backup@example.com").await;
    office.add("fraud", Email, "fraud@example.com").await;
    office.publish_news(1).await;
    office.propose().await;
    office.deliver().await;

    assert_eq!(
        sink.subjects("analyst@example.com"),
        ["[finance] Orders 2.0.0 needs your answer"]
    );
    assert_eq!(sink.subjects("fraud@example.com").len(), 2);
    assert_eq!(sink.mail().len(), 3);
}

async fn without_a_mail_server_only_mail_that_was_asked_for_is_queued(database: TestDatabase) {
    let office = Office::open(database).await;
    invite(&office, "analyst@example.com", Some("finance")).await;
    office.add("fraud", Email, "fraud@example.com").await;
    office.propose().await;
    office.deliver().await;

    assert!(office.deliveries("finance").await.is_empty());
    let [unreached] = office.unreached().await.try_into().unwrap();
    assert_eq!(unreached.team, "fraud");
    assert_eq!(unreached.error, "No mail server is set up for Countersign.");
}

async fn an_unknown_mailbox_is_given_up_and_a_full_one_is_retried(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let office = Office::with_mail(database, &sink).await;
    office.add("finance", Email, "unknown@example.com").await;
    office.add("fraud", Email, "full@example.com").await;
    office.propose().await;
    office.deliver().await;

    let unreached = office.unreached().await;
    let outcomes: Vec<_> = unreached
        .iter()
        .map(|team| (team.error.as_str(), team.gave_up))
        .collect();
    let expected = [
        ("The mail server answered 550: No such user", true),
        ("The mail server answered 452: Mailbox full", false),
    ];
    assert_eq!(outcomes, expected);
}

async fn mail_is_not_sent_in_the_clear_when_starttls_is_missing(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let mut office = Office::open(database).await;
    let url = format!("smtp://127.0.0.1:{}", sink.port);
    let mail = Some(MailServer::new(&url, FROM).unwrap());
    office.courier = Courier::new(CourierOptions { mail, ..loopback() });
    office.add("finance", Email, "finance@example.com").await;
    office.propose().await;
    office.deliver().await;

    assert!(sink.mail().is_empty());
    let error = &office.unreached().await[0].error;
    assert!(error.contains("STARTTLS"), "{error}");
}

async fn a_daily_limit_is_retried_though_its_reply_is_550(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let office = Office::with_mail(database, &sink).await;
    office.add("finance", Email, "gone@example.com").await;
    office.add("fraud", Email, "limited@example.com").await;
    office.propose().await;
    office.deliver().await;

    let [gone, limited] = office.unreached().await.try_into().unwrap();
    assert!(gone.gave_up && gone.error.contains("5.1.1"), "{gone:?}");
    assert!(
        !limited.gave_up && limited.error.contains("5.4.5"),
        "{limited:?}"
    );
}

async fn a_limit_without_an_enhanced_code_is_told_by_its_words(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let office = Office::with_mail(database, &sink).await;
    office.add("finance", Email, "quota@example.com").await;
    office.add("fraud", Email, "capped@example.com").await;
    office.propose().await;
    office.deliver().await;

    let [unknown, capped] = office.unreached().await.try_into().unwrap();
    assert!(unknown.gave_up, "{unknown:?}");
    assert!(
        !capped.gave_up && capped.error.contains("550"),
        "{capped:?}"
    );
}

async fn queued_mail_is_not_sent_to_a_person_who_was_deactivated(database: TestDatabase) {
    let Some(sink) = Sink::start() else { return };
    let office = Office::with_mail(database, &sink).await;
    invite(&office, "leaver@example.com", Some("finance")).await;
    invite(&office, "stayer@example.com", Some("fraud")).await;
    office.propose().await;
    let (accounts, admin) = (office.catalog.accounts(), Actor::operator());
    let leaver = accounts.person(&admin, "leaver@example.com").await.unwrap();
    let change = PersonChange {
        active: Some(false),
        ..PersonChange::default()
    };
    accounts
        .change_person(&admin, leaver.id, &change)
        .await
        .unwrap();
    office.deliver().await;

    let [mail] = sink.mail().try_into().unwrap();
    assert_eq!(mail.to, ["stayer@example.com"]);
    let [finance] = office.unreached().await.try_into().unwrap();
    assert!(
        finance.gave_up && finance.error.contains("deactivated"),
        "{finance:?}"
    );
}
