//! What is covered, what is not, and the way to each fix.

mod chart;
mod gaps;
mod measures;
mod tables;

use api::Page;
use catalog::coverage::{
    CoverageArea, CoverageCounts, CoverageFilter, CoverageMeasure, CoverageReport, CoverageTally,
};
use catalog::{links, words};
use leptos::prelude::*;

pub use gaps::gaps;

use crate::html::{Html, IntoHtml};
use crate::parts::layout::{card, empty, link};
use crate::parts::text::{isolated, ticks};
use crate::parts::time::ago;
use crate::{Frame, Section};
use measures::wording;

pub struct CoveragePage {
    pub filter: CoverageFilter,
    pub days: u32,
    pub report: CoverageReport,
    pub teams: Page<CoverageTally>,
    pub domains: Page<CoverageTally>,
}

/// `last` is one more pair for the query.
fn address(path: &str, filter: &CoverageFilter, last: Option<(&str, &str)>) -> String {
    let pairs = [
        filter.owner.as_deref().map(|slug| ("owner", slug)),
        filter.domain.as_deref().map(|name| ("domain", name)),
        filter.no_domain.then_some(("no_domain", "true")),
        last,
    ];
    let pairs = pairs.into_iter().flatten();
    let pairs = Vec::from_iter(pairs.map(|(key, value)| format!("{key}={}", links::encode(value))));
    match pairs.is_empty() {
        true => path.to_owned(),
        false => format!("{path}?{}", pairs.join("&")),
    }
}

fn overview_address(filter: &CoverageFilter, days: u32) -> String {
    let text = days.to_string();
    let period = (days != CoverageArea::DEFAULT_DAYS).then_some(("days", text.as_str()));
    address("/coverage", filter, period)
}

fn gap_address(filter: &CoverageFilter, measure: CoverageMeasure) -> String {
    let measure = Some(("measure", measure.as_str()));
    address("/coverage/gaps", filter, measure)
}

/// ` of payments in the domain sales`, or nothing.
fn scope(filter: &CoverageFilter) -> String {
    let owner = filter.owner.as_ref().map(|slug| format!(" of {slug}"));
    let domain = match &filter.domain {
        Some(name) => format!(" in the domain {}", isolated(name)),
        None if filter.no_domain => " without a domain".to_owned(),
        None => String::new(),
    };
    owner.unwrap_or_default() + &domain
}

/// Rounded down, so that 100% means all.
fn percent(counts: &CoverageCounts, measure: CoverageMeasure) -> String {
    match counts.of(measure) * 100 / counts.contracts.max(1) {
        0 if counts.of(measure) > 0 => "<1%".to_owned(),
        share => format!("{share}%"),
    }
}

/// The figures beside it say the same.
fn bar(counts: &CoverageCounts, measure: CoverageMeasure) -> Html {
    view! { <progress aria-hidden="true" max=counts.contracts value=counts.of(measure)></progress> }
        .into_html()
}

pub fn page(frame: &Frame, data: &CoveragePage) -> String {
    let CoveragePage { filter, report, .. } = data;
    let scope = scope(filter);
    let title = format!("Coverage{scope}");
    frame.page(Section::Coverage, &title, || {
        let crumbs = (!scope.is_empty()).then(|| {
            let all = overview_address(&CoverageFilter::default(), data.days);
            view! { <p class="crumbs small muted">{link(all, "Coverage of all contracts")}</p> }
        });
        let size = match report.total.contracts {
            1 => "1 contract that is not retired".to_owned(),
            count => format!("{} contracts that are not retired", words::grouped(count)),
        };
        let pending = (report.pending > 0).then(|| {
            let text = format!(
                " The server has yet to look into {} from before its upgrade. Until it has, the domains and Described are incomplete.",
                words::count(report.pending, "contract")
            );
            view! { <p class="banner warn"><b>"Still counting."</b>{text}</p> }
        });
        let figures = match report.total.contracts {
            0 => {
                let none = "There are no contracts to count here. `countersign import SOURCE --out contracts` writes one for each table, and `countersign publish contracts` sends them.";
                view! { <div class="card">{empty(none)}</div> }.into_html()
            }
            _ => (headline(data), chart::history(frame, data), tables::by_team(data), tables::by_domain(data)).into_html(),
        };
        view! {
            <div class="heading">
                <div>
                    {crumbs}
                    <h1>{title.clone()}</h1>
                    <p class="muted">{size}", counted "{ago(frame, report.counted_at)}". Each gap links to its contracts and their fix."</p>
                </div>
                {frame.actor.is_signed_in().then(|| view! { <a class="button" href=links::monitors(filter.owner.as_deref())>"Monitors"</a> })}
            </div>
            {pending}
            {figures}
            {definitions()}
        }
        .into_html()
    })
}

fn headline(data: &CoveragePage) -> Html {
    let total = &data.report.total;
    let figures = CoverageMeasure::ALL.map(|measure| {
        let text = wording(measure);
        let gap = match total.lacking(measure) {
            0 => view! { <span class="muted">"No gap"</span> }.into_html(),
            count => link(
                gap_address(&data.filter, measure),
                format!("{} {}", words::grouped(count), text.lacking),
            ),
        };
        let part = format!(" {} of {}", words::grouped(total.of(measure)), words::grouped(total.contracts));
        view! {
            <div class="card">
                <dt>{text.name}</dt>
                <dd><b>{percent(total, measure)}</b><span class="muted">{part}</span>{bar(total, measure)}{gap}</dd>
            </div>
        }
    });
    view! { <dl class="measures">{figures}</dl> }.into_html()
}

fn definitions() -> Html {
    let entries = CoverageMeasure::ALL.map(|measure| {
        let text = wording(measure);
        view! { <div><dt>{text.name}</dt><dd>{ticks(text.meaning)}</dd></div> }
    });
    let list = view! { <dl class="facts">{entries}</dl> };
    view! { <div class="aligned">{card("What counts", list.into_html())}</div> }.into_html()
}
