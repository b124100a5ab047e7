//! Comparing names and prose.

/// Lower case, letters and digits only: `notice_period` and `noticePeriod` are one word.
pub(crate) fn squash(name: &str) -> String {
    name.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The lower-case words of `customerPhone`, `customer_phone` or `Customer phone`.
pub(crate) fn split(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if (!c.is_alphanumeric() || (after_lower && c.is_uppercase())) && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if c.is_alphanumeric() {
            word.extend(c.to_lowercase());
        }
        after_lower = c.is_lowercase();
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}

/// The text on one line, with single spaces.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The text on one line, cut to at most `limit` characters.
pub fn excerpt(text: &str, limit: usize) -> String {
    let line = one_line(text);
    if line.chars().nth(limit).is_none() {
        return line;
    }
    line.chars().take(limit - 1).chain(['…']).collect()
}

/// Excerpts of two texts that start shortly before they differ.
pub(crate) fn contrast(texts: [&str; 2], limit: usize) -> [String; 2] {
    let lines = texts.map(one_line);
    let pairs = lines[0].chars().zip(lines[1].chars());
    let same = pairs.take_while(|(a, b)| a == b).count();
    let fit = lines.iter().all(|line| line.chars().nth(limit).is_none());
    lines.map(|line| {
        if fit || same <= limit / 2 {
            return excerpt(&line, limit);
        }
        let rest = line.chars().skip(same - limit / 3);
        excerpt(&String::from_iter(['…'].into_iter().chain(rest)), limit)
    })
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > 200 {
        return None;
    }
    let word = squash(word);
    let allowed = match word.len() {
        0..=2 => 0,
        3..=7 => 1,
        _ => 2,
    };
    candidates
        .into_iter()
        .filter_map(|candidate| {
            let squashed = squash(candidate);
            (squashed.len().abs_diff(word.len()) <= allowed)
                .then(|| (strsim::osa_distance(&word, &squashed), candidate))
        })
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// `a, b, c and 4 more`.
pub fn some_of(places: &[String]) -> String {
    const NAMED: usize = 3;
    let (named, rest) = places.split_at(places.len().min(NAMED));
    match rest.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
