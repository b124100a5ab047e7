//! Several files that are one schema: migrations in their order, or the parts of a Prisma schema.

use std::borrow::Cow;

use contract::problem::failure;
use contract::sql::sections::starts_endless_undo;
use contract::{Problem, problem_id};

use super::sql::{self, Author, Piece};
use super::{
    Format, Imported, MAX_SQL_BYTES, Source, decode_large, prisma, stray_text, with_line_feeds,
};

/// Their lines are numbered through, so that one number names a file and a line in it. That holds
/// for the position of a [`Problem`] and for [`super::Places`]. [`Files::locate`] turns it back.
#[derive(Default)]
pub struct Files {
    files: Vec<File>,
    lines: usize,
    bytes: usize,
}

pub struct File {
    pub name: String,
    pub text: String,
    lines_before: usize,
    author: Author,
}

impl Files {
    /// A problem has its position in this file alone.
    pub fn add(&mut self, name: String, bytes: &[u8]) -> Result<(), Problem> {
        self.push(name, bytes, Author::Person)
    }

    /// A migration that is code, or that runs under a condition. Its effect cannot be told.
    pub fn add_program(&mut self, name: String, bytes: &[u8]) -> Result<(), Problem> {
        self.push(name, bytes, Author::Program)
    }

    fn push(&mut self, name: String, bytes: &[u8], author: Author) -> Result<(), Problem> {
        self.bytes += bytes.len();
        if self.bytes > MAX_SQL_BYTES {
            return Err(failure(
                problem_id::TOO_LARGE,
                "with this file the folder is over 32 MiB, which is the limit",
            ));
        }
        let text = with_line_feeds(decode_large(bytes)?).into_owned();
        if let Some(problem) = stray_text::merge_conflict(&text) {
            return Err(problem);
        }
        let lines_before = self.lines;
        self.lines += text.matches('\n').count() + 1;
        self.files.push(File {
            name,
            text,
            lines_before,
            author,
        });
        Ok(())
    }

    /// The file that has this line, and the line's number in it.
    pub fn locate(&self, line: usize) -> Option<(&File, usize)> {
        let after = self.files.partition_point(|file| file.lines_before < line);
        let file = self.files.get(after.checked_sub(1)?)?;
        Some((file, line - file.lines_before))
    }

    /// As Prisma if that is the source's format, and else as SQL.
    pub fn import(&self, source: &Source<'_>) -> Result<Imported, Problem> {
        let draft = if source.format == Some(Format::Prisma) {
            let texts = self.files.iter();
            let texts = texts.map(|file| (file.text.as_str(), file.lines_before));
            prisma::read(texts, self, source.skip_comments)
        } else {
            let mut pieces = Vec::from_iter(self.files.iter().map(File::up_part));
            sql::mark_history(&mut pieces, source.baseline)?;
            sql::read_pieces(&pieces, self, source.skip_comments)
        }?;
        Ok(Imported::of_draft(Format::Sql, draft, source.stem()))
    }
}

/// The same wherever the folder lies: the file's name, or its folder's where all files have one name.
pub fn migration_name(path: &str) -> &str {
    let mut steps = path.rsplit(['/', '\\']).filter(|step| !step.is_empty());
    match steps.next() {
        Some(file @ ("migration.sql" | "up.sql")) => steps.next().unwrap_or(file),
        file => file.unwrap_or(path),
    }
}

impl File {
    fn migration(&self) -> &str {
        migration_name(&self.name)
    }

    /// The lexer skips a Down section. One whose end is not marked ends with its file.
    fn up_part(&self) -> Piece<'_> {
        let lines = self.text.split_inclusive('\n');
        let kept = lines.take_while(|line| !starts_endless_undo(line));
        Piece {
            text: Cow::Borrowed(&self.text[..kept.map(str::len).sum()]),
            lines_before: self.lines_before,
            author: self.author,
            migration: Some(self.migration()),
            is_history: false,
        }
    }
}
