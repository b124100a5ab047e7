//! How much of a text is read as Markdown, so that a page's cost grows in step with its texts.

use pulldown_cmark::{Event, Options, Parser, Tag};
use tokio::runtime::{Handle, RuntimeFlavor};

const MAX_LENGTH: usize = 100_000;
/// Of quotes, lists and emphasis within each other.
const MAX_DEPTH: usize = 24;
/// Of the marks and the indentation that begin a line.
const MAX_MARGIN: usize = 100;
/// The addresses of links may take so many times the text's own bytes, by repeating a reference.
const MAX_EXPANSION: usize = 8;

/// Up to this length a text is read faster than its thread could hand other requests over.
const MAX_QUICK_BYTES: usize = 1000;

/// Does the work on a text, and if that may take long, lets other requests pass meanwhile.
pub(super) fn giving_way<T>(source: &str, work: impl FnOnce() -> T) -> T {
    let is_shared = |runtime: Handle| runtime.runtime_flavor() == RuntimeFlavor::MultiThread;
    match source.len() > MAX_QUICK_BYTES && Handle::try_current().is_ok_and(is_shared) {
        true => tokio::task::block_in_place(work),
        false => work(),
    }
}

/// The events of the text's first blocks, and the rest, which is to be shown as it is.
pub(super) fn markdown_start(source: &str, mut options: Options) -> (Vec<Event<'_>>, &str) {
    let readable = &source[..readable_length(source)];
    // The parser itself fills every row up to the width of its table.
    if table_cells(readable) > readable.len() {
        options.remove(Options::ENABLE_TABLES);
    }
    let mut events = Vec::new();
    let (mut depth, mut room) = (0, MAX_EXPANSION * readable.len());
    // Where the outermost block starts, among the events and in the text.
    let mut block = (0, 0);
    for (event, range) in Parser::new_ext(readable, options).into_offset_iter() {
        if depth == 0 {
            block = (events.len(), range.start);
        }
        let mut cost = 0;
        match &event {
            Event::Start(tag) => {
                depth += 1;
                if let Tag::Link {
                    dest_url, title, ..
                }
                | Tag::Image {
                    dest_url, title, ..
                } = tag
                {
                    cost = dest_url.len() + title.len();
                }
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
        if depth > MAX_DEPTH || cost > room {
            events.truncate(block.0);
            return (events, &source[block.1..]);
        }
        room -= cost;
        events.push(event);
    }
    (events, &source[readable.len()..])
}

/// Up to the first line that goes too far or too deep. The parser passes every open quote and list
/// again on each later line.
fn readable_length(source: &str) -> usize {
    let mut length = 0;
    for line in source.split_inclusive(['\n', '\r']) {
        if length + line.len() > MAX_LENGTH || margin(line) > MAX_MARGIN {
            break;
        }
        length += line.len();
    }
    length
}

fn margin(line: &str) -> usize {
    let mut rest = line.trim_end();
    let length = rest.len();
    loop {
        rest = rest.trim_start_matches([' ', '\t', '>']);
        let number = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let marked = number.strip_prefix(['-', '+', '*', '.', ')']);
        match marked.filter(|after| after.starts_with([' ', '\t'])) {
            Some(after) => rest = after,
            None => return length - rest.len(),
        }
    }
}

/// At least as many as the text's tables have.
fn table_cells(source: &str) -> usize {
    let (mut cells, mut columns) = (0, 0);
    for line in source.lines().flat_map(|line| line.split('\r')) {
        if line.bytes().all(|byte| byte == b' ') {
            columns = 0;
        } else if line
            .chars()
            .all(|c| c.is_whitespace() || "|-:>".contains(c))
        {
            columns = line
                .split('|')
                .filter(|cell| cell.contains('-'))
                .count()
                .max(columns);
        }
        cells += columns;
    }
    cells
}
