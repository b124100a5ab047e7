//! Governance's decisions stand, stay on record, and can be found again.

use api::ReviewState;
use api::Subscribe;
use catalog::accounts::TeamChange;
use catalog::home::TaskKind;
use catalog::outbox::NoticeKind;
use catalog::personal_data::*;
use catalog::subscriptions::SubscriptionKey;
use catalog::{Actor, Error};
use testing::{DAY, Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    the_inventory_finds_a_field_by_its_kind_its_labels_and_its_teams,
    an_upgrade_gives_back_the_declared_kind_and_the_history,
    an_upgrade_follows_a_field_through_its_renames,
    an_upgrade_gives_back_a_fields_rejection_unless_governance_decided_again,
    an_upgrade_gives_back_the_rejection_of_an_access,
    a_rejection_that_holds_again_is_in_the_audit_log,
    the_inventory_finds_a_field_by_why_it_is_read,
    a_rejected_field_stays_rejected_through_edits_until_governance_decides,
    an_earlier_approval_does_not_come_back_over_a_rejection,
    a_rejected_access_stands_whatever_the_team_or_the_contract_does,
    an_approved_access_outlasts_a_full_stop_and_not_another_purpose,
    the_record_has_every_field_and_outlives_the_subscription,
    deciding_many_fields_one_by_one_sends_one_notice,
    a_retired_contract_leaves_the_queue_and_the_counts_agree_with_it,
    a_detail_is_kept_when_left_out_and_emptied_when_asked,
    without_governance_an_admin_from_outside_decides,
    a_stale_decision_is_refused_and_a_publish_is_not,
    no_pii_means_that_no_field_is_marked,
);

const CONTACT: &str = "reach_at, customProperties: [{property: pii, value: email}]";

fn described(text: &str) -> Orders {
    Orders::new("", &[&format!("{CONTACT}, description: {text}")])
}

async fn fields(shop: &Shop, filter: ReviewFilter) -> Vec<PiiReview> {
    let found = shop
        .catalog
        .personal_data()
        .review_queue(&admin(), &filter, &everything())
        .await;
    found.unwrap().items
}

async fn field(shop: &Shop) -> PiiReview {
    fields(shop, ReviewFilter::default()).await.remove(0)
}

async fn queue(shop: &Shop) -> Vec<String> {
    let waiting = ReviewFilter {
        waiting: Some(true),
        ..ReviewFilter::default()
    };
    let found = fields(shop, waiting).await.into_iter();
    found.map(|review| review.path).collect()
}

async fn rule(shop: &Shop, ruling: Ruling) -> PiiReview {
    let ids = [field(shop).await.id];
    let decided =
        shop.catalog
            .personal_data()
            .decide_pii_reviews(shop.team("privacy"), &ids, &ruling);
    decided.await.unwrap().remove(0)
}

fn in_full(decision: Decision, category: &str) -> Ruling {
    Ruling {
        comment: Some("Hash it".to_owned()),
        category: Some(category.to_owned()),
        legal_basis: Some(LegalBasis::LegitimateInterest),
        retention: Some("90 days".to_owned()),
        handling: Some(Handling::Mask),
        ..decision.into()
    }
}

async fn accesses(shop: &Shop, filter: AccessFilter) -> Vec<AccessReview> {
    let found = shop
        .catalog
        .personal_data()
        .access_reviews(&admin(), &filter, &everything())
        .await;
    found.unwrap().items
}

async fn access(shop: &Shop) -> AccessReview {
    accesses(shop, AccessFilter::default()).await.pop().unwrap()
}

async fn decide_access(shop: &Shop, decision: Decision) {
    let id = access(shop).await.id;
    let decided = shop.catalog.personal_data().decide_access(
        shop.team("privacy"),
        id,
        decision,
        Some("Use the id"),
    );
    decided.await.unwrap();
}

async fn read_for(shop: &Shop, name: &str, purpose: &str) {
    let request = Subscribe {
        purpose: purpose.to_owned(),
        ..reading(&[])
    };
    let key = SubscriptionKey { name, ..REPORT };
    shop.catalog
        .subscribing()
        .subscribe(shop.team("marketing"), key, &request)
        .await
        .unwrap();
}

async fn tasks(shop: &Shop, team: &str) -> Vec<TaskKind> {
    let tasks = shop.catalog.home().tasks(shop.team(team)).await.unwrap();
    tasks.iter().map(|task| task.kind).collect()
}

async fn history(shop: &Shop) -> Vec<String> {
    let events = shop
        .catalog
        .personal_data()
        .review_history(&admin(), &field(shop).await)
        .await;
    events
        .unwrap()
        .items
        .into_iter()
        .map(|event| event.summary)
        .collect()
}

async fn change_team(shop: &Shop, slug: &str, change: TeamChange) {
    shop.catalog
        .accounts()
        .change_team(&admin(), slug, &change)
        .await
        .unwrap();
}

async fn the_inventory_finds_a_field_by_its_kind_its_labels_and_its_teams(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new(
        "",
        &[CONTACT, "iban, description: Never sent by email"],
    ))
    .await;
    shop.subscribe("marketing", &["reach_at"]).await;
    let name = Some("Café Promotion".to_owned());
    change_team(
        &shop,
        "marketing",
        TeamChange {
            name,
            ..TeamChange::default()
        },
    )
    .await;
    let approved = rule(&shop, in_full(Decision::Approve, "contact")).await;
    assert_eq!(
        (
            approved.declared_as.as_deref(),
            approved.category.as_deref()
        ),
        (Some("email"), Some("contact"))
    );
    for words in [
        "email",
        "emails",
        "Contact details",
        "legitimate interest",
        "approved mask",
        "cafe",
    ] {
        let filter = ReviewFilter {
            q: Some(words.to_owned()),
            ..ReviewFilter::default()
        };
        let found = shop
            .catalog
            .personal_data()
            .pii_inventory(&admin(), &filter, &everything())
            .await;
        let found = found.unwrap().items;
        let paths = Vec::from_iter(found.iter().map(|entry| &entry.review.path));
        assert_eq!(paths, ["orders.reach_at"], "{words}");
        assert_eq!(found[0].readers[0].purpose, "The monthly report");
    }
    for (words, count) in [("cafe reports", 1), ("newsletter", 0)] {
        let filter = AccessFilter {
            q: Some(words.to_owned()),
            ..AccessFilter::default()
        };
        assert_eq!(accesses(&shop, filter).await.len(), count, "{words}");
    }
    let filter = catalog::audit::EventFilter {
        q: Some("cafe reports".to_owned()),
        ..Default::default()
    };
    let events = shop
        .catalog
        .audit()
        .events(&admin(), &filter, &everything())
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(events.items.iter().map(|event| &event.kind)),
        ["subscription.started"]
    );
    for (typed, slug) in [
        ("cafe promotion", "marketing"),
        ("fraud", "fraud"),
        ("p", "p"),
    ] {
        assert_eq!(
            shop.catalog
                .personal_data()
                .resolve_team(&admin(), typed)
                .await
                .unwrap(),
            slug
        );
    }
}

/// Takes away what the release did not store, does to the rows what it did, and upgrades.
async fn upgrade(shop: &Shop, as_released: &[&str]) {
    const MIGRATION: &str = include_str!("../../../../migrations/0019_decisions.sql");
    let always = [
        "UPDATE pii_reviews SET state = 'pending', changed = 0, comment = NULL, decided_by = NULL,
             decided_at = NULL, category = declared_as WHERE changed = 1",
        "UPDATE pii_reviews SET declared_as = NULL, first_id = 0",
        "DELETE FROM access_reviews WHERE closed_at IS NOT NULL",
        "DELETE FROM events WHERE kind IN ('pii.changed', 'access.changed')",
        "UPDATE events SET about = NULL, about_team = NULL",
    ];
    for statement in as_released.iter().chain(&always) {
        raw::execute(&shop.database, statement).await.unwrap();
    }
    for start in [
        "UPDATE pii_reviews SET declared_as",
        "UPDATE pii_reviews SET first_id",
        "UPDATE events SET about_team",
        "INSERT INTO settings",
    ] {
        raw::replay(&shop.database, MIGRATION, start).await;
    }
    shop.database.open(1, &shop.clock).await.close().await;
}

/// A day after the step before, since the upgrade knows their order only by the time.
async fn publish_later(shop: &Shop, name: &str, former: &str, text: &str) {
    let properties = match former {
        "" => "{property: pii, value: email}".to_owned(),
        _ => format!("{{property: pii, value: email}}, {{property: renamedFrom, value: {former}}}"),
    };
    let field = format!("{name}, description: {text}, customProperties: [{properties}]");
    shop.clock.advance(DAY);
    shop.publish(Orders::new("", &[&field])).await;
    shop.clock.advance(DAY);
}

async fn an_upgrade_follows_a_field_through_its_renames(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    publish_later(&shop, "a", "", "One").await;
    rule(&shop, in_full(Decision::Approve, "contact")).await;
    publish_later(&shop, "b", "a", "One").await;
    rule(&shop, in_full(Decision::Reject, "sensitive")).await;
    publish_later(&shop, "c", "b", "Two").await;
    publish_later(&shop, "d", "c", "Two").await;
    shop.undo().await.unwrap();
    upgrade(&shop, &[]).await;
    let history = history(&shop).await;
    assert_eq!(history.len(), 2, "{history:?}");
    assert_says(&history[0], "rejected the personal data in `orders.b`");
    assert_says(&history[1], "approved the personal data in `orders.a`");
    let review = field(&shop).await;
    assert_eq!(
        (&*review.path, review.state),
        ("orders.c", ReviewState::Rejected)
    );
}

async fn an_upgrade_gives_back_a_fields_rejection_unless_governance_decided_again(
    database: TestDatabase,
) {
    let shop = Shop::empty(database).await;
    let is_rejected = async || {
        let review = field(&shop).await;
        assert_eq!(
            (review.state, review.changed),
            (ReviewState::Rejected, true)
        );
        assert_eq!(review.comment.as_deref(), Some("Hash it"));
        assert_eq!(review.category.as_deref(), Some("sensitive"));
        assert_eq!(queue(&shop).await, ["orders.a"]);
    };
    publish_later(&shop, "a", "", "One").await;
    rule(&shop, in_full(Decision::Approve, "contact")).await;
    publish_later(&shop, "a", "", "Two").await;
    rule(&shop, in_full(Decision::Reject, "sensitive")).await;
    publish_later(&shop, "a", "", "Three").await;
    upgrade(&shop, &[]).await;
    is_rejected().await;

    publish_later(&shop, "a", "", "One").await;
    let approval_came_back = [
        "DELETE FROM pii_reviews WHERE changed = 1",
        "UPDATE pii_reviews SET stage = 'live' WHERE state = 'approved'",
    ];
    upgrade(&shop, &approval_came_back).await;
    is_rejected().await;
    assert_eq!(history(&shop).await.len(), 2);

    rule(&shop, in_full(Decision::Approve, "contact")).await;
    publish_later(&shop, "a", "", "Four").await;
    upgrade(&shop, &[]).await;
    assert_eq!(field(&shop).await.state, ReviewState::Pending);
}

async fn an_upgrade_gives_back_the_rejection_of_an_access(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(described("One")).await;
    for name in ["edited", "lifted", "report"] {
        read_for(&shop, name, "Ads to `all`, for the purpose “x”").await;
        decide_access(&shop, Decision::Reject).await;
        if name == "lifted" {
            decide_access(&shop, Decision::Approve).await;
        }
    }
    read_for(&shop, "undecided", "Ads").await;
    let marketing = shop.team("marketing");
    shop.catalog
        .subscribing()
        .unsubscribe(marketing, REPORT)
        .await
        .unwrap();
    let reset = "UPDATE access_reviews SET state = 'pending', comment = NULL, decided_at = NULL";
    upgrade(&shop, &[reset]).await;
    read_for(&shop, "report", "Ads").await;
    let all = accesses(&shop, AccessFilter::default()).await;
    let states = all
        .iter()
        .map(|it| (&*it.name, it.state, it.changed, it.comment.as_deref()));
    assert_eq!(
        Vec::from_iter(states),
        [
            ("edited", ReviewState::Rejected, true, Some("Use the id")),
            ("lifted", ReviewState::Pending, false, None),
            ("undecided", ReviewState::Pending, false, None),
            ("report", ReviewState::Rejected, true, Some("Use the id")),
        ]
    );
}

async fn a_rejection_that_holds_again_is_in_the_audit_log(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &[CONTACT, "total"])).await;
    shop.subscribe("marketing", &["reach_at"]).await;
    decide_access(&shop, Decision::Reject).await;
    shop.subscribe("marketing", &["total"]).await;
    shop.subscribe("marketing", &["reach_at"]).await;
    let events = shop
        .catalog
        .personal_data()
        .access_history(&admin(), &access(&shop).await)
        .await;
    assert_says(
        &events.unwrap().items[0].summary,
        "it now covers `orders.reach_at`, and its rejection stands",
    );
}

async fn the_inventory_finds_a_field_by_why_it_is_read(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &[CONTACT, "iban"])).await;
    shop.subscribe("marketing", &["reach_at"]).await;
    let filter = ReviewFilter {
        q: Some("monthly reports".to_owned()),
        ..ReviewFilter::default()
    };
    let found = shop
        .catalog
        .personal_data()
        .pii_inventory(&admin(), &filter, &everything())
        .await;
    let paths = found
        .unwrap()
        .items
        .into_iter()
        .map(|entry| entry.review.path);
    assert_eq!(Vec::from_iter(paths), ["orders.reach_at"]);
}

async fn an_upgrade_gives_back_the_declared_kind_and_the_history(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(described("One")).await;
    rule(&shop, in_full(Decision::Approve, "contact")).await;
    shop.wait(DAY).await;
    shop.publish(described("Two")).await;
    rule(&shop, in_full(Decision::Reject, "contact")).await;
    read_for(&shop, "report", "Ads").await;
    decide_access(&shop, Decision::Reject).await;
    upgrade(&shop, &[]).await;
    assert_eq!(field(&shop).await.declared_as.as_deref(), Some("email"));
    let history = history(&shop).await;
    assert_eq!(
        Vec::from_iter(history.iter().map(|line| &line[..8])),
        ["rejected", "approved"]
    );
    let events = shop
        .catalog
        .personal_data()
        .access_history(&admin(), &access(&shop).await)
        .await;
    assert_says(&events.unwrap().items[0].summary, "rejected the access");
}

async fn a_rejected_field_stays_rejected_through_edits_until_governance_decides(
    database: TestDatabase,
) {
    let shop = Shop::empty(database).await;
    shop.publish(described("One")).await;
    rule(&shop, in_full(Decision::Reject, "sensitive")).await;
    assert_eq!(queue(&shop).await, CLEAR);
    for text in ["Two", "Three"] {
        shop.publish(described(text)).await;
        let review = field(&shop).await;
        assert_eq!(
            (review.state, review.changed),
            (ReviewState::Rejected, true)
        );
        assert_eq!(
            (review.comment.as_deref(), review.category.as_deref()),
            (Some("Hash it"), Some("sensitive"))
        );
        assert_eq!(queue(&shop).await, ["orders.reach_at"]);
        assert_eq!(tasks(&shop, "payments").await, [TaskKind::RejectedField]);
    }
    assert_eq!(
        shop.times_told("privacy", NoticeKind::PiiReviewNeeded)
            .await,
        2
    );
    rule(&shop, in_full(Decision::Reject, "sensitive")).await;
    assert_eq!(queue(&shop).await, CLEAR);

    shop.publish(Orders::new("", &["total, logicalType: integer"]))
        .await;
    shop.publish(described("Four")).await;
    assert_eq!(shop.reviews().await, ["orders.reach_at rejected"]);
    rule(&shop, Decision::Approve.into()).await;
    shop.publish(described("Five")).await;
    let review = field(&shop).await;
    assert_eq!(
        (review.state, review.category.as_deref()),
        (ReviewState::Pending, Some("sensitive"))
    );
    let history = history(&shop).await;
    let verbs = history.iter().map(|line| line.split(' ').next().unwrap());
    assert_eq!(
        Vec::from_iter(verbs),
        ["changed", "approved", "rejected", "changed", "rejected"]
    );
}

async fn an_earlier_approval_does_not_come_back_over_a_rejection(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(described("One")).await;
    shop.decide("reach_at", Decision::Approve).await;
    shop.publish(described("Two")).await;
    shop.decide("reach_at", Decision::Reject).await;
    shop.publish(described("One")).await;
    assert_eq!(shop.reviews().await, ["orders.reach_at rejected"]);
}

async fn a_rejected_access_stands_whatever_the_team_or_the_contract_does(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &[CONTACT, "phone"])).await;
    read_for(&shop, "report", "Ads").await;
    decide_access(&shop, Decision::Reject).await;
    let stands = async |is_changed: bool| {
        let review = access(&shop).await;
        assert_eq!(
            (review.state, review.changed),
            (ReviewState::Rejected, is_changed)
        );
        let counts = shop
            .catalog
            .personal_data()
            .pii_counts(&admin())
            .await
            .unwrap();
        assert_eq!(counts.pending_access, usize::from(is_changed));
        let rejection = shop.subscription("marketing").await.rejection;
        assert_eq!(rejection.as_deref(), Some("Use the id"));
        assert_eq!(tasks(&shop, "marketing").await, [TaskKind::RejectedAccess]);
        assert_eq!(tasks(&shop, "payments").await, [TaskKind::RejectedReader]);
    };
    read_for(&shop, "report", "Ads.").await;
    stands(false).await;
    shop.decide("phone", Decision::Approve).await;
    stands(true).await;
    decide_access(&shop, Decision::Reject).await;
    stands(false).await;
    read_for(&shop, "report", "Invoices").await;
    stands(true).await;
    shop.catalog
        .subscribing()
        .unsubscribe(shop.team("marketing"), REPORT)
        .await
        .unwrap();
    assert_eq!(tasks(&shop, "payments").await, []);
    read_for(&shop, "report", "Receipts").await;
    stands(true).await;
    decide_access(&shop, Decision::Approve).await;
    assert_eq!(shop.subscription("marketing").await.rejection, None);
    assert_eq!(tasks(&shop, "marketing").await, []);

    read_for(&shop, "another", "Ads").await;
    shop.subscribe("finance", &[]).await;
    let mut rejections = Vec::new();
    for review in &accesses(&shop, AccessFilter::default()).await[1..] {
        let events = shop
            .catalog
            .personal_data()
            .access_history(&admin(), review)
            .await
            .unwrap()
            .items;
        rejections.push(
            events
                .iter()
                .filter(|event| event.summary.starts_with("rejected"))
                .count(),
        );
    }
    assert_eq!(rejections, [2, 0]);
}

async fn an_approved_access_outlasts_a_full_stop_and_not_another_purpose(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(described("One")).await;
    read_for(&shop, "report", "Invoices").await;
    decide_access(&shop, Decision::Approve).await;
    read_for(&shop, "report", "invoices.").await;
    assert_eq!(access(&shop).await.state, ReviewState::Approved);
    read_for(&shop, "report", "Ads").await;
    assert_eq!(access(&shop).await.state, ReviewState::Pending);
    let evidence = shop
        .catalog
        .evidence()
        .get(&admin(), "orders")
        .await
        .unwrap();
    let states = evidence.access.items.iter().map(|review| review.state);
    assert_eq!(
        Vec::from_iter(states),
        [ReviewState::Pending, ReviewState::Approved]
    );
}

fn many(suffix: &str) -> Vec<String> {
    Vec::from_iter((0..17).map(|number| format!("buyer{number}_email{suffix}")))
}

fn orders(fields: &[String]) -> Orders {
    Orders::new("", &Vec::from_iter(fields.iter().map(String::as_str)))
}

async fn the_record_has_every_field_and_outlives_the_subscription(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(orders(&many(", tags: [pii]"))).await;
    let names = many("");
    shop.subscribe(
        "marketing",
        &Vec::from_iter(names.iter().map(String::as_str)),
    )
    .await;
    decide_access(&shop, Decision::Approve).await;
    shop.catalog
        .subscribing()
        .unsubscribe(shop.team("marketing"), REPORT)
        .await
        .unwrap();
    for kind in ["access.decided", "subscription.started"] {
        let summary = &shop.events(kind).await[0].summary;
        assert_eq!(summary.matches("_email`").count(), 17, "{summary}");
    }
    let evidence = shop
        .catalog
        .evidence()
        .get(&admin(), "orders")
        .await
        .unwrap();
    let [review] = evidence.access.items.as_slice() else {
        panic!("not one access")
    };
    assert_eq!(
        (review.team.as_str(), review.fields.len()),
        ("marketing", 17)
    );
    assert_eq!(
        (review.state, review.closed_at),
        (ReviewState::Approved, Some(shop.clock.now()))
    );
    assert_eq!(evidence.subscriptions.items[0].kind, "subscription.ended");
}

async fn deciding_many_fields_one_by_one_sends_one_notice(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let mut names = many("");
    shop.publish(orders(&names)).await;
    shop.subscribe("marketing", &[]).await;
    for name in &names {
        shop.decide(name, Decision::Approve).await;
    }
    assert_eq!(access(&shop).await.fields.len(), 17);
    assert_eq!(
        shop.times_told("privacy", NoticeKind::AccessReviewNeeded)
            .await,
        1
    );

    names.extend(["phone", "iban"].map(str::to_owned));
    shop.publish(orders(&names)).await;
    shop.decide("phone", Decision::Approve).await;
    shop.decide("iban", Decision::Dismiss).await;
    assert_eq!(shop.times_told("payments", NoticeKind::PiiCleared).await, 1);
    assert_says(
        &shop.last_told("payments").await,
        "`orders.phone` and `orders.iban`",
    );
}

async fn a_retired_contract_leaves_the_queue_and_the_counts_agree_with_it(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let text = Orders::new("", &[CONTACT, "phone"]);
    shop.publish(&text).await;
    shop.subscribe("marketing", &[]).await;
    shop.decide("reach_at", Decision::Approve).await;
    let counts = async || {
        let counts = shop
            .catalog
            .personal_data()
            .pii_counts(&admin())
            .await
            .unwrap();
        let waiting = shop
            .catalog
            .home()
            .waiting_reviews(shop.team("privacy"))
            .await
            .unwrap();
        assert_eq!(counts.pending, queue(&shop).await.len());
        [counts.pending, counts.total, counts.pending_access, waiting]
    };
    assert_eq!(counts().await, [1, 2, 1, 2]);
    shop.ship(text.status("retired")).await;
    assert_eq!(counts().await, [0; 4]);
    let told = shop.told("privacy").await;
    shop.wait(400 * DAY).await;
    assert_eq!(shop.told("privacy").await, told);
    assert_eq!(
        shop.reviews().await,
        ["orders.reach_at approved", "orders.phone pending"]
    );
}

async fn a_detail_is_kept_when_left_out_and_emptied_when_asked(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(described("One")).await;
    let all = rule(&shop, in_full(Decision::Approve, "contact"))
        .await
        .conditions();
    assert_eq!(all.len(), 3);
    assert_eq!(
        rule(&shop, Decision::Approve.into()).await.conditions(),
        all
    );
    let emptying = Ruling {
        retention: Some(String::new()),
        clear: vec![Detail::LegalBasis, Detail::Handling],
        ..Decision::Approve.into()
    };
    assert_eq!(rule(&shop, emptying).await.conditions(), CLEAR);
    assert_says(
        &history(&shop).await[0],
        "legal basis: not stated; retention: not stated",
    );
}

async fn without_governance_an_admin_from_outside_decides(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let governance = Some(false);
    change_team(
        &shop,
        "privacy",
        TeamChange {
            governance,
            ..TeamChange::default()
        },
    )
    .await;
    shop.publish(Orders::new("", &["id", "total", "note", CONTACT]))
        .await;
    assert_says(
        &shop.last_told("admins").await,
        "an admin from outside payments decides",
    );
    let admin_in = |team: &str| Actor {
        admin: true,
        ..shop.team(team).clone()
    };
    let approve = async |actor: &Actor| {
        shop.catalog
            .personal_data()
            .decide_pii_reviews(actor, &[1], &Decision::Approve.into())
            .await
    };
    for (actor, waiting) in [(admin_in("payments"), 0), (admin_in("fraud"), 1)] {
        assert_eq!(
            shop.catalog.home().waiting_reviews(&actor).await.unwrap(),
            waiting
        );
    }
    for actor in [&admin_in("payments"), shop.team("fraud")] {
        assert_refused(approve(actor).await, "forbidden", "by an admin");
    }
    approve(&admin_in("fraud")).await.unwrap();
    shop.release(1).await.unwrap();

    shop.subscribe("marketing", &[]).await;
    let id = access(&shop).await.id;
    let allow = async |actor: Actor| {
        shop.catalog
            .personal_data()
            .decide_access(&actor, id, Decision::Approve, None)
            .await
    };
    assert_refused(
        allow(admin_in("marketing")).await,
        "forbidden",
        "outside marketing",
    );
    allow(admin_in("fraud")).await.unwrap();
}

async fn a_stale_decision_is_refused_and_a_publish_is_not(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &[CONTACT, "phone"])).await;
    read_for(&shop, "report", "Ads").await;
    let (privacy, seen) = (
        shop.team("privacy"),
        shop.catalog.audit().last_event().await.unwrap(),
    );
    let page = || shop.catalog.as_seen_at(seen);
    shop.decide("reach_at", Decision::Reject).await;
    decide_access(&shop, Decision::Reject).await;

    let both = page()
        .personal_data()
        .decide_pii_reviews(privacy, &[1, 2], &Decision::Approve.into())
        .await;
    assert!(matches!(both, Err(Error::Stale(_))), "{both:?}");
    let allowed = page()
        .personal_data()
        .decide_access(privacy, 1, Decision::Approve, None)
        .await;
    assert!(matches!(allowed, Err(Error::Stale(_))), "{allowed:?}");
    assert_eq!(
        shop.reviews().await,
        ["orders.reach_at rejected", "orders.phone pending"]
    );
    page()
        .personal_data()
        .decide_pii_reviews(privacy, &[2], &Decision::Approve.into())
        .await
        .unwrap();
    let reworded = Orders::new("", &[&format!("{CONTACT}, description: Hashed"), "phone"]);
    page()
        .publishing()
        .publish(shop.owner(), &document(reworded))
        .await
        .unwrap();
    assert_eq!(queue(&shop).await, ["orders.reach_at"]);
}

async fn no_pii_means_that_no_field_is_marked(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish(Orders::new("", &["phone", "loyalty_number"]))
        .await;
    let found_by = async || {
        let mut values = Vec::new();
        for value in ["true", "false", "suspected", "unreviewed"] {
            let found = crate::search::find(&shop.catalog, &format!("pii:{value}")).await;
            values.extend(found.first().map(|_| value));
        }
        let reviews = shop
            .catalog
            .personal_data()
            .field_reviews(&admin(), "orders")
            .await
            .unwrap();
        let is_marked = reviews.values().any(|review| review.mark().is_some());
        assert_eq!(values.contains(&"false"), !is_marked);
        values
    };
    assert_eq!(found_by().await, ["suspected", "unreviewed"]);
    shop.decide("phone", Decision::Dismiss).await;
    assert_eq!(found_by().await, ["false"]);
    let terms = [("loyalty number".to_owned(), "other".to_owned())];
    shop.catalog
        .pii_terms()
        .set(&admin(), &terms)
        .await
        .unwrap();
    assert_eq!(found_by().await, ["suspected", "unreviewed"]);
    shop.decide("loyalty_number", Decision::Approve).await;
    assert_eq!(found_by().await, ["true"]);
}
