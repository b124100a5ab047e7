//! The page's requests. The page holds the text; what is kept here only saves reading it again.

use contract::Format;
use contract::edit::{Step, Yaml};
use contract::matching::Matcher;
use formats::import::Imported;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::edits::Edit;
use crate::outline::{self, Window};
use crate::renames::{self, Typing};
use crate::sources::{self, File, explain};
use crate::verdict::{self, Base};
use crate::{Refusal, merge, shapes};

#[derive(Debug, Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub enum Request {
    /// Names the current version, against which texts are judged from now on.
    Base {
        text: String,
        version: String,
        used: Vec<String>,
    },
    /// Makes the edits, all or none, and returns the text and the form.
    Form {
        text: String,
        #[serde(default)]
        edits: Vec<Edit>,
        #[serde(default)]
        window: Window,
    },
    Verdict {
        text: String,
        #[serde(default)]
        meaning_changed: Vec<String>,
    },
    Convert {
        text: String,
    },
    Merge {
        base: String,
        mine: String,
        theirs: String,
    },
    Template {
        name: String,
        team: String,
    },
    /// Reads the files that were added since the last import.
    Import {
        team: String,
    },
    /// The indices of the names that the filter finds.
    Filter {
        filter: String,
        names: Vec<String>,
    },
    /// The chosen models of the last import, each as a document.
    Each {
        chosen: Vec<usize>,
        team: String,
        active: bool,
    },
    /// The same as one document.
    Together {
        chosen: Vec<usize>,
        team: String,
    },
}

#[derive(Default)]
pub struct Session {
    base: Option<Base>,
    last: Option<Yaml>,
    typing: Option<Typing>,
    files: Vec<File>,
    imported: Option<Imported>,
}

fn has_form(document: &Yaml) -> bool {
    !document.is_json() && shapes::fits(document.value())
}

impl Session {
    pub fn add_file(&mut self, name: String, bytes: Vec<u8>) {
        self.files.push((name, bytes));
    }

    /// The answer is JSON too, and has `refusal` if the request was not carried out.
    pub fn ask(&mut self, request: &str) -> String {
        let request = serde_json::from_str(request).map_err(|cause| cause.to_string());
        let answer = request.and_then(|request| self.answer(request));
        answer
            .unwrap_or_else(|refusal| json!({ "refusal": refusal }))
            .to_string()
    }

    fn answer(&mut self, request: Request) -> Result<Json, Refusal> {
        Ok(match request {
            Request::Base {
                text,
                version,
                used,
            } => {
                let contract = contract::read(text.as_bytes()).map_err(explain)?.contract;
                self.typing = None;
                self.base = Some(Base {
                    contract,
                    version,
                    used,
                });
                json!({})
            }
            Request::Form {
                text,
                edits,
                window,
            } => self.form(&text, &edits, window)?,
            Request::Verdict {
                text,
                meaning_changed,
            } => self.verdict(&text, &meaning_changed),
            Request::Convert { text } => json!({ "text": sources::convert(&text)? }),
            Request::Merge { base, mine, theirs } => json!(merge::merge(&base, &mine, &theirs)),
            Request::Template { name, team } => json!({ "text": sources::template(&name, &team)? }),
            Request::Import { team } => {
                let (found, imported) = sources::read(&std::mem::take(&mut self.files), &team)?;
                self.imported = imported;
                json!(found)
            }
            Request::Filter { filter, names } => {
                let matcher = Matcher::new(&filter);
                let found = (0..names.len()).filter(|index| matcher.matches([&names[*index]]));
                json!({ "found": Vec::from_iter(found) })
            }
            Request::Each {
                chosen,
                team,
                active,
            } => json!({ "texts": sources::each(self.imported()?, &chosen, &team, active) }),
            Request::Together { chosen, team } => {
                json!({ "text": sources::together(self.imported()?, &chosen, &team) })
            }
        })
    }

    fn imported(&self) -> Result<&Imported, Refusal> {
        (self.imported.as_ref()).ok_or_else(|| "Choose a file first.".to_owned())
    }

    /// Takes the document out of the session. Put it back if it is still of use.
    fn document(&mut self, text: &str) -> Option<Yaml> {
        let known = self.last.take().filter(|last| last.text() == text);
        known.or_else(|| Yaml::parse(text).ok())
    }

    fn form(&mut self, text: &str, edits: &[Edit], mut window: Window) -> Result<Json, Refusal> {
        let Some(mut document) = self.document(text) else {
            return match edits {
                [] => Ok(json!({ "text": text, "is_yaml": false })),
                _ => Err("The YAML cannot be read. Mend it first.".to_owned()),
            };
        };
        let mut added: Option<Vec<Step>> = None;
        for edit in edits {
            let applied = match edit.as_rename().zip(self.base.as_ref()) {
                Some(((at, name), Base { contract, .. })) => {
                    renames::rename(&mut document, at, name, contract, &mut self.typing)
                        .map(|()| None)
                }
                None => edit.apply(&mut document, self.base.is_none()),
            };
            added = applied.map_err(|refusal| refusal.to_string())?.or(added);
            if let Edit::Remove { at } = edit {
                window.follow_removal(at);
            }
        }
        let form = has_form(&document).then(|| outline::of(&document, window, added.as_deref()));
        let answer =
            json!({ "text": document.text(), "is_yaml": true, "form": form, "added": added });
        self.last = Some(document);
        Ok(answer)
    }

    fn verdict(&mut self, text: &str, meaning_changed: &[String]) -> Json {
        self.last = self.document(text);
        let has_form = self.last.as_ref().is_some_and(has_form);
        let is_json = self.last.as_ref().is_some_and(Yaml::is_json);
        let verdict = verdict::judge(text, self.base.as_ref(), meaning_changed, has_form);
        let dialect = verdict.format.filter(|_| !has_form).map(|f| match f {
            Format::Odcs3 if is_json => "JSON".to_owned(),
            Format::Odcs3 => "a loose spelling of ODCS".to_owned(),
            Format::Odcs2 => f.to_string(),
            Format::Short => format!("a {f}"),
            Format::DataContractSpecification => format!("the {f}"),
        });
        let mut answer = json!(verdict);
        answer["dialect"] = json!(dialect);
        answer
    }
}
