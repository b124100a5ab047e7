//! Every list comes a page at a time, with nothing lost and nothing twice.

use api::Page;
use catalog::Paging;
use catalog::accounts::{NewPerson, NewToken};
use catalog::audit::EventFilter;
use catalog::contracts::ContractFilter;
use catalog::health::IncidentFilter;
use catalog::lineage::Direction;
use catalog::personal_data::ReviewFilter;
use catalog::proposals::ProposalFilter;
use catalog::requests::NewRequest;
use catalog::subscriptions::{SubscriptionFilter, SubscriptionKey};
use search::Search;
use testing::{Orders, TestDatabase};

use crate::support::*;

testing::on_both_databases!(
    every_list_is_paged,
    a_write_between_two_pages_repeats_nothing,
);

/// The pages of two items add up to the whole list, which has at least five.
async fn pages_add_up<T: serde::Serialize>(
    list: impl AsyncFn(&Paging) -> catalog::Result<Page<T>>,
) {
    let whole = list(&everything()).await.unwrap();
    assert!(
        whole.items.len() >= 5 && whole.next.is_none(),
        "{}",
        std::any::type_name::<T>()
    );
    let (mut paging, mut items) = (Paging::first(2), Vec::new());
    for _ in 0..whole.items.len().div_ceil(2) {
        let page = list(&paging).await.unwrap();
        assert!(page.items.len() <= 2);
        items.extend(page.items);
        paging.cursor = page.next;
    }
    assert_eq!(paging.cursor, None);
    assert_eq!(
        serde_json::to_value(items).unwrap(),
        serde_json::to_value(whole.items).unwrap()
    );

    paging.cursor = Some("not a cursor".to_owned());
    assert_refused(list(&paging).await, "invalid cursor", "`next`");
}

async fn every_list_is_paged(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    let (c, a) = (&shop.catalog, &admin());
    let fields = ["a, tags: [pii]", "b", "c", "d", "e", "f"];
    // The two databases order these names differently.
    for (index, name) in ["b", "A", "a-b", "ab", "Ä"].into_iter().enumerate() {
        let name = name.to_owned();
        shop.publish(format!("# {name}\n{}", Orders::new("", &fields)))
            .await;
        shop.publish(with_id(
            Orders::new("", &fields).with("upstream", "[orders]"),
            &name,
        ))
        .await;
        c.subscribing()
            .subscribe(
                shop.team("finance"),
                SubscriptionKey {
                    name: &name,
                    ..REPORT
                },
                &reading(&[]),
            )
            .await
            .unwrap();
        shop.propose(&on_branch(Orders::new("", &["b"]), &name))
            .await;
        let run = crate::health::run(&shop, &[(&name, Some(false))]);
        for id in ["orders", &name] {
            c.health().report_run(shop.owner(), id, &run).await.unwrap();
        }
        c.accounts()
            .invite(
                a,
                &NewPerson {
                    email: format!("analyst{index}@example.com"),
                    ..crate::accounts::analyst()
                },
            )
            .await
            .unwrap();
        c.accounts()
            .create_token(
                a,
                "finance",
                &NewToken {
                    name: name.clone(),
                    read_only: true,
                },
                None,
            )
            .await
            .unwrap();
        c.requests()
            .open(
                shop.team("fraud"),
                "orders",
                &NewRequest {
                    title: name,
                    comment: None,
                },
            )
            .await
            .unwrap();
    }
    pages_add_up(async |p| c.contracts().list(a, &ContractFilter::default(), p).await).await;
    pages_add_up(async |p| c.contracts().versions(a, "orders", p).await).await;
    pages_add_up(async |p| {
        c.lineage()
            .neighbours(a, "orders", Direction::Downstream, p)
            .await
    })
    .await;
    pages_add_up(async |p| {
        c.subscriptions()
            .list(a, SubscriptionFilter::default(), p)
            .await
            .map(|page| page.map(api::Subscription::from))
    })
    .await;
    pages_add_up(async |p| c.subscriptions().field_readers(a, "orders", p).await).await;
    pages_add_up(async |p| {
        c.proposals()
            .list(a, &ProposalFilter::default(), p)
            .await
            .map(|page| page.map(api::ProposalSummary::from))
    })
    .await;
    pages_add_up(async |p| c.requests().list(a, "orders", p).await).await;
    pages_add_up(async |p| c.health().runs(a, "orders", p).await).await;
    pages_add_up(async |p| c.incidents().list(a, &IncidentFilter::default(), p).await).await;
    pages_add_up(async |p| {
        c.personal_data()
            .pii_reviews(a, &ReviewFilter::default(), p)
            .await
    })
    .await;
    pages_add_up(async |p| c.notifications().inbox(shop.team("finance"), p).await).await;
    pages_add_up(async |p| c.audit().events(a, &EventFilter::default(), p).await).await;
    pages_add_up(async |p| c.accounts().teams(a, p).await).await;
    pages_add_up(async |p| c.accounts().people(a, Some("finance"), p).await).await;
    pages_add_up(async |p| c.accounts().tokens(a, "finance", p).await).await;
    pages_add_up(async |p| {
        let found = c.search().find(a, &Search::default(), p).await?;
        Ok(Page {
            items: found.items,
            next: found.next,
        })
    })
    .await;
}

async fn a_write_between_two_pages_repeats_nothing(database: TestDatabase) {
    let shop = Shop::empty(database).await;
    for version in ["1.0.0", "1.1.0"] {
        shop.publish(Orders::new(version, &FIELDS)).await;
    }
    let page = async |paging| {
        shop.catalog
            .contracts()
            .versions(&admin(), "orders", &paging)
            .await
            .unwrap()
    };
    let cursor = page(Paging::first(0)).await.next;
    shop.publish(Orders::new("1.2.0", &FIELDS)).await;
    let rest = page(Paging {
        limit: Some(usize::MAX),
        cursor,
    })
    .await
    .items;
    assert_eq!(
        rest.iter().map(|v| v.version.as_str()).collect::<Vec<_>>(),
        ["1.0.0"]
    );
}
