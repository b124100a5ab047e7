//! The versions that one argument of `compat` stands for.

use std::path::Path;

use formats::import::Format;
use formats::import::glue::{Glue, GlueSchema};
use formats::registry::Compatibility;

use super::{FileEncoding, Input, Origin, ReadOptions};
use crate::failure::Failure;
use crate::registry::glue::{Depth, GlueRegistry, GlueUrl, schemas_in};
use crate::registry::{SubjectUrl, Whole};
use crate::report::problems::tell_note;

pub struct History {
    /// Oldest first, and never none.
    pub versions: Vec<Input>,
    /// If it is a schema of AWS Glue: all that Glue says of it, but the versions.
    pub glue: Option<GlueSchema>,
    /// How many of the versions Glue's own mode no longer looks at.
    pub before_checkpoint: usize,
}

impl History {
    /// At least those that `mode` looks at. Without one, Glue's own mode counts.
    pub fn read(
        argument: &Path,
        encoding: FileEncoding,
        mode: Option<Compatibility>,
    ) -> Result<Self, Failure> {
        let text = argument.to_str().unwrap_or("");
        if let Some(url) = GlueUrl::parse(text)? {
            let name = url.to_string();
            if url.schema.is_none() {
                return Err(Failure::new(format!("{name} is a whole registry"))
                    .hint("name one of its schemas"));
            }
            let answers = GlueRegistry::open(url)?.answers(Depth::Judged(mode), |_| true)?;
            return Self::of_glue(&name, schemas_in(&answers)?);
        }
        let is_transitive = mode.is_some_and(Compatibility::is_transitive);
        if let Some(url) =
            SubjectUrl::parse(text)?.filter(|url| is_transitive && url.version.is_none())
        {
            let all = url.fetch_all()?.into_iter();
            let all = all.map(|(name, whole)| Input::of_subject(name, &url.subject, whole));
            return Ok(Self {
                versions: all.collect(),
                glue: None,
                before_checkpoint: 0,
            });
        }
        let input = Input::read(argument, encoding)?;
        if input.format(&ReadOptions::default()) != Format::Glue {
            return Ok(Self {
                versions: vec![input],
                glue: None,
                before_checkpoint: 0,
            });
        }
        let mut glue = Glue::default();
        let read = glue.add(&input.bytes).and_then(|()| glue.into_schemas());
        let (schemas, notes) = read.map_err(|problem| Failure::in_file(&input, problem))?;
        notes.iter().for_each(|note| tell_note(note));
        Self::of_glue(&input.name, schemas)
    }

    pub fn newest(mut self) -> Input {
        self.versions.pop().expect("a history has a version")
    }

    fn of_glue(name: &str, schemas: Vec<GlueSchema>) -> Result<Self, Failure> {
        let [mut schema] = <[_; 1]>::try_from(schemas).map_err(|all| {
            Failure::new(format!(
                "`{name}` has the versions of {} schemas",
                all.len()
            ))
            .hint("save each schema in a file of its own")
        })?;
        let versions = std::mem::take(&mut schema.versions).into_iter();
        let (numbers, versions): (Vec<_>, _) = versions
            .map(|(number, (kind, text))| {
                let name = format!("version {number} of {name}");
                (
                    number,
                    Input::of_subject(name, &schema.name, Whole::alone(kind, text)),
                )
            })
            .unzip();
        let before_checkpoint = numbers.partition_point(|own| Some(*own) < schema.checkpoint);
        Ok(Self {
            versions,
            before_checkpoint: before_checkpoint.min(numbers.len() - 1),
            glue: Some(schema),
        })
    }
}

impl Input {
    pub(super) fn of_subject(name: String, subject: &str, whole: Whole) -> Self {
        let bytes = whole.text.clone().into_bytes();
        Self::new(name, bytes, Origin::Subject(subject.to_owned(), whole))
    }

    /// A schema is read as a subject is, and a whole registry as a file of Glue's answers.
    pub(super) fn of_glue(url: GlueUrl) -> Result<Self, Failure> {
        let (name, registry, subject) = (url.to_string(), url.registry.clone(), url.schema.clone());
        let answers = GlueRegistry::open(url)?.answers(Depth::Newest, |_| true)?;
        if subject.is_none() {
            let bytes = serde_json::json!(answers).to_string().into_bytes();
            return Ok(Self::new(name, bytes, Origin::GlueRegistry(registry)));
        }
        let newest = History::of_glue(&name, schemas_in(&answers)?)?.newest();
        Ok(Self { name, ..newest })
    }
}
