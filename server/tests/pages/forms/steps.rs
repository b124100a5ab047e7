//! Reads `steps.txt`.

use crate::permissions::table::Row;

pub const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pages/forms/steps.txt");

/// A line like those of `routes.txt`, with the one who makes the call.
pub struct Call {
    pub row: Row,
    pub who: String,
}

pub enum Step {
    Call(Call),
    Wait { days: u32 },
}

pub struct Case {
    pub submit: Call,
    pub page: String,
    pub first: Vec<Step>,
    pub meanwhile: Vec<Step>,
    /// Why no colleague can make it stale.
    pub never_stale: Option<String>,
    /// Why it is not sent here at all.
    pub elsewhere: Option<String>,
}

fn call(line: usize, text: &str) -> Call {
    Call {
        row: Row::parse(line, text),
        who: text.split('|').nth(1).expect("who").trim().to_owned(),
    }
}

fn step(line: usize, text: &str) -> Step {
    match text.strip_prefix("WAIT ") {
        Some(days) => Step::Wait {
            days: days.parse().expect("days"),
        },
        None => Step::Call(call(line, text)),
    }
}

pub fn read() -> Vec<Case> {
    let text = std::fs::read_to_string(FILE).unwrap();
    let mut cases: Vec<Case> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if line.starts_with("POST") {
            cases.push(Case {
                submit: call(number, line),
                page: String::new(),
                first: Vec::new(),
                meanwhile: Vec::new(),
                never_stale: None,
                elsewhere: None,
            });
        } else if line.starts_with(' ') {
            let case = cases.last_mut().expect("a form");
            match line.trim().split_once(": ").expect("a keyword") {
                ("page", page) => page.clone_into(&mut case.page),
                ("first", text) => case.first.push(step(number, text)),
                ("meanwhile", text) => case.meanwhile.push(step(number, text)),
                ("never stale", why) => case.never_stale = Some(why.to_owned()),
                ("elsewhere", why) => case.elsewhere = Some(why.to_owned()),
                (other, _) => panic!("line {number}: what is `{other}`?"),
            }
        }
    }
    cases
}
