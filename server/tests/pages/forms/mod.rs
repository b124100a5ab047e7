//! Every form that changes something refuses a stale submit, and takes a double one once.

pub mod html;
mod replicas;
mod steps;

use std::collections::BTreeSet;

use catalog::accounts::{GroupRules, Profile};
use catalog::links;
use reqwest::Method;
use testing::{DAY, Engine};

use crate::permissions::scene::{Scene, Stage};
use crate::permissions::table::{self, Row};
use steps::{Case, Installation, Step};

/// What is typed at length, and must come back with a refusal.
const PROSE: [&str; 7] = [
    "comment",
    "definition",
    "finding",
    "purpose",
    "reason",
    "summary",
    "title",
];

#[derive(Debug, PartialEq)]
struct Answer {
    status: u16,
    location: Option<String>,
    cookie: Option<String>,
    text: String,
}

impl Answer {
    fn excerpt(&self) -> String {
        let start = self.text.find("role=\"alert\"").unwrap_or(0);
        let words: String = self.text[start..].chars().take(300).collect();
        format!("{} {words}", self.status)
    }
}

async fn send(scene: &Scene, stage: &Stage, row: &Row, who: &str) -> Answer {
    let answer = scene.call(stage, row, who).await;
    let header = |name: &str| Some(answer.headers().get(name)?.to_str().ok()?.to_owned());
    Answer {
        status: answer.status().as_u16(),
        location: header("location"),
        cookie: header("set-cookie"),
        text: answer.text().await.unwrap(),
    }
}

async fn take(scene: &Scene, stage: &Stage, steps: &[Step]) -> Result<(), String> {
    for step in steps {
        match step {
            Step::Wait { days } => {
                stage.clock.advance(*days * DAY);
                stage.catalog.timers().run_due().await.unwrap();
            }
            Step::SignOn { subject } => {
                let profile = Profile {
                    issuer: "https://id.example.com".to_owned(),
                    subject: subject.clone(),
                    email: Some("marketing@example.com".to_owned()),
                    email_verified: true,
                    ..Profile::default()
                };
                let rules = GroupRules::default();
                stage
                    .catalog
                    .accounts()
                    .sign_on(&profile, &rules)
                    .await
                    .unwrap();
            }
            Step::Sql(statement) => stage.execute(statement).await,
            Step::Call(call) => {
                let answer = send(scene, stage, &call.row, &call.who).await;
                if answer.status >= 400 {
                    return Err(format!("line {}: {}", call.row.line, answer.excerpt()));
                }
            }
        }
    }
    Ok(())
}

fn path(address: &str) -> &str {
    address.split('?').next().unwrap_or_default()
}

/// A fresh copy of the company, and the form as its page there has it, filled in.
async fn open(scene: &Scene, case: &Case) -> Result<(Stage, Row), String> {
    let stage = match case.installation {
        Installation::Company => scene.stage().await,
        other => scene.empty_stage(other == Installation::Demo).await,
    };
    let typed = &case.submit.row;
    take(scene, &stage, &case.first).await?;
    let page = html::load(scene, &stage, &case.page, &case.submit.who).await;
    let address = scene.address(typed);
    let is_it =
        |form: &html::Form| path(&form.action) == path(case.form.as_ref().unwrap_or(&address));
    let form = html::forms(&page).into_iter().find(is_it);
    let form = form.ok_or_else(|| format!("{} has no form for {address}", case.page))?;
    let action = if case.form.is_some() {
        &address
    } else {
        &form.action
    };
    let mut row = Row::parse(typed.line, &format!("POST {action}"));
    let is_multipart = typed.body.starts_with("multipart ");
    let hidden = form.hidden.iter().map(|(name, value)| match is_multipart {
        true => format!("&{name}={value}"),
        false => format!("&{name}={}", links::encode(value)),
    });
    row.body = typed.body.clone() + &String::from_iter(hidden);
    Ok((stage, row))
}

async fn events(stage: &Stage) -> i64 {
    stage.catalog.audit().last_event().await.unwrap()
}

async fn is_taken_once(scene: &Scene, case: &Case) -> Result<(), String> {
    let who = &case.submit.who;
    let (stage, row) = open(scene, case).await?;
    let before = events(&stage).await;
    let single = send(scene, &stage, &row, who).await;
    let expected = events(&stage).await;
    if single.status >= 400 || (expected == before && !case.records_nothing) {
        return Err(format!("the example does nothing: {}", single.excerpt()));
    } else if expected != before && case.records_nothing {
        return Err("it records an event, so it must refuse a stale submit".to_owned());
    }
    let (stage, row) = open(scene, case).await?;
    let click = || send(scene, &stage, &row, who);
    let (first, second) = tokio::join!(click(), click());
    let late = click().await;
    if events(&stage).await != expected {
        return Err("a double submit is done twice".to_owned());
    }
    match [second, late].iter().find(|other| **other != first) {
        None if first.status == single.status => Ok(()),
        other => Err(format!(
            "a double submit gets another answer: {}",
            other.unwrap_or(&first).excerpt()
        )),
    }
}

async fn is_refused_when_stale(scene: &Scene, case: &Case) -> Result<(), String> {
    let (typed, who) = (&case.submit.row, &case.submit.who);
    let (stage, row) = open(scene, case).await?;
    if case.meanwhile.is_empty() {
        send(scene, &stage, typed, who).await;
    }
    take(scene, &stage, &case.meanwhile).await?;
    let before = events(&stage).await;
    let answer = send(scene, &stage, &row, who).await;
    let says_so = match &answer.location {
        Some(page) => html::load(scene, &stage, page, who)
            .await
            .contains("class=\"banner bad\""),
        None => matches!(answer.status, 401 | 404 | 409 | 422),
    };
    if events(&stage).await != before || !says_so {
        return Err(format!("a stale submit is taken: {}", answer.excerpt()));
    }
    let values = typed
        .body
        .split('&')
        .filter_map(|pair| pair.split_once('='));
    let mut prose = values.filter(|(name, _)| PROSE.contains(name));
    match prose.find(|(_, value)| !answer.text.contains(value)) {
        Some((name, _)) => Err(format!("a stale submit loses its {name}")),
        None => Ok(()),
    }
}

fn report(faults: &[String]) {
    assert!(
        faults.is_empty(),
        "{}\n\nThe table, with its legend, is {}",
        faults.join("\n"),
        steps::FILE
    );
}

#[test]
fn every_form_refuses_a_stale_submit_and_takes_a_double_one_once() {
    testing::run_on(Engine::Sqlite, async |database| {
        let scene = Scene::set(database).await;
        let mut faults = Vec::new();
        for case in &steps::read() {
            let mut outcome = is_taken_once(&scene, case).await;
            if outcome.is_ok() && !case.records_nothing {
                outcome = is_refused_when_stale(&scene, case).await;
            }
            let Row { line, route, .. } = &case.submit.row;
            faults.extend(
                outcome
                    .err()
                    .map(|fault| format!("line {line}, {route}: {fault}")),
            );
        }
        report(&faults);
    });
}

/// Whether an address fits a route such as `POST /teams/{slug}`.
fn fits(address: &str, route: &str) -> bool {
    let own = Vec::from_iter(path(address).split('/').skip(1));
    let pattern = Vec::from_iter(route.split('/').skip(1));
    let agree = |(own, wanted): (&&str, &&str)| own == wanted || wanted.starts_with('{');
    own.len() == pattern.len() && own.iter().zip(&pattern).all(agree)
}

#[test]
fn every_form_has_a_stamp_and_a_case() {
    testing::run_on(Engine::Sqlite, async |database| {
        let scene = Scene::set(database).await;
        let stage = scene.stage().await;
        let cases = BTreeSet::from_iter(steps::read().into_iter().map(|it| it.submit.row.route));
        let mut faults = BTreeSet::new();
        // Another test holds that table to the router.
        for row in table::read() {
            if row.method == Method::POST && !row.takes_tokens() && !cases.contains(&row.route) {
                faults.insert(format!("{} has no case", row.route));
            }
        }
        let mut actions = BTreeSet::new();
        for who in ["owner", "consumer", "governance", "admin"] {
            for (page, form) in html::crawl(&scene, &stage, who).await {
                if !form.hidden.iter().any(|(name, _)| name == "stamp") {
                    faults.insert(format!("{page}: {} has no stamp", form.action));
                }
                if !cases.iter().any(|route| fits(&form.action, route)) {
                    faults.insert(format!("{page}: {} has no case", form.action));
                }
                actions.insert(form.action);
            }
        }
        report(&Vec::from_iter(faults));
        assert!(actions.len() > 40, "the crawl found only {actions:?}");
    });
}
