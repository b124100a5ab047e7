//! JUnit XML. A test's `classname` stands for its table, or for `table.column`.

use contract::Problem;
use contract::problem::placed;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::datacontract_cli::COULD_NOT_RUN;
use super::values::parse_time;
use super::{Draft, Outcome, ToolRun, invalid, unknown_format};

struct Suite {
    draft: Draft,
    name: Option<String>,
    contract: Option<String>,
    /// Each with its `classname`.
    cases: Vec<(Option<String>, Outcome)>,
}

pub(super) fn read(source: &str) -> Result<Vec<ToolRun>, Problem> {
    let mut reader = Reader::from_str(source);
    reader.config_mut().expand_empty_elements = true;
    let (mut runs, mut suites, mut depth) = (Vec::new(), Vec::<Suite>::new(), 0_usize);
    let mut in_case = false;
    loop {
        let event = reader.read_event();
        let offset = reader.buffer_position() as usize;
        let here = |problem| placed(problem, source, offset);
        match event.map_err(|cause| here(invalid(format!("the XML cannot be read: {cause}"))))? {
            Event::Start(tag) => {
                let kind = tag.local_name();
                if depth == 0 && !matches!(kind.as_ref(), b"testsuites" | b"testsuite") {
                    return Err(unknown_format());
                }
                depth += 1;
                if matches!(kind.as_ref(), b"testsuites" | b"testsuite") {
                    suites.push(Suite::start(&tag, suites.last()).map_err(here)?);
                } else if let Some(suite) = suites.last_mut() {
                    in_case |= kind.as_ref() == b"testcase";
                    suite.take(&tag, in_case).map_err(here)?;
                }
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                match tag.local_name().as_ref() {
                    b"testsuites" | b"testsuite" => {
                        runs.extend(suites.pop().and_then(Suite::finish))
                    }
                    b"testcase" => in_case = false,
                    _ => {}
                }
            }
            Event::Eof if depth > 0 => {
                return Err(here(invalid(
                    "the XML ends too early; is the file cut off?",
                )));
            }
            Event::Eof => return Ok(runs),
            _ => {}
        }
    }
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> Result<Option<String>, Problem> {
    let unreadable =
        |cause: String| invalid(format!("the attribute `{name}` cannot be read: {cause}"));
    let Some(found) = tag
        .try_get_attribute(name)
        .map_err(|e| unreadable(e.to_string()))?
    else {
        return Ok(None);
    };
    let value = found
        .normalized_value(XmlVersion::Implicit1_0)
        .map_err(|e| unreadable(e.to_string()))?;
    Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty()))
}

impl Suite {
    fn start(tag: &BytesStart<'_>, parent: Option<&Self>) -> Result<Self, Problem> {
        let time = attribute(tag, "timestamp")?.map(|time| parse_time(&time, "timestamp"));
        let draft = match (time.transpose()?, parent) {
            (None, Some(parent)) => parent.draft.clone(),
            (time, _) => Draft::new("junit", time),
        };
        Ok(Self {
            draft,
            name: attribute(tag, "name")?,
            contract: parent.and_then(|parent| parent.contract.clone()),
            cases: Vec::new(),
        })
    }

    fn take(&mut self, tag: &BytesStart<'_>, in_case: bool) -> Result<(), Problem> {
        let case = self
            .cases
            .last_mut()
            .filter(|_| in_case)
            .map(|(_, case)| case);
        match (tag.local_name().as_ref(), case) {
            (b"testcase", _) => {
                let outcome = Outcome {
                    name: attribute(tag, "name")?
                        .ok_or_else(|| invalid("a `testcase` has no `name`"))?,
                    passed: Some(true),
                    ..Outcome::default()
                };
                self.cases.push((attribute(tag, "classname")?, outcome));
            }
            (b"failure", Some(case)) => (case.passed, case.is_warning) = (Some(false), false),
            (b"error", Some(case)) if case.passed == Some(true) => case.passed = None,
            (b"skipped", Some(case)) if case.passed == Some(true) => {
                (case.passed, case.is_warning) = (None, true);
            }
            (b"property", None) => match attribute(tag, "name")?.as_deref() {
                Some("dataContractId") => self.contract = attribute(tag, "value")?,
                Some("server") => self.draft.run.server = attribute(tag, "value")?,
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self) -> Option<ToolRun> {
        for (class, mut outcome) in self.cases {
            // datacontract-cli files its own troubles under `general`, and only when it has some.
            if self.contract.is_some() && class.as_deref() == Some("general") {
                let table = self.draft.table(None);
                table.contract.clone_from(&self.contract);
                if outcome.passed != Some(true) && !outcome.is_warning {
                    table.error = Some(COULD_NOT_RUN.to_owned());
                }
                continue;
            }
            let table = if self.contract.is_some() {
                let mut parts = class
                    .as_deref()
                    .unwrap_or_default()
                    .splitn(2, '.')
                    .map(str::to_owned);
                let name = parts.next().filter(|name| !name.is_empty());
                outcome.column = parts.next();
                self.draft.table(name)
            } else {
                // A test of code: two classes may each have a `test_totals`.
                if let Some(class) = &class {
                    outcome.name = format!("{class}.{}", outcome.name);
                }
                self.draft.table(self.name.clone())
            };
            table.contract.clone_from(&self.contract);
            table.checks.push(outcome);
        }
        Some(self.draft.run).filter(|run| !run.tables.is_empty())
    }
}
