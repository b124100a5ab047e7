//! Avro's schema resolution: whether a reader decodes everything that a writer can write.

use std::collections::{HashMap, HashSet, VecDeque};

use contract::words::some_of;

use super::defaults::suits;
use super::{Avro, Decimal, Field, Name, Type, TypeId};
use crate::registry::conflict::{Direction, Findings, child};

pub(in crate::registry) fn compare(writer: &Avro, reader: &Avro, findings: &mut Findings) {
    let newer = findings.direction.pick(reader, writer);
    let top = newer.types[newer.root].name().map_or("", Name::short);
    let mut resolution = Resolution {
        written: &writer.types,
        read: &reader.types,
        waiting: VecDeque::from([(writer.root, reader.root, top.to_owned())]),
        direction: findings.direction,
        findings,
    };
    // Named types can chain without end, so this is a queue and not a recursion.
    let mut seen = HashSet::new();
    while let Some((written, read, path)) = resolution.waiting.pop_front()
        && resolution.findings.spend(1)
    {
        if seen.insert((written, read)) {
            resolution.pair(written, read, &path);
        }
    }
}

struct Resolution<'a> {
    written: &'a [Type],
    read: &'a [Type],
    waiting: VecDeque<(TypeId, TypeId, String)>,
    direction: Direction,
    findings: &'a mut Findings,
}

/// The other types that read this one.
fn promotions(keyword: &str) -> &'static [&'static str] {
    match keyword {
        "int" => &["long", "float", "double"],
        "long" => &["float", "double"],
        "float" => &["double"],
        "string" => &["bytes"],
        "bytes" => &["string"],
        _ => &[],
    }
}

fn branches<'a>(types: &'a [Type], id: &'a TypeId) -> &'a [TypeId] {
    match &types[*id] {
        Type::Union(branches) => branches,
        _ => std::slice::from_ref(id),
    }
}

fn describe(types: &[Type], id: TypeId) -> String {
    let labels = branches(types, &id).iter();
    let labels: Vec<_> = labels
        .map(|id| format!("`{}`", types[*id].label()))
        .collect();
    match &types[id] {
        Type::Union(_) => format!("a union of {}", some_of(&labels)),
        _ => labels.concat(),
    }
}

impl<'a> Resolution<'a> {
    fn pair(&mut self, written_id: TypeId, read_id: TypeId, path: &str) {
        let (written, read) = (&self.written[written_id], &self.read[read_id]);
        if let (Some(from), Some(to)) = (written.name(), read.name())
            && written.keyword() == read.keyword()
        {
            self.names(from, to, path);
        }
        match (written, read) {
            (Type::Union(_), _) | (_, Type::Union(_)) => self.unions(written_id, read_id, path),
            (Type::Primitive(from, before), Type::Primitive(to, after))
                if from == to || promotions(from).contains(to) =>
            {
                self.decimals(*before, *after, path);
            }
            (Type::Array(from), Type::Array(to)) | (Type::Map(from), Type::Map(to)) => {
                self.waiting.push_back((*from, *to, child(path, "[]")));
            }
            (Type::Record(_, from), Type::Record(_, to)) => self.fields(from, to, path),
            (
                Type::Enum { symbols: from, .. },
                Type::Enum {
                    symbols: to,
                    has_default,
                    ..
                },
            ) => {
                if !has_default {
                    self.symbols(from, to, path);
                }
            }
            (Type::Fixed(_, from, before), Type::Fixed(_, to, after)) => {
                if from != to {
                    let (old, new) = self.direction.in_time(from, to);
                    let message = format!("the size changed from {old} to {new} bytes");
                    let fix = format!("keep the size {old}, and add a new field for the other");
                    self.findings.add("fixed-size-changed", path, message, fix);
                }
                self.decimals(*before, *after, path);
            }
            _ => {
                let (from, to) = (written.label(), read.label());
                let (old, new) = self.direction.in_time(from, to);
                self.findings.add(
                    "type-changed",
                    path,
                    format!("the type changed from `{old}` to `{new}`, and `{from}` cannot be read as `{to}`"),
                    format!("keep `{old}`, and add a new field with a default for `{new}`"),
                );
            }
        }
    }

    fn names(&mut self, written: &Name, read: &Name, path: &str) {
        self.findings.spend(read.aliases.len());
        if written.short() == read.short() || read.aliases.contains(&written.full) {
            return;
        }
        let (old, new) = self.direction.in_time(&written.full, &read.full);
        let fix = self.direction.pick(
            format!("add the alias `{old}` to `{new}`"),
            format!("keep the name `{old}`, since old readers know no new alias"),
        );
        let message = format!("the type `{old}` is now named `{new}`");
        self.findings.add("name-changed", path, message, fix);
    }

    /// Each branch that may be written goes to the reader's branch that matches it best.
    fn unions(&mut self, written_id: TypeId, read_id: TypeId, path: &str) {
        let offered = branches(self.read, &read_id);
        let (mut by_name, mut by_short_name) = (HashMap::new(), HashMap::new());
        for &id in offered {
            let kind = &self.read[id];
            by_name.insert((kind.keyword(), kind.label()), id);
            if let Some(name) = kind.name() {
                let short = (kind.keyword(), name.short());
                by_short_name.entry(short).or_insert(id);
                for alias in &name.aliases {
                    by_name.entry((kind.keyword(), alias)).or_insert(id);
                }
            }
        }
        self.findings.spend(by_name.len());
        let written = branches(self.written, &written_id);
        for &id in written {
            let kind = &self.written[id];
            let (keyword, label) = (kind.keyword(), kind.label());
            let mut promoted = promotions(keyword).iter();
            let found = (by_name.get(&(keyword, label)))
                .or_else(|| by_short_name.get(&(keyword, kind.name()?.short())))
                .or_else(|| promoted.find_map(|wider| by_name.get(&(*wider, *wider))))
                .copied()
                .or_else(|| self.renamed(keyword, written, offered));
            match (found, kind.name()) {
                (Some(read), Some(name)) if path.is_empty() || written.len() > 2 => {
                    self.waiting
                        .push_back((id, read, child(path, name.short())));
                }
                (Some(read), _) => self.waiting.push_back((id, read, path.into())),
                (None, _) => self.missing_branch(label, read_id, path),
            }
        }
    }

    /// In an optional record, a record of another name is the same one renamed.
    fn renamed(&self, keyword: &str, written: &[TypeId], offered: &[TypeId]) -> Option<TypeId> {
        let only = |types: &[Type], ids: &[TypeId]| {
            let mut others = ids.iter().filter(|id| types[**id].keyword() != "null");
            let first = *others.next()?;
            (others.next().is_none() && types[first].keyword() == keyword).then_some(first)
        };
        only(self.written, written).and(only(self.read, offered))
    }

    fn missing_branch(&mut self, label: &str, read_id: TypeId, path: &str) {
        let (writer, reader) = (self.direction.writer(), self.direction.reader());
        let offered = describe(self.read, read_id);
        self.findings.add(
            "union-branch-missing",
            path,
            format!("{writer} may write `{label}`, and {reader} reads only {offered}"),
            self.direction.pick(
                format!("keep `{label}` as a branch of a union"),
                format!("leave `{label}` out, or put it in a new field"),
            ),
        );
    }

    fn fields(&mut self, written: &'a [Field], read: &'a [Field], path: &str) {
        let mut unread: HashMap<&str, &Field> =
            written.iter().map(|field| (&*field.name, field)).collect();
        let by_name = unread.clone();
        let mut missing = Vec::new();
        for field in read {
            self.findings.spend(1 + field.aliases.len());
            let names = std::iter::once(&field.name).chain(&field.aliases);
            let sources: Vec<_> = names
                .filter_map(|name| by_name.get(name.as_str()))
                .collect();
            // Libraries differ on whether a name or an alias wins, so each must do.
            for source in &sources {
                unread.remove(source.name.as_str());
                let path = child(path, self.direction.pick(&field.name, &source.name));
                self.waiting.push_back((source.kind, field.kind, path));
            }
            missing.extend(sources.is_empty().then_some(field));
        }
        self.findings.spend(written.len());
        for field in missing {
            let path = child(path, &field.name);
            match &field.default {
                Some(default) if suits(default, field.kind, self.read, self.findings) => {}
                _ if !self.findings.spend(0) => return,
                Some(_) => self.findings.add(
                    "default-invalid",
                    &path,
                    format!(
                        "{} lacks the field, and its default is not a value of {}",
                        self.direction.writer(),
                        describe(self.read, field.kind)
                    ),
                    self.direction.pick(
                        "give it a default of its type",
                        "keep the field until a version has corrected its default",
                    ),
                ),
                None => {
                    let label = self.read[field.kind].label();
                    let alike = written.iter().find(|other| {
                        unread.contains_key(other.name.as_str())
                            && (unread.len() == 1 || self.written[other.kind].label() == label)
                    });
                    self.missing_field(alike, &path);
                }
            }
        }
    }

    fn missing_field(&mut self, alike: Option<&Field>, path: &str) {
        let message = self.direction.pick(
            "the field has no default, and data of the old schema lacks it",
            "the field is gone, and the old schema needs it because it has no default",
        );
        let fix = match (self.direction, alike) {
            (Direction::Backward, Some(Field { name, .. })) => {
                format!("give it a default, or add the alias `{name}` if that was its name")
            }
            (Direction::Backward, None) => "give it a default".into(),
            (Direction::Forward, _) => {
                "keep the field until a version has given it a default".into()
            }
        };
        self.findings
            .add("field-without-default", path, message, fix);
    }

    fn symbols(&mut self, written: &[String], read: &[String], path: &str) {
        self.findings.spend(written.len() + read.len());
        let known: HashSet<&String> = read.iter().collect();
        let unknown = written.iter().filter(|symbol| !known.contains(symbol));
        let unknown: Vec<_> = unknown.map(|symbol| format!("`{symbol}`")).collect();
        if unknown.is_empty() {
            return;
        }
        let (unknown, reader) = (some_of(&unknown), self.direction.reader());
        self.findings.add(
            "enum-symbol-missing",
            path,
            format!("the enum of {reader} lacks {unknown} and has no default"),
            self.direction.pick(
                format!("keep {unknown}, or give the enum a `default`"),
                format!(
                    "first register a version that gives the enum a `default`, then add {unknown}"
                ),
            ),
        );
    }

    /// The bytes would decode, but as another number.
    fn decimals(&mut self, written: Option<Decimal>, read: Option<Decimal>, path: &str) {
        if let (Some(written), Some(read)) = (written, read)
            && (written.scale != read.scale || written.precision > read.precision)
        {
            let spell = |of: Decimal| format!("decimal({},{})", of.precision, of.scale);
            let (old, new) = self.direction.in_time(spell(written), spell(read));
            let message = format!("`{old}` became `{new}`, so values would be misread or not fit");
            let fix = format!("keep `{old}`, and add a new field with a default for `{new}`");
            self.findings.add("decimal-changed", path, message, fix);
        }
    }
}
