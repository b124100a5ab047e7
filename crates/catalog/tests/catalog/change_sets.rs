//! The proposals of one team and one branch: one notice, one answer and one release.

use api::{Answer, ChangeSet, ChangeSetQuery, NewAnswer, Published};
use catalog::Result;
use catalog::notifications::{ChannelKind, ChannelScope, Courier, CourierOptions, NewChannel};
use catalog::outbox::NoticeKind;
use catalog::publishing::Publish;
use testing::tables::{BRANCH, TABLES, before, from_branch, renamed, renamed_to, table};
use testing::{DAY, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    each_step_is_one_notice_for_each_team,
    a_push_that_opens_revises_and_withdraws_is_one_notice,
    reminders_expiry_and_withdrawal_come_once,
    a_notice_that_turns_urgent_reaches_the_channels_for_action,
    reviews_and_the_tasks_after_a_release_come_once,
    a_long_notice_is_cut_short_and_keeps_its_deadline,
    an_answer_covers_only_what_was_seen,
    a_refused_answer_answers_nothing,
    a_publish_releases_all_or_none,
    a_publish_without_one_member_releases_none,
    a_publish_that_breaks_more_revises_and_holds,
    the_release_button_takes_all_that_was_seen_or_none,
    two_teams_may_have_one_branch_name,
    a_transferred_contract_leaves_the_set,
    a_branch_name_that_is_used_again_starts_anew,
    a_refused_document_does_not_stop_the_others,
    a_purge_reaches_the_joint_notice,
    a_pull_request_is_linked_only_by_a_plain_address,
    the_upgrade_groups_open_proposals,
);

/// Change set 1 has the proposals 1 to 6.
async fn renaming(database: TestDatabase) -> Shop {
    let shop = Shop::empty(database).await;
    shop.publish_tables().await;
    shop.propose_branch(TABLES.map(renamed)).await;
    shop
}

impl Shop {
    async fn set(&self, number: i64) -> ChangeSet {
        self.catalog
            .change_sets()
            .get(&admin(), number)
            .await
            .unwrap()
    }

    async fn answer_set(&self, team: &str, new: NewAnswer) -> Result<()> {
        self.catalog
            .change_sets()
            .answer(self.team(team), 1, &new, None)
            .await
    }

    async fn all_are_ready(&self) {
        for team in ["finance", "fraud"] {
            self.answer_set(team, Answer::Ready.into()).await.unwrap();
        }
    }

    async fn publish_set(&self, documents: impl IntoIterator<Item = String>) -> Vec<Published> {
        let (publishing, requests) = (self.catalog.publishing(), from_branch(documents));
        let outcomes = publishing.publish_branch(self.owner(), &requests).await;
        Vec::from_iter(outcomes.unwrap().into_iter().map(Result::unwrap))
    }

    async fn table_versions(&self) -> Vec<String> {
        let mut versions = Vec::new();
        for id in TABLES {
            let summary = self.catalog.contracts().get(&admin(), id).await.unwrap();
            versions.push(summary.facts.version);
        }
        versions
    }

    /// The titles of the team's notices about proposals, oldest first.
    async fn titles(&self, team: &str) -> Vec<String> {
        let inbox = self.inbox(team).await.into_iter();
        inbox
            .filter(|own| own.proposal.is_some())
            .map(|own| own.title)
            .collect()
    }

    /// Marketing proposes the same rename of its own table, from a branch of the same name.
    async fn marketing_renames(&self) {
        let (publishing, marketing) = (self.catalog.publishing(), self.team("marketing"));
        publishing
            .publish(marketing, &document(before("leads")))
            .await
            .unwrap();
        self.read_field("finance", "leads", "customer").await;
        publishing
            .propose(marketing, &on_branch(renamed("leads"), BRANCH))
            .await
            .unwrap();
    }
}

fn reasons(published: &Published) -> Vec<String> {
    Vec::from_iter(published.blockers.iter().map(|own| own.reason.to_string()))
}

async fn each_step_is_one_notice_for_each_team(database: TestDatabase) {
    let shop = renaming(database).await;
    let [notice] = &shop.inbox("finance").await[..] else {
        panic!("{:?}", shop.titles("finance").await)
    };
    assert_eq!(
        (notice.kind, notice.link().as_str()),
        (NoticeKind::AnswerNeeded, "/change-sets/1")
    );
    for id in TABLES {
        assert_says(&notice.body, &format!("`{id}.customer`"));
    }
    assert!(
        notice
            .body
            .ends_with("One name for whoever pays\n\nThe notice ends on 15 March 2027, 09:00 UTC.")
    );
    assert_eq!(notice.body.matches("The notice ends").count(), 1);
    // Fraud hears of four tables before the one that asks it.
    let [notice] = &shop.inbox("fraud").await[..] else {
        panic!("{:?}", shop.titles("fraud").await)
    };
    assert_eq!(
        (notice.kind, notice.proposal, notice.change_set),
        (NoticeKind::AnswerNeeded, Some(5), Some(1))
    );
    assert_eq!(notice.body.matches("is proposed").count(), 5);
    let (notifications, finance) = (shop.catalog.notifications(), shop.team("finance"));
    assert_eq!(notifications.unread_count(finance).await.unwrap(), 1);
    let waiting = shop
        .catalog
        .proposals()
        .most_urgent_questions(finance, 10)
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(waiting.iter().map(|own| (own.whole_set(), own.proposals))),
        [(Some(1), 6)]
    );

    let events = shop.catalog.audit().last_event().await.unwrap();
    shop.propose_branch(TABLES.map(renamed)).await;
    assert_eq!(shop.catalog.audit().last_event().await.unwrap(), events);
    shop.answer_set("finance", Answer::Ack.into())
        .await
        .unwrap();
    shop.answer_set("finance", Answer::Ack.into())
        .await
        .unwrap();
    let set = shop.set(1).await;
    let teams = set
        .teams
        .iter()
        .map(|own| (own.team.as_str(), own.answer, own.unanswered.clone()));
    assert_eq!(
        Vec::from_iter(teams),
        [
            ("finance", Some(Answer::Ack), vec![]),
            ("fraud", None, vec![5])
        ]
    );
    assert_eq!(
        (set.may_ship, set.earliest_release_at),
        (false, Some(shop.after(14 * DAY)))
    );
    assert_eq!(shop.blockers(1).await, ["notice_running"]);
    assert_eq!(
        shop.blockers(5).await,
        ["awaiting_answer fraud", "notice_running"]
    );

    shop.answer_set("fraud", Answer::Ack.into()).await.unwrap();
    shop.wait(14 * DAY).await;
    assert!(shop.set(1).await.may_ship);
    shop.publish_set(TABLES.map(renamed)).await;
    let released = "6 contracts in `rename-customer` of payments were released";
    assert_eq!(
        shop.titles("finance").await,
        [
            "`rename-customer` of payments needs your answer on 6 contracts",
            released
        ]
    );
    assert_eq!(shop.inbox("finance").await.len(), 2);
    assert_eq!(
        shop.titles("fraud").await,
        ["Refunds 2.0.0 needs your answer", released]
    );
    assert_eq!(
        shop.titles("payments").await,
        [
            "6 contracts in `rename-customer` of payments: finance acknowledged",
            "Refunds 2.0.0: fraud acknowledged",
            "The notice has ended for 6 contracts in `rename-customer` of payments",
            released
        ]
    );
    // Each contract's own record has that its readers were told, and have read it.
    notifications
        .mark_read(finance, shop.inbox("finance").await[1].id)
        .await
        .unwrap();
    for id in TABLES {
        let evidence = shop.catalog.evidence().get(&admin(), id).await.unwrap();
        let read = evidence
            .notices
            .items
            .iter()
            .filter(|own| own.audience == "finance" && own.read_at.is_some());
        assert_eq!(read.count(), 2, "{id}");
    }
}

async fn a_push_that_opens_revises_and_withdraws_is_one_notice(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish_tables().await;
    shop.propose_branch(["carts", "invoices", "payouts"].map(renamed))
        .await;
    shop.answer_set("finance", Answer::Ack.into())
        .await
        .unwrap();
    let push = [
        before("carts"),
        renamed_to("invoices", "payer"),
        renamed("payouts"),
        renamed("receipts"),
    ];
    shop.propose_branch(push).await;
    assert_eq!(
        (
            shop.inbox("finance").await.len(),
            shop.inbox("fraud").await.len()
        ),
        (2, 2)
    );
    let notice = shop.last_told("finance").await;
    assert_says(&notice, "needs your answer on 2 contracts");
    assert_says(&notice, "your earlier answer no longer counts");
    assert_says(&notice, "Also: The proposal for Carts 2.0.0 was withdrawn");
    let set = shop.set(1).await;
    let finance = set.team("finance").unwrap();
    assert_eq!(
        (&finance.proposals, &finance.unanswered),
        (&vec![2, 3, 4], &vec![2, 4])
    );
}

async fn reminders_expiry_and_withdrawal_come_once(database: TestDatabase) {
    let shop = renaming(database).await;
    shop.answer("finance", 2, Answer::Ack).await;
    for (days, reminders) in [(7, 1), (6, 2), (1, 3)] {
        shop.wait(days * DAY).await;
        assert_eq!(
            shop.times_told("finance", NoticeKind::Reminder).await,
            reminders
        );
    }
    assert_says(
        &shop.last_told("finance").await,
        "still needs your answer on 5 contracts",
    );
    // A reminder of one proposal also leads to the page on which to answer them all.
    assert_eq!(
        shop.inbox("fraud").await.pop().unwrap().link(),
        "/change-sets/1"
    );
    assert_eq!(shop.told("admins").await, [NoticeKind::NoticeEnded]);
    shop.wait(30 * DAY).await;
    assert_eq!(shop.times_told("finance", NoticeKind::Expired).await, 1);
    assert_refused(
        shop.answer_set("finance", Answer::Ack.into()).await,
        "conflict",
        "too late",
    );

    shop.propose_branch(TABLES.map(renamed)).await;
    let proposals = shop.catalog.proposals();
    assert_eq!(
        proposals
            .withdraw_ref(shop.owner(), BRANCH, None)
            .await
            .unwrap()
            .len(),
        6
    );
    assert_eq!(shop.times_told("finance", NoticeKind::Withdrawn).await, 1);
    assert_says(
        &shop.last_told("finance").await,
        "6 proposals in `rename-customer` of payments were withdrawn",
    );
}

async fn a_notice_that_turns_urgent_reaches_the_channels_for_action(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish_tables().await;
    let (notifications, fraud) = (shop.catalog.notifications(), shop.team("fraud"));
    let courier = Courier::new(CourierOptions::default());
    for (name, scope) in [
        ("all", ChannelScope::Everything),
        ("urgent", ChannelScope::Action),
    ] {
        let channel = NewChannel {
            kind: ChannelKind::Slack,
            address: format!("https://chat.example.com/{name}"),
            scope: Some(scope),
        };
        notifications
            .add_channel(fraud, "fraud", &channel, &courier)
            .await
            .unwrap();
    }
    shop.propose_branch(TABLES.map(renamed)).await;
    let sent = notifications
        .deliveries(fraud, "fraud", &everything())
        .await
        .unwrap()
        .items;
    assert_eq!(
        Vec::from_iter(sent.iter().map(|own| own.title.as_str())),
        ["Refunds 2.0.0 needs your answer"; 2]
    );
    assert_eq!(sent[0].event, sent[1].event);
}

async fn reviews_and_the_tasks_after_a_release_come_once(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish_tables().await;
    let personal = |id| table(id, "1.1.0", &["id", "customer", "note", "customer_email"]);
    shop.propose_branch(TABLES.map(personal)).await;
    assert_eq!(
        shop.titles("privacy").await,
        ["6 contracts in `rename-customer` of payments wait for governance"]
    );

    let removed = TABLES.map(|id| table(id, "2.0.0", &["id", "note"]));
    shop.propose_branch(removed.clone()).await;
    shop.all_are_ready().await;
    let earlier = shop.inbox("finance").await.len();
    shop.publish_set(removed).await;
    assert_eq!(
        shop.told("finance").await[earlier..],
        [NoticeKind::Released]
    );
    let notice = shop.last_told("finance").await;
    assert_eq!(
        notice.matches("Also: Choose what `report` reads").count(),
        6,
        "{notice}"
    );
}

async fn a_long_notice_is_cut_short_and_keeps_its_deadline(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let ids = Vec::from_iter((0..25).map(|number| format!("table{number}")));
    for id in &ids {
        shop.publish(before(id)).await;
        shop.read_field("finance", id, "customer").await;
    }
    shop.propose_branch(ids.iter().map(|id| renamed(id))).await;
    assert_eq!(shop.inbox("finance").await.len(), 1);
    let notice = shop.last_told("finance").await;
    assert_says(&notice, "on 25 contracts");
    assert_says(&notice, "And 15 more contracts.");
    assert!(
        notice.ends_with("The notice ends on 15 March 2027, 09:00 UTC."),
        "{notice}"
    );
}

async fn an_answer_covers_only_what_was_seen(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish_tables().await;
    shop.propose_branch(["carts", "invoices"].map(renamed))
        .await;
    let as_seen = async || NewAnswer {
        fingerprint: Some(
            shop.set(1)
                .await
                .team("finance")
                .unwrap()
                .fingerprint
                .clone(),
        ),
        ..Answer::Ack.into()
    };
    for meanwhile in [
        renamed("payouts"),
        renamed_to("carts", "payer"),
        before("invoices"),
    ] {
        let stale = as_seen().await;
        shop.propose_branch([meanwhile]).await;
        assert_refused(
            shop.answer_set("finance", stale).await,
            "conflict",
            "nothing was answered",
        );
    }
    assert!(shop.events("proposal.answered").await.is_empty());

    // What does not affect the team does not stop it.
    let seen = as_seen().await;
    shop.propose_branch([table("returns", "2.0.0", &["customer", "note"])])
        .await;
    shop.answer_set("finance", seen).await.unwrap();
    assert_eq!(
        shop.set(1).await.team("finance").unwrap().answer,
        Some(Answer::Ack)
    );

    // Nor does an answer reach forward.
    shop.propose_branch([renamed("receipts")]).await;
    assert_eq!(
        shop.blockers(5).await,
        ["awaiting_answer finance", "notice_running"]
    );
    let (change_sets, finance) = (shop.catalog.change_sets(), shop.team("finance"));
    change_sets
        .answer(finance, 1, &saying(Answer::Object), Some(&[5]))
        .await
        .unwrap();
    assert_eq!(shop.blockers(1).await, ["notice_running"]);
    assert_eq!(
        shop.set(1).await.team("finance").unwrap().answer,
        Some(Answer::Object)
    );
}

async fn a_refused_answer_answers_nothing(database: TestDatabase) {
    let shop = renaming(database).await;
    let (change_sets, rows) = (shop.catalog.change_sets(), raw::dump(&shop.database).await);
    assert_refused(
        shop.answer_set("finance", Answer::Object.into()).await,
        "invalid comment",
        "hurt",
    );
    assert_refused(
        shop.answer_set("marketing", Answer::Ack.into()).await,
        "forbidden",
        "does not ask marketing",
    );
    let for_finance = NewAnswer {
        team: Some("finance".to_owned()),
        ..Answer::Ack.into()
    };
    assert_refused(
        shop.answer_set("platform", for_finance).await,
        "forbidden",
        "Only members",
    );
    let (fraud, ack) = (shop.team("fraud"), Answer::Ack.into());
    assert_refused(
        change_sets.answer(fraud, 1, &ack, Some(&[1])).await,
        "invalid proposals",
        "None of these",
    );
    assert_refused(
        change_sets.answer(fraud, 2, &ack, None).await,
        "not found",
        "no change set 2",
    );
    assert_eq!(raw::dump(&shop.database).await, rows);
}

async fn a_publish_releases_all_or_none(database: TestDatabase) {
    let shop = renaming(database).await;
    shop.answer_set("finance", Answer::Ready.into())
        .await
        .unwrap();
    let held = shop.publish_set(TABLES.map(renamed)).await;
    assert_eq!(shop.table_versions().await, ["1.0.0"; 6]);
    assert!(
        held.iter()
            .all(|own| own.status == api::PublishStatus::Proposed)
    );
    assert_eq!(reasons(&held[0]), ["change_set"]);
    assert_says(&held[0].blockers[0].message, "waits for `refunds`");
    assert_eq!(reasons(&held[4]), ["awaiting_answer", "notice_running"]);
    assert_eq!(shop.blockers(1).await, CLEAR);

    shop.answer_set("fraud", Answer::Ready.into())
        .await
        .unwrap();
    for status in ["published", "unchanged"] {
        let outcomes = shop.publish_set(TABLES.map(renamed)).await;
        assert_eq!(
            Vec::from_iter(outcomes.iter().map(|own| own.status.as_str())),
            [status; 6]
        );
    }
    assert_eq!(shop.table_versions().await, ["2.0.0"; 6]);
}

async fn a_publish_without_one_member_releases_none(database: TestDatabase) {
    let shop = renaming(database).await;
    shop.all_are_ready().await;
    // Left out, as it was before, and unreadable.
    for last in [
        None,
        Some(before("returns")),
        Some("id: [returns".to_owned()),
    ] {
        let requests = from_branch(TABLES[..5].iter().map(|id| renamed(id)).chain(last));
        let outcomes = shop
            .catalog
            .publishing()
            .publish_branch(shop.owner(), &requests)
            .await;
        let first = outcomes.unwrap().remove(0).unwrap();
        assert_says(
            &first.blockers[0].message,
            "no document here matches proposal 6 of `returns`",
        );
        assert_eq!(shop.table_versions().await, ["1.0.0"; 6]);
    }
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 6)
        .await
        .unwrap();
    shop.publish_set(TABLES[..5].iter().map(|id| renamed(id)))
        .await;
    assert_eq!(shop.table_versions().await[..5], ["2.0.0"; 5]);
}

async fn a_publish_that_breaks_more_revises_and_holds(database: TestDatabase) {
    let shop = renaming(database).await;
    shop.all_are_ready().await;
    let mut documents = TABLES.map(renamed);
    documents[5] = renamed_to("returns", "payer");
    let held = shop.publish_set(documents.clone()).await;
    assert_eq!(
        (held[5].proposal, shop.set(1).await.proposals.len()),
        (Some(6), 6)
    );
    assert_eq!(shop.table_versions().await, ["1.0.0"; 6]);
    shop.answer_set("finance", Answer::Ready.into())
        .await
        .unwrap();
    shop.publish_set(documents).await;
    assert_eq!(shop.table_versions().await, ["2.0.0"; 6]);
}

async fn the_release_button_takes_all_that_was_seen_or_none(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish_tables().await;
    shop.propose_branch(TABLES[..5].iter().map(|id| renamed(id)))
        .await;
    let (change_sets, owner) = (shop.catalog.change_sets(), shop.owner());
    shop.answer_set("finance", Answer::Ready.into())
        .await
        .unwrap();
    assert_refused(
        change_sets.release(owner, 1, None).await,
        "blocked",
        "`refunds`: fraud has not answered",
    );
    assert_eq!(shop.table_versions().await, ["1.0.0"; 6]);

    let seen = shop.set(1).await.fingerprint;
    shop.propose_branch([renamed("returns")]).await;
    shop.all_are_ready().await;
    assert_refused(
        change_sets.release(owner, 1, Some(&seen)).await,
        "conflict",
        "has joined",
    );
    assert_refused(
        change_sets.withdraw(owner, 1, Some(&seen)).await,
        "conflict",
        "has joined",
    );
    assert_refused(
        change_sets.release(shop.team("finance"), 1, None).await,
        "forbidden",
        "payments",
    );
    let seen = shop.set(1).await.fingerprint;
    change_sets.release(owner, 1, Some(&seen)).await.unwrap();
    assert_eq!(shop.table_versions().await, ["2.0.0"; 6]);
    assert_refused(
        change_sets.release(owner, 1, None).await,
        "conflict",
        "too late",
    );
}

async fn two_teams_may_have_one_branch_name(database: TestDatabase) {
    let shop = renaming(database).await;
    shop.marketing_renames().await;
    let query = ChangeSetQuery {
        git_ref: BRANCH.to_owned(),
        owner: None,
    };
    let sets = shop
        .catalog
        .change_sets()
        .of_branch(&admin(), &query)
        .await
        .unwrap();
    let sets = sets
        .iter()
        .map(|own| (own.number, own.owner.as_str(), own.proposals.len()));
    assert_eq!(
        Vec::from_iter(sets),
        [(1, "payments", 6), (2, "marketing", 1)]
    );
    assert_eq!(
        shop.inbox("finance").await.pop().unwrap().link(),
        "/proposals/7"
    );

    shop.all_are_ready().await;
    shop.publish_set(TABLES.map(renamed)).await;
    assert_eq!(shop.table_versions().await, ["2.0.0"; 6]);
    assert_eq!(
        shop.blockers(7).await,
        ["awaiting_answer finance", "notice_running"]
    );
}

async fn a_transferred_contract_leaves_the_set(database: TestDatabase) {
    let shop = renaming(database).await;
    shop.marketing_renames().await;
    let ownership = shop.catalog.ownership();
    ownership
        .offer(shop.owner(), "carts", "marketing")
        .await
        .unwrap();
    ownership
        .accept(shop.team("marketing"), "carts")
        .await
        .unwrap();
    let numbers = |set: ChangeSet| Vec::from_iter(set.open().map(|own| own.proposal.number));
    assert_eq!(numbers(shop.set(1).await), [2, 3, 4, 5, 6]);
    assert_eq!(numbers(shop.set(2).await), [1, 7]);
}

async fn a_branch_name_that_is_used_again_starts_anew(database: TestDatabase) {
    let shop = renaming(database).await;
    shop.catalog
        .change_sets()
        .withdraw(shop.owner(), 1, None)
        .await
        .unwrap();
    shop.propose_branch(["carts", "returns"].map(renamed)).await;
    assert_eq!(
        (
            shop.set(1).await.open().count(),
            shop.set(1).await.proposals.len()
        ),
        (0, 6)
    );
    assert_eq!(shop.set(2).await.proposals.len(), 2);
    // A proposal without a branch joins when the branch takes it over.
    assert_eq!(shop.publish(renamed("payouts")).await.proposal, Some(9));
    assert_eq!(shop.proposal(9).await.proposal.change_set, None);
    shop.propose_branch([renamed("payouts")]).await;
    assert_eq!(shop.proposal(9).await.proposal.change_set, Some(2));
}

async fn a_refused_document_does_not_stop_the_others(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish_tables().await;
    let (publishing, owner) = (shop.catalog.publishing(), shop.owner());
    let too_low = renamed("invoices").replace("2.0.0", "1.0.1");
    let safe = table("receipts", "1.1.0", &["id", "customer", "note", "tax"]);
    let requests = from_branch([
        renamed("carts"),
        too_low,
        "id: [".to_owned(),
        safe,
        renamed("returns"),
    ]);
    assert_eq!(
        publishing.branch_members(owner, &requests).await.unwrap(),
        [0, 4]
    );
    let outcomes = publishing.propose_branch(owner, &requests).await.unwrap();
    let outcomes = outcomes
        .into_iter()
        .map(|own| own.ok().map(|own| own.proposal));
    assert_eq!(
        Vec::from_iter(outcomes),
        [Some(Some(1)), None, None, Some(None), Some(Some(2))]
    );
    // A file that is back as it was still concerns the set, whose proposal it ends.
    let reverted = from_branch([before("invoices"), before("carts")]);
    assert_eq!(
        publishing.branch_members(owner, &reverted).await.unwrap(),
        [1]
    );

    let twice = from_branch([renamed("payouts"), renamed_to("payouts", "payer")]);
    assert_refused(
        publishing.propose_branch(owner, &twice).await,
        "invalid documents",
        "`payouts`",
    );
    let without_ref = [Publish::new(renamed("payouts"))];
    assert_refused(
        publishing.propose_branch(owner, &without_ref).await,
        "invalid ref",
        "required",
    );
}

async fn a_purge_reaches_the_joint_notice(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    shop.publish_tables().await;
    let mut requests = from_branch(TABLES.map(renamed));
    requests[3].details.reason = Some("Ask for wombat-7731".to_owned());
    shop.catalog
        .publishing()
        .propose_branch(shop.owner(), &requests)
        .await
        .unwrap();
    assert_says(&shop.last_told("finance").await, "wombat-7731");
    shop.catalog
        .purging()
        .purge(shop.owner(), "receipts", "wombat-7731")
        .await
        .unwrap();
    let mut rows = raw::dump(&shop.database).await;
    rows.retain(|row| row.contains("wombat"));
    assert_eq!(rows, CLEAR);
}

async fn a_pull_request_is_linked_only_by_a_plain_address(database: TestDatabase) {
    let shop = renaming(database).await;
    let propose = async |address: &str| {
        let mut requests = from_branch(TABLES.map(renamed));
        for request in &mut requests {
            request.details.pull_request = Some(address.to_owned());
        }
        shop.catalog
            .publishing()
            .propose_branch(shop.owner(), &requests)
            .await
    };
    for address in [
        "7",
        "ftp://git.example.com/7",
        "https://ci:word@git.example.com/7",
    ] {
        assert_refused(propose(address).await, "invalid pull_request", "https://");
    }
    let address = "https://git.example.com/shop/pull/7";
    propose(address).await.unwrap();
    shop.propose_branch(TABLES.map(renamed)).await;
    assert_eq!(shop.set(1).await.pull_request.as_deref(), Some(address));
    assert_eq!(shop.inbox("finance").await.len(), 1);
}

async fn the_upgrade_groups_open_proposals(database: TestDatabase) {
    const MIGRATION: &str = include_str!("../../../../migrations/0024_change_sets.sql");
    let shop = renaming(database).await;
    shop.marketing_renames().await;
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    for undo in [
        "UPDATE proposals SET change_set = NULL",
        "DELETE FROM counters WHERE name = 'change_sets'",
    ] {
        raw::execute(&shop.database, undo).await.unwrap();
    }
    raw::replay(&shop.database, MIGRATION, "UPDATE proposals").await;
    raw::replay(&shop.database, MIGRATION, "INSERT INTO counters").await;
    assert_eq!(
        (
            shop.set(2).await.proposals.len(),
            shop.set(7).await.proposals.len()
        ),
        (5, 1)
    );
    shop.propose(&on_branch(renamed("carts"), "another")).await;
    assert_eq!(shop.proposal(8).await.proposal.change_set, Some(8));
}
