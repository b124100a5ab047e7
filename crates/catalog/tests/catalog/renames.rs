//! How subscriptions follow renames, guesses and removals.

use api::{Answer, Choice, Guess};
use catalog::home::TaskKind;
use catalog::outbox::NoticeKind;
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    a_swap_or_a_chain_moves_each_subscription_once,
    a_column_with_a_dot_in_its_name_is_no_part_of_its_neighbour,
    a_field_that_takes_over_from_a_removed_one_asks_its_readers,
    a_rename_that_is_declared_late_asks_nobody,
    a_removal_is_a_task_until_the_team_drops_the_field_or_it_returns,
    a_removed_field_whose_name_another_takes_is_a_task_too,
    a_field_that_is_no_longer_proposed_is_a_task,
    an_unconfirmed_guess_moves_the_subscription_and_asks_its_team,
    a_confirmed_guess_keeps_the_answers_and_leaves_no_task,
    a_denied_guess_is_a_removal_that_its_readers_answer_anew,
);

fn from(name: &str, former: &str) -> String {
    format!("{name}, customProperties: [{{property: renamedFrom, value: {former}}}]")
}

/// Nothing says that `total_net` is `total`.
fn guessable() -> Orders {
    Orders::new("2.0.0", &["id", "total_net", "note"])
}

impl Shop {
    async fn to_choose(&self, team: &str) -> Vec<String> {
        let choices = self.subscription(team).await.choices;
        let tasks = self.catalog.home().tasks(self.team(team)).await.unwrap();
        let has_task = tasks.iter().any(|task| task.kind == TaskKind::Choice);
        assert_eq!(has_task, !choices.is_empty());
        choices.iter().map(Choice::describe).collect()
    }

    async fn rule(&self, team: &str, to: &str, confirmed: bool) -> catalog::Result<()> {
        let ruling = Guess {
            path: "orders.total".to_owned(),
            renamed_to: format!("orders.{to}"),
            confirmed: Some(confirmed),
        };
        self.catalog
            .proposals()
            .rule_on_rename(self.team(team), 1, &ruling)
            .await
    }
}

async fn a_field_that_takes_over_from_a_removed_one_asks_its_readers(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(Orders::new("2.0.0", &["id", "total"])).await;
    let too_low = Orders::new("2.1.0", &["id", &from("total", "note")]);
    assert_refused(
        shop.send(&document(too_low)).await,
        "invalid document",
        "use 3.0.0. The meaning of `orders.total` changes",
    );
    let taking = Orders::new("3.0.0", &["id", &from("total", "note")]);
    let held = shop.publish(&taking).await;
    let view = shop
        .catalog
        .proposals()
        .get(shop.team("payments"), held.proposal.unwrap());
    let view = view.await.unwrap();
    let asked = view.consumers.iter().filter(|consumer| consumer.affected);
    assert_eq!(
        Vec::from_iter(asked.map(|consumer| &consumer.team)),
        ["finance"]
    );
    assert_eq!(shop.publish(&taking).await.proposal, held.proposal);
}

async fn a_rename_that_is_declared_late_asks_nobody(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(guessable()).await;
    let late = Orders::new("2.0.1", &["id", &from("total_net", "total"), "note"]);
    assert_eq!(shop.publish(late).await.proposal, None);
}

async fn a_swap_or_a_chain_moves_each_subscription_once(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(Orders::new(
        "2.0.0",
        &["id", &from("note", "total"), &from("total", "note")],
    ))
    .await;
    assert_eq!(shop.subscription("finance").await.fields, ["orders.note"]);
    assert_eq!(shop.subscription("fraud").await.fields, ["orders.total"]);
    shop.undo().await.unwrap();
    assert_eq!(shop.subscription("finance").await.fields, ["orders.total"]);

    shop.ship(Orders::new(
        "3.0.0",
        &["id", &from("gross", "total"), &from("total", "note")],
    ))
    .await;
    assert_eq!(shop.subscription("finance").await.fields, ["orders.gross"]);
    assert_eq!(shop.subscription("fraud").await.fields, ["orders.total"]);
    for team in ["finance", "fraud"] {
        assert_eq!(shop.to_choose(team).await, CLEAR);
    }
}

async fn a_column_with_a_dot_in_its_name_is_no_part_of_its_neighbour(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let nested = "logicalType: object, properties: [{name: zip, logicalType: string}]";
    let address = format!("address, {nested}");
    shop.publish(Orders::new("1.0.0", &[&address, "address.city"]))
        .await;
    shop.subscribe("finance", &["address.city", "address.zip"])
        .await;
    let place = format!("{}, {nested}", from("place", "address"));
    shop.ship(Orders::new("2.0.0", &[&place, "address.city"]))
        .await;
    let fields = shop.subscription("finance").await.fields;
    assert_eq!(fields, ["orders.address.city", "orders.place.zip"]);
    assert_eq!(shop.to_choose("finance").await, CLEAR);
    assert_eq!(
        shop.gate(Orders::new("3.0.0", &[&place])).await.affected,
        ["finance"]
    );
}

async fn a_removal_is_a_task_until_the_team_drops_the_field_or_it_returns(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(only_id()).await;
    assert_eq!(
        shop.times_told("finance", NoticeKind::ChooseFields).await,
        1
    );
    shop.subscribe("finance", &["total"]).await;
    assert_eq!(
        shop.to_choose("finance").await,
        ["`orders.total` was removed"]
    );
    shop.subscribe("finance", &["id"]).await;
    assert_eq!(shop.to_choose("finance").await, CLEAR);

    assert_eq!(shop.to_choose("fraud").await, ["`orders.note` was removed"]);
    shop.undo().await.unwrap();
    assert_eq!(shop.to_choose("fraud").await, CLEAR);
}

async fn a_removed_field_whose_name_another_takes_is_a_task_too(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(Orders::new("2.0.0", &["id", &from("total", "note")]))
        .await;
    assert_eq!(
        shop.to_choose("finance").await,
        ["`orders.total` was removed"]
    );
    assert_eq!(shop.to_choose("fraud").await, CLEAR);
    shop.undo().await.unwrap();
    assert_eq!(shop.subscription("finance").await.fields, ["orders.total"]);
    assert_eq!(shop.to_choose("finance").await, CLEAR);
}

async fn a_field_that_is_no_longer_proposed_is_a_task(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(Orders::new("2.0.0", &["id", "note", "tax", "fee"]))
        .await;
    shop.subscribe("marketing", &["tax", "fee"]).await;
    shop.revise(1, Orders::new("2.0.0", &["id", "note", "tax"]))
        .await;
    assert_eq!(
        shop.to_choose("marketing").await,
        ["`orders.fee` was removed"]
    );
    shop.catalog
        .proposals()
        .withdraw(shop.owner(), 1)
        .await
        .unwrap();
    assert_eq!(shop.to_choose("marketing").await.len(), 2);
}

async fn an_unconfirmed_guess_moves_the_subscription_and_asks_its_team(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.ship(guessable()).await;
    let guess = "`orders.total` may have been renamed to `orders.total_net`";
    assert_eq!(shop.to_choose("finance").await, [guess]);
    assert_says(&shop.last_told("finance").await, guess);
    assert_eq!(shop.to_choose("fraud").await, CLEAR);
    shop.subscribe("finance", &["total_net"]).await;
    assert_eq!(shop.to_choose("finance").await, CLEAR);
}

async fn a_confirmed_guess_keeps_the_answers_and_leaves_no_task(database: TestDatabase) {
    let shop = Shop::open(database).await;
    assert!(shop.publish(guessable()).await.changes[0].inferred);
    shop.answer("finance", 1, Answer::Ready).await;
    assert_refused(
        shop.rule("finance", "total_net", true).await,
        "forbidden",
        "payments",
    );
    assert_refused(
        shop.rule("payments", "note", true).await,
        "conflict",
        "no guess",
    );
    shop.rule("payments", "total_net", true).await.unwrap();
    assert!(!shop.proposal(1).await.proposal.changes[0].inferred);
    shop.release(1).await.unwrap();
    assert_eq!(
        shop.subscription("finance").await.fields,
        ["orders.total_net"]
    );
    assert_eq!(shop.to_choose("finance").await, CLEAR);
}

async fn a_denied_guess_is_a_removal_that_its_readers_answer_anew(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(guessable()).await;
    shop.answer("finance", 1, Answer::Ready).await;
    shop.rule("payments", "total_net", false).await.unwrap();
    let shown = shop.proposal(1).await;
    let rules = Vec::from_iter(shown.proposal.changes.iter().map(|c| c.rule.as_str()));
    assert_eq!(rules, ["field-removed", "field-added"]);
    assert_eq!(shown.guesses[0].confirmed, Some(false));
    assert_eq!(shop.consumer(1, "finance").await.answer, None);

    shop.answer("finance", 1, Answer::Ready).await;
    let published = shop.publish(format!("# Reworded\n{}", guessable())).await;
    assert_eq!(
        (published.proposal, shop.version().await.as_str()),
        (Some(1), "2.0.0")
    );
    assert_eq!(shop.subscription("finance").await.fields, ["orders.total"]);
    assert_eq!(
        shop.to_choose("finance").await,
        ["`orders.total` was removed"]
    );
}
