//! Health in Prometheus's text format.

use std::fmt::Write;

use axum::http::HeaderMap;
use axum::http::header::AUTHORIZATION;
use catalog::health::{HealthGauge, HealthState};
use catalog::{Actor, Result};

use crate::AppState;

/// Anyone gets the counts. A contract is named only to those who could see its badge.
pub(crate) async fn health(state: &AppState, headers: &HeaderMap) -> Result<String> {
    let mut text = String::new();
    heading(
        &mut text,
        "countersign_contracts",
        "Contracts that are not retired, by health.",
    );
    let counts = state.catalog.health_counts().await?;
    for health in HealthState::ALL {
        let count = counts
            .iter()
            .find(|(own, _)| *own == health)
            .map_or(0, |(_, count)| *count);
        writeln!(
            text,
            "countersign_contracts{{health=\"{}\"}} {count}",
            health.as_str()
        )
        .ok();
    }

    let gauges = state
        .catalog
        .health_gauges(&reader(state, headers).await)
        .await?;
    heading(
        &mut text,
        "countersign_contract_health",
        "1 for the state that a contract is in.",
    );
    for gauge in &gauges {
        let (labels, health) = (labels(gauge), gauge.health.as_str());
        writeln!(
            text,
            "countersign_contract_health{{{labels},health=\"{health}\"}} 1"
        )
        .ok();
    }
    type Time = fn(&HealthGauge) -> Option<jiff::Timestamp>;
    let ages: [(&str, &str, Time); 2] = [
        (
            "countersign_contract_data_age_seconds",
            "The age of the newest data.",
            |g| g.data_updated_at,
        ),
        (
            "countersign_contract_check_age_seconds",
            "The time since the last run.",
            |g| g.checked_at,
        ),
    ];
    let now = state.catalog.now().as_second();
    for (name, help, time) in ages {
        heading(&mut text, name, help);
        for (gauge, time) in gauges
            .iter()
            .filter_map(|gauge| Some((gauge, time(gauge)?)))
        {
            writeln!(
                text,
                "{name}{{{}}} {}",
                labels(gauge),
                (now - time.as_second()).max(0)
            )
            .ok();
        }
    }
    Ok(text)
}

/// A token that is not valid counts as none, since the route needs no sign-in.
async fn reader(state: &AppState, headers: &HeaderMap) -> Actor {
    let AppState {
        catalog, settings, ..
    } = state;
    let header = headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok());
    if let Some((_, token)) = header.and_then(|header| header.split_once(' '))
        && let Ok(actor) = catalog
            .actor_for_token(token.trim(), settings.admin_token.as_deref())
            .await
    {
        return actor;
    }
    if settings.public_read || settings.demo {
        Actor::guest()
    } else {
        Actor::stranger()
    }
}

fn heading(text: &mut String, name: &str, help: &str) {
    writeln!(text, "# HELP {name} {help}\n# TYPE {name} gauge").ok();
}

fn labels(gauge: &HealthGauge) -> String {
    let id = gauge.id.replace('\\', "\\\\").replace('"', "\\\"");
    format!("contract=\"{id}\",owner=\"{}\"", gauge.owner)
}
