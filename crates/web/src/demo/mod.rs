//! An invented shop, made through the same functions as real data, at times relative to now.

mod checks;
mod coverage;
mod governance;
mod meaning;
mod products;
mod readers;
mod registry;
mod story;

use catalog::accounts::SignedIn;
use catalog::{Actor, Catalog, Error, Result};

pub(crate) use checks::report_when_due;

macro_rules! contracts {
    ($($owner:literal: $($id:literal),*;)*) => {
        &[$($(($owner, $id, include_str!(concat!("contracts/", $id, ".odcs.yaml")))),*),*]
    };
}

/// The owner, the id and the text of each contract.
const CONTRACTS: &[(&str, &str, &str)] = contracts! {
    "payments": "orders", "refunds", "payment-attempts";
    "identity": "customers", "email-consent";
    "logistics": "products", "inventory", "shipments";
    "finance-analytics": "exchange-rates", "daily-revenue", "customer-lifetime-value";
    "fraud-ml": "fraud-scores", "chargebacks";
    "marketing": "web-sessions", "campaign-attribution";
};

const GOVERNANCE: &str = "privacy";
const PLATFORM: &str = "data-platform";

/// The slug, the name and the one member of each team.
const TEAMS: [(&str, &str, &str); 8] = [
    ("payments", "Payments", "Payments engineer"),
    ("identity", "Identity", "Identity engineer"),
    ("logistics", "Logistics", "Logistics engineer"),
    ("finance-analytics", "Finance analytics", "Finance analyst"),
    ("fraud-ml", "Fraud models", "Fraud scientist"),
    ("marketing", "Marketing", "Marketing analyst"),
    (GOVERNANCE, "Privacy", "Privacy officer"),
    (PLATFORM, "Data platform", "Platform admin"),
];

/// Fills an empty database with the demo. One that holds anything else is refused.
pub async fn prepare(catalog: &Catalog) -> Result<()> {
    if catalog.demo().claim().await? {
        story::play(catalog).await?;
        products::publish(catalog).await?;
        for team in ["payments", "finance-analytics"] {
            catalog
                .calendar()
                .reset(&actor(catalog, team).await?, team)
                .await?;
        }
    }
    report_when_due(catalog).await
}

fn email(team: &str) -> String {
    format!("{team}@shop.example")
}

async fn member(catalog: &Catalog, team: &str) -> Result<SignedIn> {
    Ok(catalog
        .accounts()
        .person(&Actor::operator(), &email(team))
        .await?
        .signed_in())
}

async fn actor(catalog: &Catalog, team: &str) -> Result<Actor> {
    let actor = catalog
        .accounts()
        .actor_for_session(member(catalog, team).await?)
        .await?;
    actor.ok_or_else(|| Error::internal(format!("the demo has no member of {team}")))
}

pub(crate) async fn sign_in(catalog: &Catalog, role: &str) -> Result<SignedIn> {
    let team = match role {
        "producer" => "payments",
        "consumer" => "finance-analytics",
        "governance" => GOVERNANCE,
        "admin" => PLATFORM,
        _ => {
            return Err(Error::invalid(
                "role",
                format!("The demo has no role `{role}`."),
            ));
        }
    };
    member(catalog, team).await
}
