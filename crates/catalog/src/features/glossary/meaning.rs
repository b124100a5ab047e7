//! Whether two fields of one name mean different things. In doubt they do not.

use std::collections::{HashMap, HashSet};
use std::sync::{LazyLock, OnceLock};

use contract::Field;
use search::Thesaurus;
use sha2::{Digest, Sha256};

use super::linking::terms_of;

const MAX_NAME_LENGTH: usize = 100;
const MAX_GIST_LENGTH: usize = 160;
/// A description with fewer telling words says too little to differ.
const MIN_WORDS: usize = 4;

/// Names that take their meaning from the table, so that nobody expects two of them to agree.
const COMMON_NAMES: &str = "id uuid guid key name title label description comment comments note \
    notes text type kind category class status state code value values data payload metadata \
    attributes properties details items tags url link source target version number count index \
    position order date time timestamp day week month year reason message result error active \
    enabled deleted created updated modified";
/// Descriptions of keys and times tell a role ("The disputed order"), not a meaning.
const ROLE_ENDINGS: &str = "id ids key uuid guid at on by ts date time timestamp";
const FILLERS: &str = "the and for that this with from are was were has have had not its their \
    which when where what who how all any each one per can may will been into than then also \
    only field column value null";
/// Two descriptions that take different sides of one of these contradict each other.
const CONTRASTS: [&[&str]; 4] = [
    &[
        "including includes included inclusive incl",
        "excluding excludes excluded exclusive excl",
    ],
    &["gross", "net"],
    &["before pre", "after"],
    &[
        "usd",
        "eur euro euros",
        "gbp",
        "jpy",
        "chf",
        "cad",
        "aud",
        "cny",
        "inr",
    ],
];
/// The spellings of a unit.
const UNITS: [&str; 12] = [
    "usd $ us$ dollar dollars",
    "eur € euro euros",
    "gbp £",
    "% percent percentage pct",
    "ms millis millisecond milliseconds",
    "s sec secs second seconds",
    "min mins minute minutes",
    "h hr hrs hour hours",
    "d day days",
    "g gram grams",
    "kg kgs kilogram kilograms",
    "km kilometer kilometers kilometre kilometres",
];

words! {
    /// What shows that two fields differ, the surest first.
    #[derive(PartialOrd, Ord)]
    pub enum Difference {
        Term = "term",
        Unit = "unit",
        Description = "description",
    }
}

record! {
    #[derive(Debug, Clone)]
    pub(super) struct Meaning {
        /// Without case and separators, so that `netRevenue` meets `net_revenue`.
        pub(super) name: String,
        pub(super) term: Option<String>,
        pub(super) unit: Option<String>,
        /// The start of the description.
        pub(super) gist: Option<String>,
        wording: OnceLock<Option<Wording>> = OnceLock::new(),
    }
}

type Words = LazyLock<HashSet<&'static str>>;

static IS_COMMON: Words = LazyLock::new(|| COMMON_NAMES.split(' ').collect());
static TELLS_ROLE: Words = LazyLock::new(|| ROLE_ENDINGS.split(' ').collect());
static IS_FILLER: Words = LazyLock::new(|| FILLERS.split(' ').collect());
/// For each word of [`CONTRASTS`], which one it is in and its side as a bit.
static SIDES: LazyLock<HashMap<&str, (usize, u16)>> = LazyLock::new(|| {
    let mut all = HashMap::new();
    for (contrast, sides) in CONTRASTS.iter().enumerate() {
        for (side, words) in sides.iter().enumerate() {
            all.extend(words.split(' ').map(|word| (word, (contrast, 1 << side))));
        }
    }
    all
});

/// `order_id`, `orderId` and `OrderID` all end in `id`.
fn last_word(name: &str) -> String {
    let mut word = String::new();
    let mut previous = ' ';
    for letter in name
        .trim_end_matches(|c: char| !c.is_alphanumeric())
        .chars()
    {
        if !previous.is_alphanumeric() || (previous.is_lowercase() && letter.is_uppercase()) {
            word.clear();
        }
        word.extend(letter.to_lowercase());
        previous = letter;
    }
    word
}

fn start_of(text: Option<&str>, longest: usize) -> Option<String> {
    let mut line = String::with_capacity(text?.len().min(longest));
    for word in text?.split_whitespace().take(longest) {
        line.extend((!line.is_empty()).then_some(' '));
        line.push_str(word);
    }
    if let Some((end, _)) = line.char_indices().nth(longest) {
        line.truncate(line[..end].rfind(' ').unwrap_or(end));
        line.push('…');
    }
    Some(line).filter(|line| !line.is_empty())
}

fn unit_key(unit: &str) -> String {
    let unit = unit.to_lowercase();
    let spellings = UNITS
        .iter()
        .find(|spellings| spellings.split(' ').any(|own| own == unit));
    spellings.map_or(unit, |spellings| (*spellings).to_owned())
}

impl Meaning {
    /// `None` if the field says nothing that could be compared.
    pub(super) fn of(field: &Field) -> Option<Self> {
        Self::named(Self::name_of(field), field)
    }

    pub(super) fn name_of(field: &Field) -> String {
        let letters = field.name.chars().filter(|c| c.is_alphanumeric());
        let mut name = String::with_capacity(field.name.len());
        name.extend(letters.flat_map(char::to_lowercase));
        name
    }

    /// `name` is what [`Self::name_of`] gives.
    pub(super) fn named(name: String, field: &Field) -> Option<Self> {
        if name.is_empty() || name.len() > MAX_NAME_LENGTH || IS_COMMON.contains(&*name) {
            return None;
        }
        let tells_role = TELLS_ROLE.contains(&*last_word(&field.name));
        let description = field.description.as_deref().filter(|_| !tells_role);
        let meaning = Self {
            name,
            term: terms_of(field).into_iter().next(),
            unit: start_of(field.unit.as_deref(), 40),
            gist: start_of(description, MAX_GIST_LENGTH),
            wording: OnceLock::new(),
        };
        meaning
            .parts()
            .iter()
            .any(Option::is_some)
            .then_some(meaning)
    }

    fn parts(&self) -> [Option<&str>; 3] {
        [&self.term, &self.unit, &self.gist].map(Option::as_deref)
    }

    /// Equal for equal meanings, and lowest for those with a term, then with a unit.
    pub(super) fn key(&self) -> i64 {
        let parts = self.parts();
        let rank = parts
            .iter()
            .position(Option::is_some)
            .unwrap_or(parts.len());
        let digest = Sha256::digest(parts.map(Option::unwrap_or_default).join("\n"));
        let bytes = digest.iter().take(7);
        bytes.fold(rank as i64, |key, byte| (key << 8) | i64::from(*byte))
    }

    /// A link by a synonym is one to the term. It changes the key.
    pub(super) fn follow_synonym(&mut self, thesaurus: &Thesaurus) {
        if let Some(term) = self.term.as_ref().and_then(|link| thesaurus.linked(link)) {
            self.term = Some(term.slug.clone());
        }
    }

    fn wording(&self) -> Option<&Wording> {
        let read = || self.gist.as_deref().map(Wording::of);
        self.wording.get_or_init(read).as_ref()
    }

    /// Descriptions count only if the name has few meanings.
    pub(super) fn difference(&self, other: &Self, is_rare: bool) -> Option<Difference> {
        let terms = self.term.as_ref().zip(other.term.as_ref());
        let units = self.unit.as_ref().zip(other.unit.as_ref());
        if terms.is_some_and(|(a, b)| a != b) {
            return Some(Difference::Term);
        }
        if units.is_some_and(|(a, b)| unit_key(a) != unit_key(b)) {
            return Some(Difference::Unit);
        }
        // One term makes them the same, however they are worded.
        (terms.is_none() && is_rare && self.wording()?.disagrees(other.wording()?))
            .then_some(Difference::Description)
    }
}

/// What is compared of a description.
#[derive(Debug, Clone)]
struct Wording {
    sides: [u16; CONTRASTS.len()],
    /// The first letters stand for the stem, so that `ordered` meets `orders`.
    stems: Vec<[char; 4]>,
}

impl Wording {
    fn of(text: &str) -> Self {
        let (mut sides, mut stems) = ([0; CONTRASTS.len()], Vec::with_capacity(8));
        let text = text.to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric());
        for word in words.filter(|word| word.len() > 2 && !IS_FILLER.contains(word)) {
            if let Some((contrast, side)) = SIDES.get(word) {
                sides[*contrast] |= side;
            }
            let mut letters = word.trim_end_matches('s').chars();
            let stem = [(); 4].map(|()| letters.next().unwrap_or_default());
            if !stems.contains(&stem) {
                stems.push(stem);
            }
        }
        Self { sides, stems }
    }

    fn disagrees(&self, other: &Self) -> bool {
        let mut sides = self.sides.into_iter().zip(other.sides);
        sides.any(|(a, b)| a != 0 && b != 0 && a & b == 0)
            || (self.stems.len().min(other.stems.len()) >= MIN_WORDS
                && !self.stems.iter().any(|stem| other.stems.contains(stem)))
    }
}
