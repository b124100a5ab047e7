//! Compiles a file with the imports that its references and the built-in files give.

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use contract::limits::MAX_NESTING;
use contract::problem::{failure, placed};
use contract::{Position, Problem, problem_id};
use prost::Message;
use prost_reflect::{DescriptorError, DescriptorPool, FileDescriptor, MessageDescriptor};
use prost_types::FileDescriptorProto;
use protox::file::{File, FileResolver, GoogleFileResolver};

use super::{MAIN, Protobuf, built_in, meta};
use crate::import::json::without_comments;
use crate::import::resolved::protobuf_problem;
use crate::import::with_line_feeds;
use crate::registry::{Referenced, in_reference, missing_reference};

/// Of brackets, and of the parts of a name. The libraries recurse on both.
const MAX_DEPTH: usize = 40;
/// Finding the places of errors takes quadratic time.
const MAX_PLACED_BYTES: usize = 128 << 10;

pub(super) fn load(text: &str, references: &[Referenced]) -> Result<Protobuf, Problem> {
    let given = references.iter().map(|other| (&*other.name, &*other.text));
    let mut loader = Loader {
        given: given.collect(),
        pool: DescriptorPool::new(),
        open: Vec::new(),
        sources: HashMap::new(),
    };
    loader.file(MAIN, text)?;
    let file = loader.pool.get_file_by_name(MAIN);
    let file: FileDescriptor = file.ok_or_else(|| invalid("the file could not be compiled"))?;
    loader.pool.all_messages().try_for_each(check_map_entry)?;
    Ok(Protobuf {
        file,
        sources: loader.sources,
    })
}

/// None for a file that cannot be read.
pub(in crate::registry) fn imports(text: &str) -> Vec<String> {
    read(MAIN, text).map_or_else(|_| Vec::new(), |file| file.proto.dependency)
}

fn invalid(message: impl Into<String>) -> Problem {
    failure("invalid-protobuf", message)
}

struct Loader<'a> {
    given: HashMap<&'a str, &'a str>,
    pool: DescriptorPool,
    /// The chain of files that wait for an import.
    open: Vec<String>,
    sources: HashMap<String, String>,
}

/// A file whose names are not resolved yet.
struct Unlinked {
    proto: FileDescriptorProto,
    /// The descriptor as it came, since `proto` drops custom options.
    encoded: Option<Vec<u8>>,
}

impl Loader<'_> {
    fn file(&mut self, name: &str, text: &str) -> Result<(), Problem> {
        let own = |problem| match name {
            MAIN => problem,
            _ => in_reference(name, problem),
        };
        let file = read(name, text).map_err(own)?;
        self.open.push(name.into());
        let mut seen = HashSet::new();
        for import in &file.proto.dependency {
            let at_import = |problem| match text.find(import.as_str()) {
                Some(offset) => own(placed(problem, text, offset)),
                None => own(problem),
            };
            if !seen.insert(import) {
                return Err(at_import(invalid(format!("`{import}` is imported twice"))));
            }
            self.import(import, &at_import)?;
        }
        self.open.pop();
        if file.encoded.is_none() {
            self.sources.insert(name.into(), text.into());
        }
        self.link(*file, text.len()).map_err(own)
    }

    fn import(&mut self, name: &str, place: &dyn Fn(Problem) -> Problem) -> Result<(), Problem> {
        if self.pool.get_file_by_name(name).is_some() {
            return Ok(());
        }
        if let Some(start) = self.open.iter().position(|open| open == name) {
            let circle = self.open[start..].join(" imports ");
            let message = format!("the imports form a circle: {circle} imports {name}");
            return Err(place(failure("circular-reference", message)));
        }
        if self.open.len() > MAX_NESTING {
            let message = format!("the imports are nested more than {MAX_NESTING} levels deep");
            return Err(place(failure(problem_id::TOO_DEEP, message)));
        }
        if let Ok(known) = GoogleFileResolver::new().open_file(name) {
            let proto = FileDescriptorProto::from(known);
            for import in &proto.dependency {
                self.import(import, place)?;
            }
            let encoded = None;
            return self.link(Unlinked { proto, encoded }, 0).map_err(place);
        }
        let given = self.given.get(name).map(|text| (*text).to_owned());
        let text = given.or_else(|| built_in::source(name)).ok_or_else(|| {
            let message = format!("the import `{name}` is not among the references");
            place(missing_reference(message, name))
        })?;
        self.file(name, &text)
    }

    fn link(&mut self, file: Unlinked, bytes: usize) -> Result<(), Problem> {
        let Unlinked { mut proto, encoded } = file;
        if let Some(encoded) = encoded {
            let linked = self.pool.decode_file_descriptor_proto(encoded.as_slice());
            return linked.map_err(|error| invalid(error.to_string()));
        }
        let places = proto.source_code_info.take();
        let Err(error) = self.pool.add_file_descriptor_proto(proto.clone()) else {
            return Ok(());
        };
        proto.source_code_info = places.filter(|_| bytes <= MAX_PLACED_BYTES);
        let placed = self.pool.add_file_descriptor_proto(proto).err();
        Err(explain(&placed.unwrap_or(error)))
    }
}

fn explain(error: &DescriptorError) -> Problem {
    let position = error.line().zip(error.column());
    Problem {
        position: position.map(|(line, column)| Position {
            line: line + 1,
            column: column + 1,
        }),
        ..invalid(error.to_string())
    }
}

fn read(name: &str, text: &str) -> Result<Box<Unlinked>, Problem> {
    let packed: String = text.split_ascii_whitespace().collect();
    // Every statement of a text has a character that base64 lacks.
    if let Ok(bytes) = STANDARD_NO_PAD.decode(packed.trim_end_matches('=')) {
        return decode(name, bytes).map(Box::new);
    }
    let text = &*with_line_feeds(text.into());
    let plain = without_comments(text);
    if plain.trim_start().starts_with("edition") {
        return Err(no_editions());
    }
    check_depth(text)?;
    let file = File::from_source(name, text).map_err(|error| protobuf_problem(&error, text))?;
    let mut proto = FileDescriptorProto::from(file);
    meta::resolve(&mut proto);
    let encoded = None;
    Ok(Box::new(Unlinked { proto, encoded }))
}

fn decode(name: &str, mut bytes: Vec<u8>) -> Result<Unlinked, Problem> {
    // Of a field that occurs twice the last one counts, so this renames the file.
    let renaming = FileDescriptorProto {
        name: Some(name.into()),
        ..FileDescriptorProto::default()
    };
    let proto = FileDescriptorProto::decode(bytes.as_slice()).map_err(|_| {
        invalid("this is neither the text of a .proto file nor a FileDescriptorProto in base64")
    })?;
    if proto.syntax() == "editions" {
        return Err(no_editions());
    }
    bytes.extend(renaming.encode_to_vec());
    let encoded = Some(bytes);
    Ok(Unlinked { proto, encoded })
}

fn no_editions() -> Problem {
    invalid("the registry does not take Protobuf editions")
        .hint("write the file with `syntax = \"proto3\";`")
}

fn check_depth(text: &str) -> Result<(), Problem> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let (mut brackets, mut dots) = (0usize, 0);
    while let Some(&byte) = bytes.get(at) {
        let past = |end: &str| {
            let found = text[at + 2..].find(end);
            found.map_or(text.len(), |length| at + 1 + length + end.len())
        };
        match (byte, bytes.get(at + 1)) {
            (b'/', Some(b'/')) => at = past("\n"),
            (b'/', Some(b'*')) => at = past("*/"),
            (b'"' | b'\'', _) => {
                at += 1;
                while bytes
                    .get(at)
                    .is_some_and(|next| ![byte, b'\n'].contains(next))
                {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
            }
            (b'{' | b'[' | b'<', _) => (brackets, dots) = (brackets + 1, 0),
            (b'}' | b']' | b'>', _) => brackets = brackets.saturating_sub(1),
            (b'.', _) => dots += 1,
            (b';' | b'=' | b',' | b':', _) => dots = 0,
            _ => {}
        }
        if brackets.max(dots) > MAX_DEPTH {
            let message =
                format!("the nesting is deeper than {MAX_DEPTH} levels, which is the limit");
            return Err(placed(failure(problem_id::TOO_DEEP, message), text, at));
        }
        at += 1;
    }
    Ok(())
}

/// Java's clients write a map as a message with the option `map_entry`, which anyone can misuse.
fn check_map_entry(message: MessageDescriptor) -> Result<(), Problem> {
    let is_single = |number| {
        message
            .get_field(number)
            .is_some_and(|field| !field.is_list() && !field.is_map())
    };
    let has_key = message.get_field(1).is_some_and(|key| {
        use prost_reflect::Kind::{Bytes, Double, Enum, Float, Message};
        !matches!(key.kind(), Message(_) | Enum(_) | Float | Double | Bytes)
    });
    if !message.is_map_entry()
        || (message.fields().len() == 2 && has_key && is_single(1) && is_single(2))
    {
        return Ok(());
    }
    Err(invalid(format!(
        "`{}` is a map entry, so it needs just a key numbered 1 and a value numbered 2",
        message.full_name()
    )))
}
