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
    Sql(String),
    Wait {
        days: u32,
    },
    /// Links the person with the id 3 to this identity.
    SignOn {
        subject: String,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Installation {
    Company,
    New,
    Demo,
}

pub struct Case {
    pub submit: Call,
    pub page: String,
    pub first: Vec<Step>,
    pub meanwhile: Vec<Step>,
    /// The action of the form from which a script takes the hidden inputs.
    pub form: Option<String>,
    pub installation: Installation,
    /// A claim, which the crawl checks.
    pub records_nothing: bool,
}

fn call(line: usize, text: &str) -> Call {
    Call {
        row: Row::parse(line, text),
        who: text.split('|').nth(1).expect("who").trim().to_owned(),
    }
}

fn step(line: usize, text: &str) -> Step {
    if let Some(statement) = text.strip_prefix("SQL ") {
        return Step::Sql(statement.to_owned());
    }
    if let Some(subject) = text.strip_prefix("SIGN ON ") {
        return Step::SignOn {
            subject: subject.to_owned(),
        };
    }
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
                form: None,
                installation: Installation::Company,
                records_nothing: false,
            });
        } else if line.starts_with(' ') {
            let case = cases.last_mut().expect("a form");
            match line.trim().split_once(": ").expect("a keyword") {
                ("page", page) => page.clone_into(&mut case.page),
                ("first", text) => case.first.push(step(number, text)),
                ("meanwhile", text) => case.meanwhile.push(step(number, text)),
                ("form", action) => case.form = Some(action.to_owned()),
                ("on", "a new installation") => case.installation = Installation::New,
                ("on", "a demo") => case.installation = Installation::Demo,
                ("records nothing", _) => case.records_nothing = true,
                (other, _) => panic!("line {number}: what is `{other}`?"),
            }
        }
    }
    cases
}
