//! The one way in which every filter compares what was typed with a text.

mod spelling;
mod splitting;

pub use spelling::{fold, is_ending, singulars, starts_compound, stem, written_out};
pub use splitting::{Shape, split, stands_alone};

const MAX_TYPED_CHARS: usize = 500;
const MAX_WORDS: usize = 20;
/// A shorter singular must be a word of its own: `ids` finds `order_id`, and not `paid`.
const MIN_SINGULAR_INSIDE: usize = 4;
/// A shorter word that runs over a gap does so by chance, as `note` does in `not empty`.
const MIN_ACROSS_GAP: usize = 5;

/// Finds the texts that have every typed word: whatever its case and accents, with umlauts written
/// out or not, in the singular or the plural, and inside a longer word.
#[derive(Debug, Clone, Default)]
pub struct Matcher {
    needles: Vec<Needle>,
    /// What was typed, if it has no letter or digit. It is then looked for as it is.
    signs: String,
}

/// What stands between two spaces.
#[derive(Debug, Clone)]
struct Needle {
    /// Folded, and once more with its umlauts written out.
    forms: Vec<String>,
    singulars: Vec<String>,
    stem: String,
    /// As `orders.total` has.
    has_gaps: bool,
}

/// Texts in the form in which they are compared. Keep it if they are searched again and again.
#[derive(Debug, Default)]
pub struct Haystack {
    /// The folded words without their gaps, and a line break after each text.
    letters: String,
    /// Where words start or end in `letters`, in order.
    edges: Vec<usize>,
}

impl Haystack {
    pub fn of<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Self {
        let mut haystack = Self::default();
        for text in texts {
            haystack.add(text.as_ref());
            if let Some(other) = written_out(text.as_ref()) {
                haystack.add(&other);
            }
        }
        haystack
    }

    fn add(&mut self, text: &str) {
        self.edges.push(self.letters.len());
        split(text, |span, shape| {
            if matches!(shape, Shape::Word | Shape::Character) {
                self.letters.push_str(&fold(&text[span]));
                self.edges.push(self.letters.len());
            }
        });
        self.letters.push('\n');
    }

    fn is_edge(&self, at: usize) -> bool {
        self.edges.binary_search(&at).is_ok()
    }

    /// From here to the end of the word.
    fn rest_of_word(&self, at: usize) -> &str {
        let end = self
            .edges
            .get(self.edges.partition_point(|edge| *edge < at));
        end.map_or("", |end| &self.letters[at..*end])
    }

    /// Whether the letters from `start` to `end` read as one thing.
    fn is_together(&self, start: usize, end: usize, needle: &Needle) -> bool {
        let next_edge = self.edges.partition_point(|edge| *edge <= start);
        needle.has_gaps
            || self.edges.get(next_edge).is_none_or(|edge| *edge >= end)
            || (self.is_edge(start) && (end - start >= MIN_ACROSS_GAP || self.is_edge(end)))
    }

    fn has(&self, needle: &Needle) -> bool {
        let places = |form: &String| {
            let found = self.letters.match_indices(form.as_str());
            Vec::from_iter(found.map(|(start, form)| (start, start + form.len())))
        };
        let as_typed = |form: &String| {
            let mut places = places(form).into_iter();
            places.any(|(start, end)| self.is_together(start, end, needle))
        };
        let as_singular = |form: &String| {
            places(form).into_iter().any(|(start, end)| {
                let rest = self.rest_of_word(end);
                (form.len() >= MIN_SINGULAR_INSIDE || self.is_edge(start))
                    && (is_ending(form, rest) || starts_compound(form, rest))
                    && self.is_together(start, end, needle)
            })
        };
        // Stemming may change the last two letters of what it leaves: `dying` is `die`.
        let kept = needle.stem.len().saturating_sub(2).max(1);
        let start = &needle.stem[..needle.stem.floor_char_boundary(kept)];
        let has_stem = |edges: &[usize]| {
            let word = &self.letters[edges[0]..edges[1]];
            word.starts_with(start) && stem(word) == needle.stem
        };
        needle.forms.iter().any(as_typed)
            || needle.singulars.iter().any(as_singular)
            || self.edges.windows(2).any(has_stem)
    }
}

impl Needle {
    fn of(typed: &str) -> Option<Self> {
        let plain = Some(fold(typed)).filter(|plain| !plain.is_empty())?;
        let mut words = 0;
        split(typed, |_, _| words += 1);
        let stem = stem(&plain);
        let mut forms = vec![plain];
        forms.extend(written_out(typed).map(|other| fold(&other)));
        Some(Self {
            singulars: forms.iter().flat_map(|form| singulars(form)).collect(),
            forms,
            stem,
            has_gaps: words > 1,
        })
    }
}

impl Matcher {
    /// No text is an error. A blank one matches everything.
    pub fn new(typed: &str) -> Self {
        let typed: String = typed.trim().chars().take(MAX_TYPED_CHARS).collect();
        let needles = typed.split_whitespace().filter_map(Needle::of);
        let needles = Vec::from_iter(needles.take(MAX_WORDS));
        Self {
            signs: if needles.is_empty() {
                typed
            } else {
                String::new()
            },
            needles,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.needles.is_empty() && self.signs.is_empty()
    }

    /// Whether each typed word is in one of the texts.
    pub fn matches<T: AsRef<str>>(&self, texts: impl IntoIterator<Item = T>) -> bool {
        if self.needles.is_empty() {
            let mut texts = texts.into_iter();
            return self.is_blank() || texts.any(|text| text.as_ref().contains(&self.signs));
        }
        self.has_words_in(&Haystack::of(texts))
    }

    /// False if no word was typed.
    pub fn has_words_in(&self, haystack: &Haystack) -> bool {
        !self.needles.is_empty() && self.needles.iter().all(|needle| haystack.has(needle))
    }
}

/// Two spellings of a whole name have one of these in common.
pub fn name_keys(name: &str) -> Vec<String> {
    let Some(needle) = Needle::of(name) else {
        return Vec::new();
    };
    // The stemmer knows the English plurals better: `rates` is not that of `rat`.
    let singulars = needle.singulars.iter().filter(|_| !name.ends_with('s'));
    let mut keys = Vec::from_iter(needle.forms.iter().chain(singulars).map(|form| stem(form)));
    keys.sort_unstable();
    keys.dedup();
    keys
}
