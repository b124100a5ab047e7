//! Threads: a consumer's request for a change, and the comments on a proposal.

use catalog::outbox::NoticeKind;
use catalog::proposals::Details;
use catalog::publishing::Publish;
use catalog::requests::{ChangeRequest, NewRequest, RequestState};
use testing::{Orders, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    a_request_is_a_thread_that_the_producer_turns_into_a_proposal,
    a_request_opens_again_when_its_proposal_is_not_released,
    only_the_two_teams_or_an_admin_close_a_request,
    a_comment_reaches_the_owner_the_asked_teams_and_those_in_the_thread,
    a_closing_comment_is_kept_and_told,
    a_settled_request_stays_with_the_team_that_was_asked,
    somebody_in_two_teams_asks_for_the_one_that_reads,
);

async fn ask(shop: &Shop) -> ChangeRequest {
    let new = NewRequest {
        title: "Drop total".to_owned(),
        comment: Some("It misleads".to_owned()),
    };
    shop.catalog
        .requests()
        .open(shop.team("fraud"), "orders", &new)
        .await
        .unwrap()
}

fn answering(text: impl ToString, request: i64) -> Publish {
    with_details(
        text,
        Details {
            request: Some(request),
            ..Details::default()
        },
    )
}

async fn standing(shop: &Shop) -> (RequestState, Option<i64>) {
    let request = shop.catalog.requests().get(&admin(), 1).await.unwrap();
    (request.state, request.proposal)
}

async fn a_request_is_a_thread_that_the_producer_turns_into_a_proposal(database: TestDatabase) {
    let shop = Shop::open(database).await;
    ask(&shop).await;
    assert_says(&shop.last_told("payments").await, "It misleads");
    shop.catalog
        .requests()
        .comment(shop.owner(), 1, "Agreed")
        .await
        .unwrap();
    assert_says(&shop.last_told("fraud").await, "Agreed");

    assert_refused(
        shop.send(&answering(without_total(), 9)).await,
        "invalid request",
        "no request 9",
    );
    shop.send(&answering(without_total(), 1)).await.unwrap();
    assert_eq!(standing(&shop).await, (RequestState::Proposed, Some(1)));
    assert_eq!(shop.asked(1).await, ["finance"]);
}

async fn a_request_opens_again_when_its_proposal_is_not_released(database: TestDatabase) {
    let shop = Shop::open(database).await;
    ask(&shop).await;
    shop.send(&answering(without_total(), 1)).await.unwrap();
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    assert_eq!(standing(&shop).await, (RequestState::Open, None));
    shop.send(&answering(Orders::new("1.0.1", &FIELDS), 1))
        .await
        .unwrap();
    assert_eq!(standing(&shop).await, (RequestState::Published, None));
}

async fn only_the_two_teams_or_an_admin_close_a_request(database: TestDatabase) {
    let shop = Shop::open(database).await;
    assert_refused(
        shop.catalog
            .requests()
            .close(shop.team("finance"), ask(&shop).await.number, None)
            .await,
        "forbidden",
        "payments",
    );
    for closer in [shop.team("fraud"), shop.owner(), &admin()] {
        let number = ask(&shop).await.number;
        shop.catalog
            .requests()
            .close(closer, number, None)
            .await
            .unwrap();
        assert_eq!(
            shop.catalog
                .requests()
                .get(closer, number)
                .await
                .unwrap()
                .state,
            RequestState::Closed
        );
    }
}

async fn a_comment_reaches_the_owner_the_asked_teams_and_those_in_the_thread(
    database: TestDatabase,
) {
    let shop = Shop::proposing(database).await;
    shop.catalog
        .proposals()
        .comment(shop.team("marketing"), 1, "Why?")
        .await
        .unwrap();
    shop.catalog
        .proposals()
        .comment(shop.owner(), 1, "Refunds")
        .await
        .unwrap();
    for (team, times) in [
        ("payments", 1),
        ("finance", 2),
        ("marketing", 1),
        ("fraud", 0),
    ] {
        assert_eq!(
            shop.times_told(team, NoticeKind::Commented).await,
            times,
            "{team}"
        );
    }
    assert_eq!(shop.consumer(1, "finance").await.answer, None);
}

async fn a_closing_comment_is_kept_and_told(database: TestDatabase) {
    let shop = Shop::open(database).await;
    ask(&shop).await;
    for (closer, comment) in [
        (shop.owner(), "Finance needs it"),
        (shop.team("fraud"), "Never mind"),
    ] {
        shop.catalog
            .requests()
            .close(closer, 1, Some(comment))
            .await
            .unwrap();
    }
    assert_says(
        &shop.last_told_of("fraud", NoticeKind::RequestClosed).await,
        "Finance needs it",
    );
    for (kind, comment) in [
        ("request.closed", "Finance needs it"),
        ("request.commented", "Never mind"),
    ] {
        let comments = Vec::from_iter(
            shop.events(kind)
                .await
                .into_iter()
                .map(|event| event.comment),
        );
        assert_eq!(comments, [Some(comment.to_owned())]);
    }
}

async fn a_settled_request_stays_with_the_team_that_was_asked(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let catalog = &shop.catalog;
    for (from, to) in [("payments", "marketing"), ("marketing", "finance")] {
        let number = ask(&shop).await.number;
        catalog
            .requests()
            .close(shop.team(from), number, None)
            .await
            .unwrap();
        ask(&shop).await;
        catalog
            .ownership()
            .offer(shop.team(from), "orders", to)
            .await
            .unwrap();
        catalog
            .ownership()
            .accept(shop.team(to), "orders")
            .await
            .unwrap();
    }
    let owners = async || {
        let all = catalog
            .requests()
            .list(&admin(), "orders", &everything())
            .await;
        Vec::from_iter(
            all.unwrap()
                .items
                .into_iter()
                .rev()
                .map(|request| request.owner),
        )
    };
    assert_eq!(owners().await, ["payments", "marketing", "finance"]);
    let handed = shop.events("request.handed_over").await;
    assert_eq!(
        (handed[0].request, handed[0].team.as_deref()),
        (Some(3), Some("finance"))
    );
    assert_says(&handed[0].summary, "from marketing");

    raw::execute(&shop.database, "UPDATE requests SET settled_owner = NULL")
        .await
        .unwrap();
    let migration = include_str!("../../../../migrations/0017_products_and_requests.sql");
    raw::replay(&shop.database, migration, "UPDATE requests").await;
    assert_eq!(owners().await, ["payments", "marketing", "finance"]);
}

async fn somebody_in_two_teams_asks_for_the_one_that_reads(database: TestDatabase) {
    let shop = Shop::open(database).await;
    let mut both = shop.owner().clone();
    both.teams.extend(shop.team("fraud").teams.clone());
    let new = NewRequest {
        title: "Add tax".to_owned(),
        comment: None,
    };
    let request = shop
        .catalog
        .requests()
        .open(&both, "orders", &new)
        .await
        .unwrap();
    assert_eq!(request.team, "fraud");
    assert_says(&shop.last_told("payments").await, "fraud asks for");

    let mut outsider_first = shop.team("marketing").clone();
    outsider_first.teams.extend(shop.owner().teams.clone());
    shop.catalog
        .requests()
        .close(&outsider_first, 1, None)
        .await
        .unwrap();
    assert_says(&shop.last_told("fraud").await, "payments closed");
}
