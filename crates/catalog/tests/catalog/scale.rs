//! A contract that very many teams read.

use api::{Answer, Membership};
use catalog::accounts::NewTeam;
use catalog::outbox::NoticeKind;
use catalog::{Actor, Error};
use testing::{DAY, TestDatabase};

use crate::raw;
use crate::support::*;

testing::on_both_databases!(
    a_proposal_asks_reminds_and_hears_a_thousand_teams,
    what_one_team_does_reads_no_other_teams_rows,
);

const TEAMS: usize = 1000;

async fn a_proposal_asks_reminds_and_hears_a_thousand_teams(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let catalog = &shop.catalog;
    shop.publish(first()).await;
    let mut teams = Vec::new();
    for index in 0..TEAMS {
        if index == TEAMS / 2 {
            shop.publish(without_total()).await;
        }
        let slug = format!("team-{index}");
        let team = NewTeam {
            slug: slug.clone(),
            name: slug.clone(),
            ..NewTeam::default()
        };
        catalog
            .accounts()
            .create_team(&admin(), &team)
            .await
            .unwrap();
        let membership = Membership {
            slug,
            governance: false,
            platform: false,
        };
        let member = Actor {
            teams: vec![membership],
            ..shop.owner().clone()
        };
        catalog
            .subscribing()
            .subscribe(&member, REPORT, &reading(&["orders.total"]))
            .await
            .unwrap();
        teams.push(member);
    }
    shop.wait(7 * DAY).await;
    assert_eq!(shop.blockers(1).await.len(), TEAMS + 1);
    for member in &teams[1..] {
        catalog
            .proposals()
            .answer(member, 1, &Answer::Ready.into())
            .await
            .unwrap();
    }
    assert_eq!(
        shop.blockers(1).await,
        ["awaiting_answer team-0", "notice_running"]
    );
    catalog
        .proposals()
        .answer(&teams[0], 1, &Answer::Ready.into())
        .await
        .unwrap();
    shop.release(1).await.unwrap();

    for member in &teams {
        let inbox = catalog
            .notifications()
            .inbox(member, &everything())
            .await
            .unwrap()
            .items;
        let told: Vec<NoticeKind> = inbox.iter().map(|notice| notice.kind).collect();
        assert_eq!(
            told,
            [
                NoticeKind::ChooseFields,
                NoticeKind::Released,
                NoticeKind::Reminder,
                NoticeKind::AnswerNeeded
            ]
        );
    }
}

/// If each team read the rows of all, the work would be quadratic. Unreadable rows show that it does not.
async fn what_one_team_does_reads_no_other_teams_rows(database: TestDatabase) {
    let shop = Shop::open(database).await;
    shop.publish(only_id()).await;
    for spoil in [
        "UPDATE subscriptions SET fields = 'unreadable' WHERE team = 'fraud'",
        "UPDATE questions SET answer = 'unreadable' WHERE team = 'fraud'",
    ] {
        assert_eq!(raw::execute(&shop.database, spoil).await.unwrap(), 1);
    }
    assert!(matches!(
        shop.catalog.proposals().get(&admin(), 1).await,
        Err(Error::Internal(_))
    ));
    shop.answer("finance", 1, Answer::Ack).await;
    shop.subscribe("marketing", &[]).await;
    shop.subscribe("marketing", &["total"]).await;
    shop.catalog
        .subscribing()
        .unsubscribe(shop.team("marketing"), REPORT)
        .await
        .unwrap();
}
