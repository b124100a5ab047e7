//! Readers that `discover` found: whose they are, when they stand, and what they hold up.

use api::{
    Answer, ContractRead, DayRead, Discovered, Discovery, DiscoveryQuery, FieldRead, FoundReader,
    FoundSchema, Outcome, PublishStatus, ReaderKind, SchemaOrigin, SourceKind,
};
use catalog::accounts::{NewPerson, TeamChange};
use catalog::discovery::{ReaderAction, ReaderDecision};
use catalog::outbox::NoticeKind;
use catalog::readers::{KnownReader, ReaderFilter};
use catalog::registry::Error::Held;
use catalog::subscriptions::{SubscriptionFilter, SubscriptionKey};
use catalog::{Paging, Result};
use contract::address::{Address, Place};
use jiff::Timestamp;
use testing::{DAY, HOUR, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_found_reader_is_asked_like_any_other_and_its_team_hears_once,
    only_a_complete_report_of_its_own_source_ends_or_narrows_a_reader,
    a_dbt_run_in_another_schema_ends_no_reader,
    a_reader_lapses_31_days_after_its_last_report,
    logs_add_up_once_and_in_any_order,
    a_user_stands_by_three_days_or_two_months,
    a_grown_count_is_a_read_now,
    a_producer_speaks_only_for_itself,
    owners_name_a_team_in_many_ways,
    a_pattern_cannot_take_everybodys_reads,
    an_unclaimed_reader_runs_the_notice,
    an_unclaimed_reader_is_claimed_or_set_aside,
    an_unclaimed_reader_holds_a_registration_and_a_change_set,
    a_declared_subscription_is_never_narrowed_and_hides_no_read,
    a_team_adopts_and_mutes_in_bulk,
    readers_follow_a_rename_and_a_new_owner,
    a_proposal_shows_who_still_reads_and_tells_occasional_readers,
    usage_says_who_reads_and_on_what_evidence,
    bad_input_is_refused_or_noted,
    a_large_report_is_stored_whole,
    an_access_review_follows_a_found_reader,
);

fn at(time: &str) -> Timestamp {
    format!("2027-{time}:00Z").parse().unwrap()
}

pub fn reader(name: &str, kind: ReaderKind, fields: &[&str]) -> FoundReader {
    let field = |name: &&str| FieldRead {
        path: format!("orders.{name}"),
        ..FieldRead::default()
    };
    FoundReader {
        key: name.to_owned(),
        name: name.to_owned(),
        kind,
        url: None,
        owners: Vec::new(),
        unread: false,
        reads: vec![ContractRead {
            contract: "orders".to_owned(),
            fields: fields.iter().map(field).collect(),
            ..ContractRead::default()
        }],
    }
}

pub fn file(name: &str, fields: &[&str]) -> FoundReader {
    reader(name, ReaderKind::File, fields)
}

pub fn source(kind: SourceKind, readers: Vec<FoundReader>) -> Discovery {
    Discovery {
        kind,
        source: "shop".to_owned(),
        complete: true,
        since: None,
        as_of: None,
        statements: readers.len() as u64,
        unread: 0,
        readers,
        tables: Vec::new(),
    }
}

pub fn folder(readers: impl Into<Vec<FoundReader>>) -> Discovery {
    source(SourceKind::Files, readers.into())
}

/// One query of `field` at each of the times, which are in order.
pub fn log(user: &str, field: &str, times: &[&str]) -> Discovery {
    let mut user = reader(user, ReaderKind::User, &[field]);
    let read = &mut user.reads[0];
    for day in times.chunk_by(|a, b| a[..5] == b[..5]) {
        read.days.push(DayRead {
            day: format!("2027-{}", &day[0][..5]).parse().unwrap(),
            calls: day.len() as u64,
        });
    }
    read.calls = Some(times.len() as u64);
    read.fields[0].calls = read.calls;
    read.fields[0].last_read_at = times.last().map(|time| at(time));
    Discovery {
        since: Some(at(times[0])),
        ..source(SourceKind::QueryLog, vec![user])
    }
}

pub fn counts(user: &str, calls: u64) -> Discovery {
    let mut user = reader(user, ReaderKind::User, &["total"]);
    (user.reads[0].calls, user.reads[0].fields[0].calls) = (Some(calls), Some(calls));
    source(SourceKind::Statistics, vec![user])
}

pub async fn shop(database: TestDatabase) -> Shop {
    let shop = Shop::empty(database).await;
    shop.publish(first()).await;
    shop
}

impl Shop {
    pub async fn discover(&self, team: &str, discovery: &Discovery) -> Discovered {
        let (area, query) = (self.catalog.discovery(), DiscoveryQuery::default());
        area.report(self.team(team), discovery, &query)
            .await
            .unwrap()
    }

    pub async fn readers(&self) -> Vec<KnownReader> {
        let (readers, filter) = (self.catalog.readers(), ReaderFilter::default());
        readers
            .list(&admin(), &filter, &everything())
            .await
            .unwrap()
            .items
    }

    /// As in `a.sql finance subscribed`, in order.
    pub async fn standings(&self) -> Vec<String> {
        let line = |own: KnownReader| {
            let team = own.team.as_deref().unwrap_or("-");
            format!("{} {team} {}", own.name, own.state.as_str())
        };
        let mut lines = Vec::from_iter(self.readers().await.into_iter().map(line));
        lines.sort();
        lines
    }

    /// As in `finance a.sql discovered orders.total`, in order.
    pub async fn subscribed(&self) -> Vec<String> {
        let (area, filter) = (self.catalog.subscriptions(), SubscriptionFilter::default());
        let all = area.list(&admin(), filter, &everything()).await.unwrap();
        let lines = (all.items.iter())
            .map(|s| format!("{} {} {} {}", s.team, s.name, s.origin, s.fields.join(",")));
        let mut lines = Vec::from_iter(lines);
        lines.sort();
        lines
    }

    pub async fn set_users(&self, team: &str, users: &[&str]) {
        let change = TeamChange {
            database_users: Some(users.iter().map(|own| (*own).to_owned()).collect()),
            ..TeamChange::default()
        };
        let accounts = self.catalog.accounts();
        accounts.change_team(&admin(), team, &change).await.unwrap();
        self.wait(INSTANT).await;
    }

    /// `text` is the purpose and the reason.
    pub async fn rule_on(
        &self,
        team: &str,
        action: ReaderAction,
        names: &[&str],
        text: &str,
    ) -> Result<usize> {
        let all = self.readers().await;
        let id = |name: &&str| all.iter().find(|own| own.name == *name).unwrap().id;
        let decision = ReaderDecision {
            readers: names.iter().map(id).collect(),
            action,
            purpose: Some(text.to_owned()),
            reason: Some(text.to_owned()),
            team: None,
        };
        self.catalog
            .discovery()
            .decide(self.team(team), &decision)
            .await
    }
}

async fn a_found_reader_is_asked_like_any_other_and_its_team_hears_once(database: TestDatabase) {
    let shop = shop(database).await;
    let report = folder([file("a.sql", &["total"]), file("b.sql", &["id"])]);
    let query = DiscoveryQuery {
        dry_run: true,
        team: None,
    };
    let dry = shop
        .catalog
        .discovery()
        .report(shop.team("finance"), &report, &query);
    let dry = dry.await.unwrap();
    assert_eq!(shop.standings().await, CLEAR);
    assert_eq!(shop.discover("finance", &report).await, dry);
    assert_eq!(dry.readers[0].team.as_deref(), Some("finance"));
    assert!(dry.readers[0].standing);

    let events = shop.catalog.audit().last_event().await.unwrap();
    shop.wait(2 * DAY).await;
    assert_eq!(shop.discover("finance", &report).await, dry);
    assert_eq!(shop.catalog.audit().last_event().await.unwrap(), events);
    assert_eq!(shop.told("finance").await, [NoticeKind::ReadersFound]);
    assert_says(&shop.last_told("finance").await, "`a.sql` and `b.sql`");
    assert_eq!(shop.told("payments").await, []);

    assert!(
        shop.gate(Orders::new("2.0.0", &["id", "total"]))
            .await
            .passed
    );
    assert_eq!(shop.gate(without_total()).await.affected, ["finance"]);
    shop.publish(without_total()).await;
    // One that is found later joins the open proposal, and digests come once a day.
    shop.discover("fraud", &folder([file("c.sql", &["total"])]))
        .await;
    assert_eq!(shop.asked(1).await, ["finance", "fraud"]);
    assert_eq!(shop.times_told("fraud", NoticeKind::AnswerNeeded).await, 1);
    let more = folder([file("c.sql", &["total"]), file("d.sql", &["id"])]);
    shop.discover("fraud", &more).await;
    assert_eq!(shop.times_told("fraud", NoticeKind::ReadersFound).await, 1);
    shop.wait(DAY).await;
    let digest = shop.last_told_of("fraud", NoticeKind::ReadersFound).await;
    assert!(
        digest.contains("d.sql") && !digest.contains("c.sql"),
        "{digest}"
    );
    for team in ["finance", "fraud"] {
        shop.answer(team, 1, Answer::Ready).await;
    }
    shop.release(1).await.unwrap();
    assert_eq!(
        shop.times_told("finance", NoticeKind::ChooseFields).await,
        0
    );
}

async fn only_a_complete_report_of_its_own_source_ends_or_narrows_a_reader(database: TestDatabase) {
    let shop = shop(database).await;
    let both = folder([file("a.sql", &["id", "total"]), file("b.sql", &["note"])]);
    shop.discover("finance", &both).await;
    let before = shop.subscribed().await;
    let less = folder([file("a.sql", &["id"])]);
    let cut = Discovery {
        complete: false,
        ..less.clone()
    };
    let unreadable = Discovery {
        statements: 2,
        unread: 2,
        ..folder([])
    };
    let other = Discovery {
        source: "other".to_owned(),
        ..less.clone()
    };
    for report in [cut, folder([]), unreadable, other] {
        assert_eq!(shop.discover("finance", &report).await.ended, 0);
        assert_eq!(shop.subscribed().await, before);
    }
    assert_eq!(shop.discover("fraud", &less).await.ended, 0);
    assert_eq!(shop.subscribed().await[..2], before);

    shop.publish(without_total()).await;
    shop.answer("finance", 1, Answer::Object).await;
    assert_eq!(shop.discover("finance", &less).await.ended, 1);
    assert_eq!(
        shop.subscribed().await,
        [
            "finance a.sql discovered orders.id",
            "fraud a.sql discovered orders.id"
        ]
    );
    assert_says(&shop.last_told("payments").await, "It has not agreed");
}

async fn a_dbt_run_in_another_schema_ends_no_reader(database: TestDatabase) {
    let shop = shop(database).await;
    let run = |schema: &str, models: &[&str]| {
        let table = |name: &&str| api::BuiltTable {
            address: Address::parse(Place::default(), &format!("{schema}.{name}")),
            rows: vec![api::Origin {
                contract: "orders".to_owned(),
                path: "orders.id".to_owned(),
                flow: api::Flow::Filters,
                through: Vec::new(),
            }],
            ..api::BuiltTable::default()
        };
        let model = |name: &&str| reader(name, ReaderKind::Model, &["id"]);
        Discovery {
            tables: models.iter().map(table).collect(),
            ..source(SourceKind::Dbt, models.iter().map(model).collect())
        }
    };
    shop.discover("finance", &run("marts", &["a", "b", "c"]))
        .await;
    assert_eq!(
        shop.discover("finance", &run("marts", &["a", "b"]))
            .await
            .ended,
        1
    );
    for _ in 0..2 {
        assert_eq!(
            shop.discover("finance", &run("dbt_dev", &["a"]))
                .await
                .ended,
            0
        );
    }
}

async fn a_reader_lapses_31_days_after_its_last_report(database: TestDatabase) {
    let shop = shop(database).await;
    let report = folder([file("a.sql", &["total"])]);
    shop.discover("finance", &report).await;
    shop.wait(20 * DAY).await;
    shop.discover("finance", &report).await;
    shop.wait(31 * DAY - INSTANT).await;
    assert!(!shop.gate(without_total()).await.passed);
    shop.wait(INSTANT).await;
    assert_eq!(shop.standings().await, ["a.sql finance occasional"]);
    assert!(shop.gate(without_total()).await.passed);
    shop.discover("finance", &report).await;
    assert!(!shop.gate(without_total()).await.passed);
    shop.wait(400 * DAY).await;
    assert_eq!(shop.standings().await, CLEAR);
    assert_eq!(shop.told("finance").await, [NoticeKind::ReadersFound]);
}

async fn logs_add_up_once_and_in_any_order(database: TestDatabase) {
    let shop = shop(database).await;
    let times = [
        "02-20T08:00",
        "02-20T09:00",
        "02-21T08:00",
        "02-21T15:00",
        "02-21T16:00",
        "02-22T08:00",
        "02-22T09:00",
        "02-23T08:00",
    ];
    // A log, the same grown, what followed its rotation at noon, and a window that overlaps that.
    let parts = [0..2, 0..3, 3..7, 5..8, 0..3];
    for (user, order) in [
        ("a", [0, 1, 2, 3, 4]),
        ("b", [3, 2, 4, 1, 0]),
        ("c", [2, 0, 3, 4, 1]),
    ] {
        for part in order {
            shop.discover("platform", &log(user, "total", &times[parts[part].clone()]))
                .await;
        }
    }
    let readers = shop.readers().await;
    assert_eq!(readers.len(), 3);
    for own in readers {
        assert_eq!(
            (own.calls, own.uses[0].calls),
            (Some(8), Some(8)),
            "{}",
            own.name
        );
        assert_eq!(own.last_read_at, Some(at("02-23T08:00")));
        assert!(own.standing);
    }
}

async fn a_user_stands_by_three_days_or_two_months(database: TestDatabase) {
    let shop = shop(database).await;
    for (user, times) in [
        ("daily", &["02-10T08:00", "02-11T08:00", "02-12T08:00"][..]),
        ("monthly", &["01-05T08:00", "02-05T08:00"]),
        ("twice", &["02-10T08:00", "02-10T09:00", "02-11T08:00"]),
    ] {
        shop.discover("platform", &log(user, "total", times)).await;
    }
    // Another team's log of the same name adds no day.
    shop.discover("fraud", &log("twice", "total", &["02-12T08:00"]))
        .await;
    let standing = async || {
        let readers = shop.readers().await.into_iter();
        Vec::from_iter(readers.filter(|own| own.standing).map(|own| own.name))
    };
    assert_eq!(standing().await, ["daily", "monthly"]);
    shop.wait(15 * DAY).await;
    assert_eq!(standing().await, ["daily", "monthly"]);
    shop.wait(DAY).await;
    assert_eq!(standing().await, ["monthly"]);
    shop.discover("platform", &log("monthly", "id", &["03-05T08:00"]))
        .await;
    assert_eq!(
        shop.readers().await[1].fields,
        ["orders.id", "orders.total"]
    );
    shop.wait(15 * DAY).await;
    assert_eq!(shop.readers().await[1].fields, ["orders.id"]);
    shop.wait(30 * DAY).await;
    assert_eq!(standing().await, CLEAR);
}

async fn a_grown_count_is_a_read_now(database: TestDatabase) {
    let shop = shop(database).await;
    let send = async |calls, since: Option<&str>| {
        shop.wait(HOUR).await;
        let since = since.map(at);
        shop.discover(
            "payments",
            &Discovery {
                since,
                ..counts("bi", calls)
            },
        )
        .await;
        let own = shop.readers().await.remove(0);
        (own.calls.unwrap(), own.standing, own.last_read_at)
    };
    let (old, new) = (Some("02-01T00:00"), Some("03-01T12:30"));
    assert_eq!(send(2, old).await, (2, false, None));
    assert_eq!(send(2, old).await, (2, false, None));
    assert_eq!(send(5, old).await, (5, true, Some(at("03-01T12:00"))));
    assert_eq!(send(5, new).await, (10, true, Some(at("03-01T13:00"))));
    assert_eq!(send(9, old).await, (10, true, Some(at("03-01T13:00"))));
    assert_eq!(send(1, None).await, (11, true, Some(at("03-01T15:00"))));
    shop.wait(62 * DAY).await;
    assert_eq!(send(1, None).await, (11, false, Some(at("03-01T15:00"))));
}

async fn a_producer_speaks_only_for_itself(database: TestDatabase) {
    let shop = shop(database).await;
    shop.set_users("finance", &["FIN_*"]).await;
    shop.set_users("payments", &["shop"]).await;
    for user in ["fin_looker", "shop", "stranger"] {
        shop.discover("payments", &counts(user, 3)).await;
    }
    let named = FoundReader {
        owners: vec!["fraud".to_owned()],
        ..file("theirs.sql", &["total"])
    };
    let found = shop
        .discover("payments", &folder([file("own.sql", &["total"]), named]))
        .await;
    assert_says(&found.notes[0], "Only fraud or a platform team");
    let board = reader("board", ReaderKind::Dashboard, &["total"]);
    shop.discover("payments", &source(SourceKind::Superset, vec![board]))
        .await;
    assert_eq!(
        shop.standings().await,
        [
            "board - unclaimed",
            "fin_looker finance subscribed",
            "own.sql payments own",
            "shop payments own",
            "stranger - unclaimed",
            "theirs.sql - unclaimed",
        ]
    );
    assert_eq!(
        shop.subscribed().await,
        ["finance fin_looker discovered orders.total"]
    );
    assert_says(&shop.last_told("payments").await, "No team has claimed");

    let query = DiscoveryQuery {
        team: Some("finance".to_owned()),
        dry_run: false,
    };
    let (area, report) = (shop.catalog.discovery(), folder([file("x.sql", &["id"])]));
    let refused = area.report(shop.owner(), &report, &query).await;
    assert_refused(refused, "forbidden", "Only finance");
    let found = area
        .report(shop.team("platform"), &report, &query)
        .await
        .unwrap();
    assert_eq!(found.readers[0].team.as_deref(), Some("finance"));
    // The same source name, reported for nobody, is another source.
    let found = shop
        .discover("platform", &folder([file("y.sql", &["id"])]))
        .await;
    assert_eq!((found.ended, &found.readers[0].team), (0, &None));
}

async fn owners_name_a_team_in_many_ways(database: TestDatabase) {
    let shop = shop(database).await;
    let (accounts, admin) = (shop.catalog.accounts(), admin());
    let change = TeamChange {
        name: Some("Money Matters".to_owned()),
        groups: Some(vec!["acme/fin".to_owned()]),
        ..TeamChange::default()
    };
    accounts
        .change_team(&admin, "finance", &change)
        .await
        .unwrap();
    for (email, teams) in [
        ("one@example.com", &["finance"][..]),
        ("two@example.com", &["finance", "fraud"]),
    ] {
        let person = NewPerson {
            name: "Somebody".to_owned(),
            email: email.to_owned(),
            ..NewPerson::default()
        };
        accounts.invite(&admin, &person).await.unwrap();
        for team in teams {
            accounts.add_member(&admin, team, email).await.unwrap();
        }
    }
    for (owners, team) in [
        (&["Finance"][..], Some("finance")),
        (&["money matters"], Some("finance")),
        (&["@acme/fin"], Some("finance")),
        (&["@acme/fraud"], Some("fraud")),
        (&["One@example.com"], Some("finance")),
        (&["two@example.com"], None),
        (
            &["two@example.com", "nobody", "marketing"],
            Some("marketing"),
        ),
    ] {
        let owned = FoundReader {
            owners: owners.iter().map(|own| (*own).to_owned()).collect(),
            ..file("a.sql", &["total"])
        };
        let found = shop.discover("platform", &folder([owned])).await;
        assert_eq!(found.readers[0].team.as_deref(), team, "{owners:?}");
        assert_eq!(shop.subscribed().await.len(), usize::from(team.is_some()));
    }
}

async fn a_pattern_cannot_take_everybodys_reads(database: TestDatabase) {
    let shop = shop(database).await;
    shop.set_users("payments", &["*", "*_*", "svc_*"]).await;
    for user in ["svc_fin_bi", "svc_other", "ann_b", "shared"] {
        shop.discover("payments", &counts(user, 3)).await;
    }
    shop.set_users("payments", &["*", "*_*", "svc_*", "shared"])
        .await;
    shop.set_users("finance", &["svc_fin*", "shared"]).await;
    assert_eq!(
        shop.standings().await,
        [
            "ann_b - unclaimed",
            "shared - unclaimed",
            "svc_fin_bi finance subscribed",
            "svc_other payments own",
        ]
    );
    shop.rule_on("fraud", ReaderAction::Claim, &["svc_other"], "")
        .await
        .unwrap();
    let taken = shop
        .rule_on("payments", ReaderAction::Claim, &["svc_fin_bi"], "Ours")
        .await;
    assert_refused(taken, "conflict", "belongs to finance");
    assert_eq!(
        shop.gate(without_total()).await.affected,
        ["finance", "fraud"]
    );
}

async fn an_unclaimed_reader_runs_the_notice(database: TestDatabase) {
    let shop = shop(database).await;
    shop.subscribe("finance", &["total"]).await;
    shop.discover("payments", &counts("stranger", 3)).await;
    assert!(
        shop.gate(Orders::new("2.0.0", &["id", "total"]))
            .await
            .passed
    );
    let retired = shop
        .gate(Orders::new("2.0.0", &FIELDS).status("retired"))
        .await;
    assert_eq!(retired.unclaimed.len(), 1);

    let verdict = shop.gate(without_total()).await;
    assert_eq!(verdict.unclaimed[0].name, "stranger");
    assert_eq!(verdict.unclaimed[0].fields, ["orders.total"]);
    assert_eq!(
        shop.publish(without_total()).await.status,
        PublishStatus::Proposed
    );
    shop.answer("finance", 1, Answer::Ready).await;
    assert_eq!(shop.blockers(1).await, ["notice_running"]);
    let area = shop.catalog.subscribing();
    area.unsubscribe(shop.team("finance"), REPORT)
        .await
        .unwrap();
    assert_eq!(shop.gate(without_total()).await.outcome, Outcome::Blocked);
    let migrated = FoundSchema {
        origin: SchemaOrigin::Dbt,
        document: without_total().to_string(),
        incomplete: Vec::new(),
        schema: None,
        parts: None,
    };
    let against = async || {
        let comparison = shop
            .catalog
            .publishing()
            .gate_against(shop.owner(), "orders", &migrated);
        comparison.await.unwrap().passed()
    };
    assert!(!against().await);
    shop.wait(14 * DAY).await;
    assert!(against().await);
    assert_eq!(
        shop.publish(without_total()).await.status,
        PublishStatus::Published
    );
    shop.wait(100 * DAY).await;
    assert_eq!(shop.proposal(1).await.unclaimed[0].name, "stranger");
}

async fn an_unclaimed_reader_holds_a_registration_and_a_change_set(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(first().with("registrySubject", "orders-value"))
        .await;
    let register = async |fields: &[&str]| {
        let (area, schema) = (shop.catalog.registration(), crate::registry::avro(fields));
        area.register_schema(shop.owner(), "orders-value".into(), &schema)
            .await
    };
    register(&FIELDS).await.unwrap();
    let mut group = reader("mailer", ReaderKind::ConsumerGroup, &["total"]);
    let mut read = group.reads[0].clone();
    "stock".clone_into(&mut read.contract);
    group.reads.push(read);
    shop.publish(with_id(first(), "stock")).await;
    shop.publish(with_id(first(), "carts")).await;
    shop.discover("payments", &source(SourceKind::Kafka, vec![group]))
        .await;
    let Err(Held { message, .. }) = register(&["id", "note"]).await else {
        panic!("it was not held")
    };
    assert_says(
        &message,
        "the unclaimed reader `mailer`. Field `orders.total` was removed",
    );

    let branch = ["stock", "carts"].map(|id| on_branch(with_id(without_total(), id), "drop"));
    let version = async |id| {
        let publishing = shop.catalog.publishing();
        publishing
            .publish_branch(shop.owner(), &branch)
            .await
            .unwrap();
        let contract = shop.catalog.contracts().get(shop.owner(), id).await;
        contract.unwrap().facts.version
    };
    assert_eq!(version("stock").await, "1.0.0");
    shop.wait(14 * DAY).await;
    assert_eq!(version("stock").await, "2.0.0");
    register(&["id", "note"]).await.unwrap();
}

async fn an_unclaimed_reader_is_claimed_or_set_aside(database: TestDatabase) {
    let shop = shop(database).await;
    let report = |fields| folder([file("a.sql", fields), file("b.sql", &["total"])]);
    shop.discover("platform", &report(&["total"])).await;
    assert_eq!(
        shop.gate(without_total()).await.outcome,
        Outcome::NeedsProposal
    );
    shop.publish(without_total()).await;
    let aside = async |team, reason| {
        shop.rule_on(team, ReaderAction::SetAside, &["a.sql"], reason)
            .await
    };
    assert_refused(
        aside("finance", "Dead").await,
        "forbidden",
        "Only the owner",
    );
    assert_refused(aside("payments", " ").await, "invalid reason", "required");
    let silently = shop
        .rule_on("payments", ReaderAction::Claim, &["a.sql"], "")
        .await;
    assert_refused(silently, "invalid reason", "required");
    for _ in 0..2 {
        aside("payments", "Dead code").await.unwrap();
    }
    let on_record = shop.events("reader.decided").await;
    assert_eq!(
        Vec::from_iter(on_record.iter().map(|own| own.comment.as_deref())),
        [Some("Dead code")]
    );

    shop.rule_on("finance", ReaderAction::Claim, &["b.sql"], "")
        .await
        .unwrap();
    shop.discover("platform", &report(&["total"])).await;
    assert_eq!(shop.asked(1).await, ["finance"]);
    shop.answer("finance", 1, Answer::Ready).await;
    assert_eq!(shop.blockers(1).await, CLEAR);
    // The producer did not see this field when it decided.
    shop.discover("platform", &report(&["id", "total"])).await;
    assert_eq!(shop.blockers(1).await, ["notice_running"]);
    shop.rule_on("finance", ReaderAction::Disown, &["b.sql"], "")
        .await
        .unwrap();
    assert_eq!(
        shop.standings().await,
        ["a.sql - unclaimed", "b.sql - unclaimed"]
    );
}

async fn a_declared_subscription_is_never_narrowed_and_hides_no_read(database: TestDatabase) {
    let shop = shop(database).await;
    shop.subscribe("finance", &["id", "note"]).await;
    let declared = "finance report declared orders.id,orders.note";
    shop.discover("finance", &folder([file("report", &["id"])]))
        .await;
    assert_eq!(shop.subscribed().await, [declared]);
    shop.discover("finance", &folder([file("report", &["id", "total"])]))
        .await;
    let beside = "finance report (discovered) discovered orders.total";
    assert_eq!(shop.subscribed().await, [beside, declared]);
    let (admin, paging) = (admin(), everything());
    let differences = shop
        .catalog
        .readers()
        .differences(&admin, "finance", &paging);
    let own = differences.await.unwrap().items.remove(0);
    assert_eq!(
        [own.undeclared, own.unread],
        [["orders.total"], ["orders.note"]]
    );

    shop.subscribe("finance", &[]).await;
    assert_eq!(shop.subscribed().await, ["finance report declared "]);
    let area = shop.catalog.subscribing();
    area.unsubscribe(shop.team("finance"), REPORT)
        .await
        .unwrap();
    assert_eq!(
        shop.subscribed().await,
        ["finance report discovered orders.id,orders.total"]
    );
    let again = area.unsubscribe(shop.team("finance"), REPORT).await;
    assert_refused(again, "conflict", "Mute the reader");
    shop.subscribe("finance", &["id", "total"]).await;
    shop.discover("finance", &folder([file("other", &["id"])]))
        .await;
    assert_eq!(
        shop.subscribed().await[1],
        "finance report declared orders.id,orders.total"
    );
}

async fn a_team_adopts_and_mutes_in_bulk(database: TestDatabase) {
    let shop = shop(database).await;
    let report = folder(["a", "b", "c", "d"].map(|name| file(name, &["total"])));
    shop.discover("finance", &report).await;
    shop.discover("fraud", &folder([file("e", &["total"])]))
        .await;
    for team in ["payments", "platform"] {
        let refused = shop
            .rule_on(team, ReaderAction::Mute, &["a"], "Noise")
            .await;
        assert_refused(refused, "forbidden", "Only finance");
    }
    let partly = shop
        .rule_on("finance", ReaderAction::Mute, &["a", "e"], "Noise")
        .await;
    assert_refused(partly, "forbidden", "Only fraud");
    assert_eq!(shop.subscribed().await.len(), 5);
    shop.rule_on("finance", ReaderAction::Mute, &["a", "b"], "Noise")
        .await
        .unwrap();
    shop.rule_on("finance", ReaderAction::Purpose, &["c", "d"], "Tax")
        .await
        .unwrap();
    shop.rule_on("finance", ReaderAction::Adopt, &["c"], "")
        .await
        .unwrap();
    shop.rule_on("finance", ReaderAction::Restore, &["b"], "")
        .await
        .unwrap();
    shop.discover("finance", &report).await;
    assert_eq!(
        shop.subscribed().await[..3],
        [
            "finance b discovered orders.total",
            "finance c declared orders.total",
            "finance d discovered orders.total",
        ]
    );
    for name in ["c", "d"] {
        let key = SubscriptionKey { name, ..REPORT };
        let own = shop
            .catalog
            .subscriptions()
            .get(shop.team("finance"), key)
            .await;
        assert_eq!(own.unwrap().purpose, "Tax");
    }
    shop.wait(366 * DAY).await;
    assert_eq!(shop.subscribed().await, ["finance c declared orders.total"]);
    assert_eq!(
        shop.times_told("finance", NoticeKind::ConfirmSubscription)
            .await,
        1
    );
}

async fn readers_follow_a_rename_and_a_new_owner(database: TestDatabase) {
    let shop = shop(database).await;
    shop.discover("finance", &folder([file("a", &["total"])]))
        .await;
    shop.discover("payments", &folder([file("b", &["total"])]))
        .await;
    let net = "net, customProperties: [{property: renamedFrom, value: total}]";
    shop.ship(Orders::new("2.0.0", &["id", net, "note"])).await;
    assert_eq!(shop.subscribed().await, ["finance a discovered orders.net"]);
    // A report that was matched against the old version narrows nothing.
    let late = shop
        .discover("finance", &folder([file("a", &["id", "total"])]))
        .await;
    assert_eq!(late.readers[0].fields, ["orders.id", "orders.net"]);

    let ownership = shop.catalog.ownership();
    ownership
        .offer(shop.owner(), "orders", "finance")
        .await
        .unwrap();
    ownership
        .accept(shop.team("finance"), "orders")
        .await
        .unwrap();
    assert_eq!(
        shop.subscribed().await,
        ["payments b discovered orders.net"]
    );
}

async fn a_proposal_shows_who_still_reads_and_tells_occasional_readers(database: TestDatabase) {
    let shop = shop(database).await;
    shop.subscribe("finance", &["total"]).await;
    shop.set_users("finance", &["bi"]).await;
    shop.set_users("fraud", &["ann"]).await;
    shop.discover("payments", &log("ann", "total", &["02-27T08:00"]))
        .await;
    shop.publish(without_total()).await;
    assert_says(&shop.last_told("fraud").await, "`ann` of fraud");
    assert_eq!(shop.proposal(1).await.occasional[0].name, "ann");
    assert_eq!(shop.consumer(1, "finance").await.still_read, []);
    shop.answer("finance", 1, Answer::Ready).await;
    shop.discover("payments", &log("bi", "total", &["03-01T07:00"]))
        .await;
    let still = shop.consumer(1, "finance").await.still_read.remove(0);
    assert_eq!(
        (&*still.path, still.last_read_at),
        ("orders.total", Some(at("03-01T07:00")))
    );
    shop.release(1).await.unwrap();
    assert_eq!(shop.times_told("fraud", NoticeKind::Released).await, 1);
}

async fn usage_says_who_reads_and_on_what_evidence(database: TestDatabase) {
    let shop = shop(database).await;
    let usage = async || {
        let (admin, paging) = (admin(), everything());
        shop.catalog
            .readers()
            .usage(&admin, "orders", None, &paging)
            .await
            .unwrap()
    };
    assert_eq!(usage().await.unread, CLEAR);
    shop.discover("payments", &folder([file("own.sql", &["note"])]))
        .await;
    shop.discover(
        "payments",
        &log("bi", "total", &["02-26T08:00", "02-27T08:00"]),
    )
    .await;
    shop.discover("payments", &log("ann", "total", &["02-01T08:00"]))
        .await;
    let mut counting = file("count.sql", &["id"]);
    counting.reads[0].fields[0].path = "orders[]".to_owned();
    shop.discover("fraud", &folder([counting])).await;
    let usage = usage().await;
    assert_eq!(usage.unread, ["orders.id", "orders.note"]);
    let total = &usage.items[1];
    assert_eq!((total.reader_count, total.calls), (2, Some(3)));
    assert_eq!(
        (&*total.readers[0].name, total.last_read_at),
        ("bi", Some(at("02-27T08:00")))
    );
    let reach = usage.sources.iter().filter_map(|source| source.since);
    assert_eq!(
        (usage.sources.len(), Vec::from_iter(reach)),
        (3, vec![at("02-01T08:00")])
    );
    assert!(shop.gate(only_id()).await.passed);
}

async fn bad_input_is_refused_or_noted(database: TestDatabase) {
    let shop = shop(database).await;
    let mut odd = file("two\nlines\0", &["total", "totl"]);
    odd.url = Some("javascript:alert(1)".to_owned());
    odd.reads.push(ContractRead {
        contract: "gone".to_owned(),
        ..ContractRead::default()
    });
    let long = file(&"é".repeat(5000), &["id"]);
    let report = folder([
        odd,
        long,
        file("..", &[]),
        file("d", &["id"]),
        file("d", &["note"]),
    ]);
    let found = shop.discover("finance", &report).await;
    let notes = found.notes.join("\n");
    for words in [
        "The link of `two lines`",
        "no field `orders.totl`",
        "the id `gone`",
    ] {
        assert_says(&notes, words);
    }
    let fields = Vec::from_iter(found.readers.iter().map(|own| own.fields.join(",")));
    assert_eq!(
        fields,
        ["orders.id,orders.note", "orders.total", "orders.id", ""]
    );

    let (area, query) = (shop.catalog.discovery(), DiscoveryQuery::default());
    let keyless = folder([file("", &["id"])]);
    assert_refused(
        area.report(shop.owner(), &keyless, &query).await,
        "invalid readers",
        "readers[0]",
    );
    let mut read_only = shop.owner().clone();
    read_only.read_only = true;
    assert_refused(
        area.report(&read_only, &report, &query).await,
        "forbidden",
        "read-only",
    );
}

async fn a_large_report_is_stored_whole(database: TestDatabase) {
    let shop = shop(database).await;
    shop.publish(with_id(first(), "stock")).await;
    let both = |number: usize| {
        let mut own = file(&format!("{number}.sql"), &["total"]);
        let mut read = own.reads[0].clone();
        "stock".clone_into(&mut read.contract);
        own.reads.push(read);
        own
    };
    let found = shop
        .discover("finance", &folder(Vec::from_iter((0..600).map(both))))
        .await;
    assert_eq!(found.readers.len(), 1200);
    assert_eq!(shop.told("finance").await, [NoticeKind::ReadersFound]);
    let found = shop
        .discover("finance", &folder(Vec::from_iter((300..600).map(both))))
        .await;
    assert_eq!((found.ended, shop.subscribed().await.len()), (600, 600));
    shop.wait(31 * DAY).await;
    assert_eq!(shop.subscribed().await, CLEAR);

    let (readers, admin, mut paging) = (shop.catalog.readers(), admin(), Paging::first(1));
    for id in ["orders", "stock"] {
        let page = readers.outlines(&admin, &paging).await.unwrap();
        assert_eq!(page.items[0].id, id);
        paging.cursor = page.next;
    }
    assert_eq!(paging.cursor, None);
}

async fn an_access_review_follows_a_found_reader(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("1.0.0", &["id", "email, tags: [pii]"]))
        .await;
    let report = folder([
        file("a", &["email"]),
        file("b", &["email"]),
        file("c", &["id"]),
    ]);
    shop.discover("marketing", &report).await;
    assert_eq!(
        shop.times_told("privacy", NoticeKind::AccessReviewNeeded)
            .await,
        1
    );
}
