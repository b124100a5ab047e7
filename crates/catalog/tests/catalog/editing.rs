//! Two people of one team who edit a contract or its proposal at once.

use api::Answer;
use catalog::proposals::Details;
use catalog::publishing::{EditConflict, Publish, Seen};
use testing::{DAY, Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_stale_revision_replaces_neither_text_nor_details_nor_an_ack,
    a_publish_does_not_replace_an_unseen_proposal_that_it_matches,
    a_revision_of_an_outdated_proposal_must_see_the_hotfix,
    an_edit_keeps_its_id,
    a_form_gets_no_text_of_another_contract,
    the_verdict_on_a_revision_says_what_saving_does,
    naming_another_team_is_no_transfer,
);

fn from_form(text: impl ToString, notes: Option<&str>) -> Publish {
    let details = Details {
        notes: notes.map(str::to_owned),
        is_complete: true,
        ..Details::default()
    };
    with_details(text, details)
}

impl Shop {
    async fn open_revise(&self) -> Seen {
        Seen::revising(&self.proposal(1).await.proposal)
    }

    async fn save(&self, request: &Publish, seen: &Seen) -> catalog::Result<()> {
        let saved = self
            .catalog
            .publishing()
            .revise_over(self.owner(), 1, request, Some(seen));
        saved.await.map(drop)
    }

    async fn missed(&self, request: &Publish, revising: Option<i64>, seen: &Seen) -> EditConflict {
        let found = self
            .catalog
            .publishing()
            .edit_conflict(self.owner(), request, revising, seen);
        found.await.unwrap().expect("something unseen")
    }
}

async fn a_stale_revision_replaces_neither_text_nor_details_nor_an_ack(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let mine = from_form(format!("# Mine\n{}", without_total()), None);
    let mut timed = from_form(only_id(), Some("Theirs"));
    timed.details.release_at = Some(shop.after(20 * DAY));
    let revisions = [
        from_form(only_id(), None),
        from_form(only_id(), Some("Theirs")),
        timed,
        from_form(only_id(), None),
    ];
    for theirs in revisions {
        let seen = shop.open_revise().await;
        for _sent_twice in 0..2 {
            shop.save(&theirs, &seen).await.unwrap();
        }
        shop.answer("fraud", 1, Answer::Ack).await;
        let stored = shop.open_revise().await;
        assert_refused(shop.save(&mine, &seen).await, "conflict", "was revised");
        assert_eq!(shop.open_revise().await, stored);
        assert_eq!(shop.consumer(1, "fraud").await.answer, Some(Answer::Ack));
        assert_eq!(shop.missed(&mine, Some(1), &seen).await.once_merged, stored);
    }
    // An answer or a comment alone overwrites nothing.
    let seen = shop.open_revise().await;
    shop.answer("finance", 1, Answer::Ack).await;
    shop.save(&mine, &seen).await.unwrap();
}

async fn a_publish_does_not_replace_an_unseen_proposal_that_it_matches(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let (catalog, owner) = (&shop.catalog, shop.owner());
    let theirs = Orders::new("2.0.0", &["id", "note", "tax"]);
    shop.send(&from_form(&theirs, Some("Theirs")))
        .await
        .unwrap();
    shop.answer("finance", 1, Answer::Ready).await;
    let seen = catalog
        .publishing()
        .basis(owner, "orders")
        .await
        .unwrap()
        .seen;
    let mut other_notes = document(&theirs);
    other_notes.details.notes = Some("Mine".to_owned());
    let mine = document(without_total());
    for request in [&mine, &other_notes] {
        let refused = catalog
            .publishing()
            .publish_over(owner, request, Some(&seen))
            .await;
        assert_refused(refused, "conflict", "Proposal 1 asks for the same change");
    }
    let as_new = catalog
        .publishing()
        .publish_over(owner, &mine, Some(&Seen::nothing()))
        .await;
    assert_refused(as_new, "conflict", "exists already");
    assert_eq!(shop.version().await, "1.0.0");

    let missed = shop.missed(&mine, None, &seen).await;
    assert_eq!(missed.started_from, Some(first().to_string().into_bytes()));
    let proposal = missed.proposal.unwrap();
    assert_eq!(proposal.source, theirs.to_string().into_bytes());
    assert_eq!(proposal.revision.details.notes, "Theirs");
    let agreed = Some(&missed.once_overruled);
    catalog
        .publishing()
        .publish_over(owner, &mine, agreed)
        .await
        .unwrap();
    assert_eq!(shop.version().await, "2.0.0");
}

async fn a_revision_of_an_outdated_proposal_must_see_the_hotfix(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    let before = shop.open_revise().await;
    shop.publish(Orders::new("1.1.0", &["id", "total", "note", "tax"]))
        .await;
    let seen = shop.open_revise().await;
    let mine = from_form(format!("# Reworded\n{}", without_total()), None);
    assert_refused(shop.save(&mine, &seen).await, "conflict", "is now 1.1.0");
    let missed = shop.missed(&mine, Some(1), &seen).await;
    assert_eq!(missed.changes[0].path, "orders.tax");

    let both = from_form(Orders::new("2.0.0", &["id", "note", "tax"]), None);
    shop.save(&both, &missed.once_merged).await.unwrap();
    // Merging that revision brings the hotfix with it. Overruling it does not.
    let missed = shop.missed(&mine, Some(1), &before).await;
    assert_eq!(missed.once_merged, shop.open_revise().await);
    let refused = shop.save(&mine, &missed.once_overruled).await;
    assert_refused(refused, "conflict", "is now 1.1.0");
}

async fn an_edit_keeps_its_id(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let (catalog, owner) = (&shop.catalog, shop.owner());
    let seen = catalog
        .publishing()
        .basis(owner, "orders")
        .await
        .unwrap()
        .seen;
    let other = document(with_id(first(), "sales"));
    let verdict = catalog
        .publishing()
        .gate_over(owner, &other, Some(&seen))
        .await;
    assert_refused(verdict, "invalid document", "keeps its id");
    let published = catalog
        .publishing()
        .publish_over(owner, &other, Some(&seen))
        .await;
    assert_refused(published, "invalid document", "keeps its id");
    assert_refused(
        catalog.contracts().get(owner, "sales").await,
        "not found",
        "sales",
    );
}

async fn a_form_gets_no_text_of_another_contract(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.publish(with_id(first(), "sales")).await;
    let other = shop
        .catalog
        .publishing()
        .basis(shop.owner(), "sales")
        .await
        .unwrap();
    let mut seen = shop.open_revise().await;
    let mut named = serde_json::json!(seen.proposal);
    named["digest"] = serde_json::json!(other.seen.version);
    seen.proposal = serde_json::from_value(named).unwrap();
    let missed = shop.missed(&document(only_id()), Some(1), &seen).await;
    assert_eq!(missed.started_from, Some(first().to_string().into_bytes()));
}

async fn the_verdict_on_a_revision_says_what_saving_does(database: TestDatabase) {
    let shop = Shop::proposing(database).await;
    shop.answer("finance", 1, Answer::Ack).await;
    let (catalog, owner) = (&shop.catalog, shop.owner());
    let effect = async |text: Orders| {
        let verdict = catalog
            .publishing()
            .gate_revision(owner, 1, &document(text))
            .await?;
        assert!(!verdict.passed);
        let effect = verdict.revision.unwrap();
        let restarts = effect.new_notice_ends_at.is_some();
        catalog::Result::Ok((effect.asked.join(" "), effect.voided.join(" "), restarts))
    };
    let retyped = ["id", "total, logicalType: boolean", "note"];
    for (text, asked, voided, restarts) in [
        (Orders::new("1.1.0", &FIELDS), "", "", false),
        (Orders::new("2.0.0", &["id", "note", "tax"]), "", "", false),
        (only_id(), "fraud", "", true),
        (Orders::new("2.0.0", &retyped), "finance", "finance", true),
    ] {
        let expected = (asked.to_owned(), voided.to_owned(), restarts);
        assert_eq!(effect(text).await.unwrap(), expected);
    }
    catalog.proposals().withdraw(owner, 1).await.unwrap();
    assert_refused(effect(only_id()).await, "conflict", "withdrawn");
}

async fn naming_another_team_is_no_transfer(database: TestDatabase) {
    let naming =
        |version, team| format!("{}team: {{name: {team}}}\n", Orders::new(version, &FIELDS));
    let shop = Shop::starting_with(database, naming("1.0.0", "payments")).await;
    shop.publish(naming("1.1.0", "marketing")).await;
    let told = shop.last_told("finance").await;
    assert_says(
        &told,
        "`marketing` instead of `payments`, which is no transfer",
    );
    assert!(!told.contains("owner"), "{told}");
}
