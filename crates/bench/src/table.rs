//! The figures beside their targets, as Markdown.

use crate::trial::{Call, Outcome};

pub const POSTGRES: &str = "PostgreSQL";

#[derive(Clone, Copy)]
enum Target {
    AtMost(f64),
    AtLeast(f64),
    /// On SQLite, and on PostgreSQL.
    Minima(f64, f64),
}

use Target::{AtLeast, AtMost, Minima};

const SCALED: [(Call, &str, f64); 6] = [
    (Call::Search, "Search", 50.0),
    (Call::CatalogPage, "Catalog page", 25.0),
    (Call::ContractPage, "Contract page", 25.0),
    (Call::Inbox, "Inbox", 25.0),
    (Call::Gate, "Gate", 25.0),
    (Call::Publish, "Publish", 50.0),
];

fn number(value: f64) -> String {
    let decimals = match value {
        100.0.. => 0,
        10.0.. => 1,
        0.1.. => 2,
        _ => 3,
    };
    format!("{value:.decimals$}")
}

struct Table<'a> {
    outcomes: &'a [(&'a str, Outcome)],
    text: String,
    missed: usize,
}

impl Table<'_> {
    fn row(&mut self, name: &str, target: Option<Target>, of: impl Fn(&Outcome) -> f64) {
        let goal = match target {
            Some(AtMost(limit)) => format!("at most {limit}"),
            Some(AtLeast(limit)) => format!("at least {limit}"),
            Some(Minima(a, b)) => format!("at least {a}; on PostgreSQL {b}"),
            None => String::new(),
        };
        self.text += &format!("| {name} | {goal} |");
        for (database, outcome) in self.outcomes {
            let value = of(outcome);
            let holds = match target {
                Some(AtMost(limit)) => value <= limit,
                Some(AtLeast(limit)) => value >= limit,
                Some(Minima(_, limit)) if *database == POSTGRES => value >= limit,
                Some(Minima(limit, _)) => value >= limit,
                None => true,
            };
            self.missed += usize::from(!holds);
            let mark = if holds { "" } else { ", **missed**" };
            self.text += &format!(" {}{mark} |", number(value));
        }
        self.text += "\n";
    }
}

/// Returns the table, and how many of its figures miss their targets.
pub fn render(outcomes: &[(&str, Outcome)], demo_megabytes: f64) -> (String, usize) {
    let names = String::from_iter(outcomes.iter().map(|(name, _)| format!(" {name} |")));
    let mut table = Table {
        outcomes,
        text: format!(
            "| Measure | Target |{names}\n|---|---|{}\n",
            "---|".repeat(outcomes.len())
        ),
        missed: 0,
    };
    table.row("Contracts", None, |o| o.large.contracts as f64);
    table.row("Subscriptions", None, |o| o.large.subscriptions as f64);
    table.row("Runs", None, |o| o.large.runs as f64);
    table.row("Discovered readers", None, |o| o.large.readers as f64);
    table.row("Field links", None, |o| o.large.field_links as f64);
    for (call, name, _) in SCALED {
        let limit = if call == Call::ContractPage { 1.3 } else { 2.0 };
        let name = format!("{name}: CPU, against a tenth of the catalog");
        table.row(&name, Some(AtMost(limit)), |o| {
            o.large.calls[&call].cpu_ms / o.small.calls[&call].cpu_ms
        });
    }
    for (call, name) in [(Call::ContractPage, "Contract page"), (Call::Gate, "Gate")] {
        let name = format!("{name}: CPU, against that without discovered readers");
        table.row(&name, Some(AtMost(1.3)), |o| {
            o.large.calls[&call].cpu_ms / o.large.without_readers[&call].cpu_ms
        });
    }
    for (call, name, limit) in SCALED {
        let name = format!("{name}: 99th percentile, ms");
        table.row(&name, Some(AtMost(limit)), |o| o.large.calls[&call].p99_ms);
    }
    let rate = |o: &Outcome, call| o.large.calls[&call].per_second;
    table.row("`/healthz`: requests a second", None, |o| {
        rate(o, Call::Healthz)
    });
    for (call, name, share) in [
        (Call::Schema, "Registry schema by id", 0.5),
        (Call::Contract, "Contract by API", 0.2),
    ] {
        let name = format!("{name}: rate against `/healthz`");
        table.row(&name, Some(AtLeast(share)), |o| {
            rate(o, call) / rate(o, Call::Healthz)
        });
    }
    let page = "Contract page: rate against `/healthz`, in a tenth of the catalog";
    table.row(page, Some(Minima(0.08, 0.04)), |o| {
        o.small.calls[&Call::ContractPage].per_second / o.small.calls[&Call::Healthz].per_second
    });
    for (call, name, limit) in [
        (Call::Contract, "Contract by API", Some(AtMost(1.0))),
        (Call::Search, "Search", Some(AtMost(3.0))),
        (Call::ContractPage, "Contract page", None),
    ] {
        table.row(&format!("{name}: CPU, ms"), limit, |o| {
            o.large.calls[&call].cpu_ms
        });
    }
    let folder = "Publishing a folder into an empty catalog: contracts a second";
    table.row(folder, Some(AtLeast(500.0)), |o| {
        o.small.published_per_second
    });
    table.row("The slowest of the nine folders after it", None, |o| {
        o.large.published_per_second
    });
    table.row("Comparing their fields' names afterwards, s", None, |o| {
        o.large.comparing.as_secs_f64()
    });
    table.row(
        "A proposal that asks every team, s",
        Some(AtMost(1.0)),
        |o| o.proposal.as_secs_f64(),
    );
    table.row(
        "Memory of the idle demo, on SQLite, MB",
        Some(AtMost(50.0)),
        |_| demo_megabytes,
    );
    table.row("Memory under load, MB", Some(AtMost(300.0)), |o| {
        o.large
            .calls
            .values()
            .map(|call| call.megabytes)
            .fold(0.0, f64::max)
    });
    table.row("Start to ready, s", Some(AtMost(2.0)), |o| {
        o.large.start.as_secs_f64()
    });
    table.row("Rebuilding the index, s", Some(AtMost(60.0)), |o| {
        o.large.rebuild.as_secs_f64()
    });
    (table.text, table.missed)
}
