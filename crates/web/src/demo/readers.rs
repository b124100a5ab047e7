//! What `discover` has found in the shop's tools, and what the teams have decided so far.

use std::time::Duration;

use api::{
    BuiltColumn, BuiltTable, ContractRead, DayRead, Discovery, DiscoveryQuery, FieldRead, Flow,
    FoundReader, Origin, ReaderKind, SourceKind,
};
use catalog::discovery::{ReaderAction, ReaderDecision};
use catalog::readers::ReaderFilter;
use catalog::{Catalog, Paging, Result};
use contract::address::{Address, Place};
use jiff::Timestamp;
use jiff::tz::Offset;

use super::{PLATFORM, actor};

const HOUR: Duration = Duration::from_secs(60 * 60);
const FINANCE: &str = "finance-analytics";

/// A reader's name, its team, the contract, the fields, and the table through which it reads.
type Read = [&'static str; 5];

#[rustfmt::skip]
const MODELS: [Read; 8] = [
    ["stg_orders", "", "orders", "order_id amount status placed_at customer.customer_id", ""],
    ["stg_refunds", "", "refunds", "order_id refund_amount", ""],
    ["stg_customers", "", "customers", "customer_id email country", ""],
    ["customer_contacts", "", "customers", "customer_id email", "stg_customers"],
    ["daily_revenue", "", "orders", "order_id amount status placed_at", "stg_orders"],
    ["daily_revenue", "", "refunds", "order_id refund_amount", "stg_refunds"],
    ["daily_revenue", "", "customers", "customer_id country", "stg_customers"],
    ["customer_lifetime_value", "", "orders", "amount customer.customer_id", "stg_orders"],
];

#[rustfmt::skip]
const DASHBOARDS: [Read; 6] = [
    ["Board pack", FINANCE, "chargebacks", "disputed_amount opened_on", ""],
    ["Old stock report", FINANCE, "inventory", "sku on_hand", ""],
    ["Growth dashboard", "marketing", "daily-revenue", "day channel net_revenue order_count", ""],
    ["Win-back list", "marketing", "customers", "customer_id email", "customer_contacts"],
    ["Win-back list", "marketing", "email-consent", "customer_id granted", ""],
    ["Returns by reason", "", "refunds", "reason refund_amount refunded_at", ""],
];

#[rustfmt::skip]
const GROUPS: [Read; 2] = [
    ["risk-features", "fraud-ml", "payment-attempts", "", ""],
    ["refund-mailer-old", "", "refunds", "", ""],
];

/// With the hours since its last query, on how many days running it read, and how often a day.
#[rustfmt::skip]
const USERS: [(Read, u32, u32, u64); 7] = [
    (["attribution_job", "marketing", "orders", "order_id placed_at coupon", ""], 2, 45, 24),
    (["finance_bi", FINANCE, "orders", "order_id amount status placed_at", ""], 3, 45, 310),
    (["finance_bi", FINANCE, "chargebacks", "order_id disputed_amount", ""], 20, 30, 4),
    (["year_end_audit", FINANCE, "shipments", "order_id scanned_at", ""], 600, 1, 12),
    (["carrier_claims", "logistics", "orders", "order_id amount", ""], 220, 1, 3),
    (["sheets_sync", "", "orders", "order_id amount placed_at", ""], 5, 40, 4),
    (["support_console", "", "customers", "customer_id email full_name", ""], 2, 45, 870),
];

/// A table, one of its columns, the contract and field that this comes from, and the column between.
#[rustfmt::skip]
const COLUMNS: [([&str; 5], Flow); 16] = [
    (["stg_orders", "order_id", "orders", "order_id", ""], Flow::Copied),
    (["stg_orders", "total", "orders", "amount", ""], Flow::Copied),
    (["stg_orders", "status", "orders", "status", ""], Flow::Copied),
    (["stg_orders", "order_day", "orders", "placed_at", ""], Flow::Computed),
    (["stg_refunds", "refunded", "refunds", "refund_amount", ""], Flow::Copied),
    (["stg_customers", "email", "customers", "email", ""], Flow::Copied),
    (["stg_customers", "country", "customers", "country", ""], Flow::Copied),
    (["customer_contacts", "contact", "customers", "email", "stg_customers.email"], Flow::Copied),
    (["daily_revenue", "day", "orders", "placed_at", "stg_orders.order_day"], Flow::Computed),
    (["daily_revenue", "country", "customers", "country", "stg_customers.country"], Flow::Copied),
    (["daily_revenue", "gross_revenue", "orders", "amount", "stg_orders.total"], Flow::Computed),
    (["daily_revenue", "net_revenue", "orders", "amount", "stg_orders.total"], Flow::Computed),
    (["daily_revenue", "net_revenue", "refunds", "refund_amount", "stg_refunds.refunded"], Flow::Computed),
    (["daily_revenue", "order_count", "orders", "order_id", "stg_orders.order_id"], Flow::Computed),
    (["daily_revenue", "", "orders", "status", "stg_orders.status"], Flow::Filters),
    (["customer_lifetime_value", "spent_to_date", "orders", "amount", "stg_orders.total"], Flow::Computed),
];

/// The team, the reader, and the purpose or the reason.
#[rustfmt::skip]
const DECISIONS: [(&str, &str, ReaderAction, &str); 4] = [
    (FINANCE, "daily_revenue", ReaderAction::Purpose, "Builds the revenue mart."),
    (FINANCE, "stg_customers", ReaderAction::Purpose, "Gives the marts each customer's country."),
    (FINANCE, "Old stock report", ReaderAction::Mute, "Kept for the archive. Nobody opens it."),
    ("payments", "refund-mailer-old", ReaderAction::SetAside, "Switched off. Only its offsets are left."),
];

fn path(contract: &str, field: &str) -> String {
    format!("{}.{field}", contract.replace('-', "_"))
}

fn unless_empty(text: &str) -> Vec<String> {
    Vec::from_iter((!text.is_empty()).then(|| text.to_owned()))
}

/// A report may name a reader once for each contract that it reads.
fn reader(kind: ReaderKind, [name, team, contract, fields, through]: Read) -> FoundReader {
    let field = |name| FieldRead {
        path: path(contract, name),
        ..FieldRead::default()
    };
    let slug = name.to_lowercase().replace(' ', "-");
    FoundReader {
        key: name.to_owned(),
        name: name.to_owned(),
        kind,
        url: (kind == ReaderKind::Dashboard)
            .then(|| format!("https://bi.shop.example/superset/dashboard/{slug}")),
        owners: unless_empty(team),
        unread: false,
        reads: vec![ContractRead {
            contract: contract.to_owned(),
            fields: fields.split_whitespace().map(field).collect(),
            through: unless_empty(through),
            ..ContractRead::default()
        }],
    }
}

fn user(now: Timestamp, (read, hours, days, calls): (Read, u32, u32, u64)) -> FoundReader {
    let (mut user, last) = (reader(ReaderKind::User, read), now - hours * HOUR);
    let day = |before: u32| DayRead {
        day: Offset::UTC.to_datetime(last - before * 24 * HOUR).date(),
        calls,
    };
    for read in &mut user.reads {
        read.days = (0..days).rev().map(day).collect();
        for field in &mut read.fields {
            field.last_read_at = Some(last);
        }
    }
    user
}

fn table(rows: &[([&str; 5], Flow)]) -> BuiltTable {
    let name = rows[0].0[0];
    let id = name.replace('_', "-");
    let has_contract = super::CONTRACTS.iter().any(|(_, own, _)| *own == id);
    let schema = if has_contract { "FINANCE" } else { "STAGING" };
    let mut table = BuiltTable {
        address: Address::parse(
            Place::on("snowflake"),
            &format!("ANALYTICS.{schema}.{name}"),
        ),
        object: has_contract.then(|| name.to_owned()),
        contract: has_contract.then_some(id),
        reader: Some(name.to_owned()),
        ..BuiltTable::default()
    };
    let origin = |([.., contract, field, through], flow): &([&str; 5], Flow)| Origin {
        contract: (*contract).to_owned(),
        path: path(contract, field),
        flow: *flow,
        through: unless_empty(through),
    };
    for origins in rows.chunk_by(|a, b| a.0[1] == b.0[1]) {
        let from = origins.iter().map(origin).collect();
        match origins[0].0[1] {
            "" => table.rows = from,
            column => table.columns.push(BuiltColumn {
                name: column.to_owned(),
                path: has_contract.then(|| path(name, column)),
                from,
            }),
        }
    }
    table
}

fn source(kind: SourceKind, name: &str, readers: &[FoundReader]) -> Discovery {
    Discovery {
        kind,
        source: name.to_owned(),
        complete: true,
        since: None,
        as_of: None,
        statements: readers.len() as u64,
        unread: 0,
        readers: readers.to_vec(),
        tables: Vec::new(),
    }
}

pub(super) async fn discover(catalog: &Catalog) -> Result<()> {
    let now = catalog.now();
    let models = MODELS.map(|read| reader(ReaderKind::Model, read));
    let dashboards = DASHBOARDS.map(|read| reader(ReaderKind::Dashboard, read));
    let groups = GROUPS.map(|read| reader(ReaderKind::ConsumerGroup, read));
    let users = USERS.map(|read| user(now, read));
    let dbt = Discovery {
        tables: (COLUMNS.chunk_by(|a, b| a.0[0] == b.0[0]).map(table)).collect(),
        ..source(SourceKind::Dbt, "finance_marts", &models)
    };
    let log = Discovery {
        since: Some(now - 46 * 24 * HOUR),
        statements: 61_204,
        unread: 3,
        ..source(SourceKind::QueryLog, "warehouse", &users)
    };
    let superset = source(SourceKind::Superset, "bi.shop.example", &dashboards);
    let kafka = source(SourceKind::Kafka, "kafka.shop.example:9092", &groups);
    let (discovery, query) = (catalog.discovery(), DiscoveryQuery::default());
    for (team, found) in [
        (FINANCE, dbt),
        (PLATFORM, superset),
        (PLATFORM, kafka),
        (PLATFORM, log),
    ] {
        let reporter = actor(catalog, team).await?;
        Box::pin(discovery.report(&reporter, &found, &query)).await?;
    }

    let (all, everything) = (ReaderFilter::default(), Paging::first(1000));
    for (team, name, action, text) in DECISIONS {
        let member = actor(catalog, team).await?;
        let found = catalog.readers().list(&member, &all, &everything).await?;
        let named = found.items.iter().filter(|reader| reader.name == name);
        let is_purpose = action == ReaderAction::Purpose;
        let decision = ReaderDecision {
            readers: named.map(|reader| reader.id).collect(),
            action,
            purpose: is_purpose.then(|| text.to_owned()),
            reason: (!is_purpose).then(|| text.to_owned()),
            team: None,
        };
        Box::pin(discovery.decide(&member, &decision)).await?;
    }
    Ok(())
}
