//! The shop's last two months.

use std::time::Duration;

use api::{Answer, NewAnswer, Subscribe};
use catalog::accounts::{NewPerson, NewTeam};
use catalog::proposals::Details;
use catalog::publishing::Publish;
use catalog::requests::NewRequest;
use catalog::subscriptions::SubscriptionKey;
use catalog::{Actor, Catalog, Clock, Error, Paging, Result};
use jiff::Timestamp;

use super::{CONTRACTS, GOVERNANCE, PLATFORM, TEAMS, actor, checks, coverage, email};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The team, the contract, the name, the purpose and the fields.
const SUBSCRIPTIONS: [(&str, &str, &str, &str, &[&str]); 10] = [
    (
        "finance-analytics",
        "orders",
        "Quarterly revenue report",
        "Reports revenue to the board.",
        &["order_id", "amount", "status", "placed_at"],
    ),
    (
        "fraud-ml",
        "orders",
        "Order scoring",
        "Scores orders for card fraud.",
        &[],
    ),
    (
        "marketing",
        "orders",
        "Attribution job",
        "Credits orders to campaigns.",
        &["order_id", "amount", "placed_at", "coupon"],
    ),
    (
        "logistics",
        "orders",
        "Pick lists",
        "Tells the warehouse what to pack and where to send it.",
        &["order_id", "items", "customer.ship_postcode"],
    ),
    (
        "marketing",
        "customers",
        "Newsletter audience",
        "Mails customers who have agreed to it.",
        &["customer_id", "email", "country"],
    ),
    (
        "marketing",
        "inventory",
        "Back in stock mails",
        "Tells customers when a product returns.",
        &["sku", "on_hand"],
    ),
    (
        "finance-analytics",
        "inventory",
        "Stock valuation",
        "Values the stock at month end.",
        &[],
    ),
    (
        "marketing",
        "daily-revenue",
        "Growth dashboard",
        "Compares spend with revenue by channel.",
        &["day", "channel", "net_revenue"],
    ),
    (
        "finance-analytics",
        "shipments",
        "Revenue recognition",
        "Books revenue on delivery.",
        &["order_id", "stage", "scanned_at"],
    ),
    (
        "finance-analytics",
        "fraud-scores",
        "Loss forecast",
        "Estimates next month's chargebacks.",
        &["order_id", "score"],
    ),
];

/// The catalog at a moment of the story.
struct Shop<'a> {
    catalog: &'a Catalog,
    now: Timestamp,
}

pub(super) async fn play(catalog: &Catalog) -> Result<()> {
    let shop = Shop {
        catalog,
        now: catalog.now(),
    };
    found(&shop.ago(60 * DAY)).await?;
    // Coverage is counted from what is there, so its days come in order. The checks play the rest.
    for days in (31..=60).rev() {
        if days == 55 {
            subscribe(&shop.ago(days * DAY)).await?;
        }
        coverage::play_day(&shop.ago(days * DAY), days).await?;
    }
    super::meaning::define_terms(&shop.ago(50 * DAY)).await?;
    super::governance::review(&shop.ago(40 * DAY)).await?;
    super::registry::fill(&shop.ago(45 * DAY)).await?;
    super::registry::evolve(&shop.ago(9 * DAY)).await?;
    change_shipments(&shop).await?;
    let orders = change_orders(&shop).await?;
    super::governance::hold_a_release(&shop.ago(2 * DAY)).await?;
    super::meaning::redefine_a_metric(&shop.ago(2 * DAY)).await?;
    ask_for_a_change(&shop.ago(DAY)).await?;
    super::meaning::report_jobs(catalog).await?;
    Box::pin(super::readers::discover(&shop.ago(DAY / 144))).await?;

    checks::play_history(&shop.ago(Duration::ZERO)).await?;
    // Only the newest notices are left unread.
    for (team, ..) in TEAMS {
        let member = actor(catalog, team).await?;
        let inbox = catalog
            .notifications()
            .inbox(&member, &Paging::default())
            .await?
            .items;
        let old = inbox.iter().find(|notice| notice.created_at < orders);
        catalog
            .notifications()
            .mark_read(&member, old.map_or(0, |notice| notice.id))
            .await?;
    }
    Ok(())
}

impl Shop<'_> {
    fn ago(&self, period: Duration) -> Catalog {
        self.catalog.with_clock(Clock::stopped(
            self.now.checked_sub(period).unwrap_or(self.now),
        ))
    }
}

fn text(id: &str) -> &'static str {
    CONTRACTS
        .iter()
        .find(|(_, own, _)| *own == id)
        .map_or("", |(.., text)| text)
}

async fn found(catalog: &Catalog) -> Result<()> {
    for (slug, name, member) in TEAMS {
        let team = NewTeam {
            slug: slug.to_owned(),
            name: name.to_owned(),
            governance: slug == GOVERNANCE,
            platform: slug == PLATFORM,
        };
        catalog
            .accounts()
            .create_team(&Actor::operator(), &team)
            .await?;
        let person = NewPerson {
            email: email(slug),
            name: member.to_owned(),
            admin: slug == PLATFORM,
            teams: vec![slug.to_owned()],
        };
        // The demo signs its people in without a password, so they need no link to choose one.
        let invited = catalog
            .accounts()
            .invite(&Actor::operator(), &person)
            .await?
            .person;
        catalog
            .accounts()
            .revoke_invitation(&Actor::operator(), invited.id)
            .await?;
    }
    for (owner, _, text) in CONTRACTS {
        catalog
            .publishing()
            .publish(&actor(catalog, owner).await?, &Publish::new(*text))
            .await?;
    }
    Ok(())
}

async fn subscribe(catalog: &Catalog) -> Result<()> {
    for (team, contract, name, purpose, fields) in SUBSCRIPTIONS {
        let object = contract.replace('-', "_");
        let request = Subscribe {
            purpose: purpose.to_owned(),
            fields: Some(
                fields
                    .iter()
                    .map(|field| format!("{object}.{field}"))
                    .collect(),
            ),
            version: None,
            strict: false,
            url: None,
        };
        let key = SubscriptionKey {
            contract,
            name,
            team: None,
        };
        catalog
            .subscribing()
            .subscribe(&actor(catalog, team).await?, key, &request)
            .await?;
    }
    Ok(())
}

async fn propose(catalog: &Catalog, team: &str, source: String, details: Details) -> Result<i64> {
    let request = Publish {
        details,
        ..Publish::new(source)
    };
    let proposed = catalog
        .publishing()
        .propose(&actor(catalog, team).await?, &request)
        .await?;
    proposed
        .proposal
        .ok_or_else(|| Error::internal("a change of the demo breaks nobody"))
}

async fn answer(
    catalog: &Catalog,
    team: &str,
    number: i64,
    answer: Answer,
    comment: &str,
) -> Result<()> {
    let new = NewAnswer {
        comment: Some(comment.to_owned()),
        ..answer.into()
    };
    catalog
        .proposals()
        .answer(&actor(catalog, team).await?, number, &new)
        .await
}

/// A breaking change that went through its notice.
async fn change_shipments(shop: &Shop<'_>) -> Result<()> {
    let source = text("shipments")
        .replace("version: 1.8.0", "version: 2.0.0")
        .replace("name: stage", "name: scan_type");
    let details = Details {
        reason: Some("Carriers use the word stage for something else.".to_owned()),
        notes: Some("Read `scan_type` in place of `stage`.".to_owned()),
        ..Details::default()
    };
    let number = propose(&shop.ago(20 * DAY), "logistics", source, details).await?;
    answer(
        &shop.ago(18 * DAY),
        "finance-analytics",
        number,
        Answer::Ack,
        "",
    )
    .await?;
    let catalog = shop.ago(12 * DAY);
    catalog
        .releases()
        .release(&actor(&catalog, "logistics").await?, number)
        .await
        .map(drop)
}

/// A safe change, then the proposal that waits for the demo's consumer. Returns when that opened.
async fn change_orders(shop: &Shop<'_>) -> Result<Timestamp> {
    const COUPON: &str = "      - name: coupon\n        logicalType: string\n        description: Code entered at checkout.\n";
    const GIFT: &str = "      - name: is_gift\n        logicalType: boolean\n        description: The parcel goes out without an invoice.\n";
    const CURRENCY: &str = "      - name: currency\n        logicalType: string\n        physicalType: char(3)\n        description: The ISO 4217 code that the customer paid in.\n";
    let with_gifts = text("orders")
        .replace("version: 2.0.0", "version: 2.1.0")
        .replace(COUPON, &format!("{GIFT}{COUPON}"));
    let catalog = shop.ago(10 * DAY);
    catalog
        .publishing()
        .publish(
            &actor(&catalog, "payments").await?,
            &Publish::new(with_gifts.as_str()),
        )
        .await?;

    let source = with_gifts
        .replace("version: 2.1.0", "version: 3.0.0")
        .replace("name: amount\n", "name: total_amount\n        customProperties: [{property: renamedFrom, value: amount}]\n")
        .replace("shipped, cancelled", "shipped, cancelled, refunded")
        .replace(COUPON, CURRENCY);
    let details = Details {
        reason: Some("We are adding currencies, so the amount needs a clearer name.".to_owned()),
        notes: Some("Read `total_amount` in place of `amount`; the values are the same. Coupon codes are no longer collected.".to_owned()),
        release_at: Timestamp::from_second((shop.now.as_second() / 86_400 + 11) * 86_400 + 6 * 3600).ok(),
        ..Details::default()
    };
    let opening = shop.ago(5 * DAY);
    let number = propose(&opening, "payments", source, details).await?;
    answer(&shop.ago(4 * DAY), "fraud-ml", number, Answer::Ack, "").await?;
    answer(
        &shop.ago(2 * DAY),
        "marketing",
        number,
        Answer::Ready,
        "Attribution no longer reads the coupon.",
    )
    .await?;
    Ok(opening.now())
}

async fn ask_for_a_change(catalog: &Catalog) -> Result<()> {
    let request = NewRequest {
        title: "Add the sales channel".to_owned(),
        comment: Some(
            "We guess web or app from the session, and are wrong for about one order in twenty."
                .to_owned(),
        ),
    };
    catalog
        .requests()
        .open(
            &actor(catalog, "finance-analytics").await?,
            "orders",
            &request,
        )
        .await
        .map(drop)
}
