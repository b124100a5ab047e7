//! A field that is copied or computed from personal data is suspected, at any distance.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use api::ReviewState;
use contract::path::{is_within, overlaps};
use contract::pii::Category;

use crate::base::Result;
use crate::base::contracts::{Current, holders};
use crate::base::db::{Store, Tx};
use crate::base::field_links::{Spot, Tie, Trace, Tracer};
use crate::base::lineage::Direction;
use crate::base::timers::Timer;

/// A longer way is shown by its two ends.
const MAX_STEPS_SHOWN: usize = 12;

/// How personal data reaches a field.
pub(super) struct Derivation {
    pub(super) category: String,
    pub(super) reason: String,
}

record! {
    /// A field that is personal data, or that governance has found not to be.
    struct Mark {
        contract: String,
        path: String,
        state: ReviewState,
        category: Option<String>,
    }
}

/// By path. It depends on links, declarations and decisions, and on no other suspicion, so two
/// fields that are built from each other cannot keep each other suspected.
pub(super) async fn of(
    store: &mut Store,
    current: &Current,
) -> Result<HashMap<String, Derivation>> {
    let mut tracer = Tracer::new(Direction::Upstream);
    tracer.load(store, [current.id.clone()].into()).await?;
    if !tracer.has_links(&current.id) {
        return Ok(HashMap::new());
    }
    let fields = current.model.fields();
    let parents = HashSet::<_>::from_iter(fields.iter().flat_map(|at| holders(&at.path).skip(1)));
    let leaves = fields
        .iter()
        .filter(|at| !parents.contains(at.path.as_str()));
    let starts = Vec::from_iter(leaves.map(|at| Spot::field(&current.id, &at.path)));
    let count = starts.len();
    let trace = tracer.trace(store, starts, Tie::Computed).await?;
    let marks = marks(store, &trace).await?;
    let ways = Ways::of(&trace, &marks);
    let found = (0..count).filter_map(|at| {
        let derivation = ways.derivation(&trace, at)?;
        Some((trace.stops[at].spot.path.clone(), derivation))
    });
    Ok(found.collect())
}

async fn marks(store: &mut Store, trace: &Trace) -> Result<HashMap<String, Vec<Mark>>> {
    let ids = BTreeSet::from_iter(trace.stops.iter().flat_map(|stop| &stop.spot.contract));
    let mut marks: HashMap<String, Vec<Mark>> = HashMap::new();
    for ids in Vec::from_iter(ids).chunks(1000) {
        let query = sql!(
            "SELECT contract, path, state, category FROM pii_reviews
             WHERE contract IN [list] AND stage = 'live' AND kind = 'field'
             AND (confirmed = 1 OR state = 'dismissed') ORDER BY id"
        );
        for mark in query.list(ids).all::<Mark, _>(store).await? {
            marks.entry(mark.contract.clone()).or_default().push(mark);
        }
    }
    Ok(marks)
}

/// The shortest way from personal data to each stop of a trace.
struct Ways<'a> {
    /// The stops that are personal data themselves.
    sources: HashMap<usize, &'a Mark>,
    /// The hop by which it arrives at a stop.
    arrivals: HashMap<usize, usize>,
}

impl<'a> Ways<'a> {
    fn of(trace: &Trace, marks: &'a HashMap<String, Vec<Mark>>) -> Self {
        let (mut sources, mut cleared, mut waiting) =
            (HashMap::new(), HashSet::new(), VecDeque::new());
        for (at, stop) in trace.stops.iter().enumerate() {
            let (spot, path) = (&stop.spot, stop.spot.full_path());
            for mark in spot
                .contract
                .iter()
                .filter_map(|id| marks.get(id))
                .flatten()
            {
                if mark.state == ReviewState::Dismissed {
                    cleared.extend(is_within(&path, &mark.path).then_some(at));
                } else if overlaps(&path, &mark.path) && !sources.contains_key(&at) {
                    sources.insert(at, mark);
                    waiting.push_back(at);
                }
            }
        }
        let mut onward: HashMap<usize, Vec<usize>> = HashMap::new();
        for (index, hop) in trace.hops.iter().enumerate() {
            if hop.tie.carries_value() && hop.near != hop.far {
                onward.entry(hop.far).or_default().push(index);
            }
        }
        let mut arrivals = HashMap::new();
        while let Some(at) = waiting.pop_front() {
            for index in onward.get(&at).into_iter().flatten() {
                let next = trace.hops[*index].near;
                if let std::collections::hash_map::Entry::Vacant(first) = arrivals.entry(next) {
                    first.insert(*index);
                    if !cleared.contains(&next) && !sources.contains_key(&next) {
                        waiting.push_back(next);
                    }
                }
            }
        }
        Self { sources, arrivals }
    }

    fn derivation(&self, trace: &Trace, start: usize) -> Option<Derivation> {
        let mut steps = vec![format!("`{}`", trace.stops[start].spot.path)];
        let (mut at, mut tie) = (start, Tie::Copied);
        let source = loop {
            let hop = &trace.hops[*self.arrivals.get(&at)?];
            steps.extend(hop.through.iter().rev().map(|column| format!("`{column}`")));
            (at, tie) = (hop.far, tie.max(hop.tie));
            let spot = &trace.stops[at].spot;
            let (source, id) = (self.sources.get(&at), spot.contract.as_ref()?);
            let path = source.map_or(&spot.path, |mark| &mark.path);
            steps.push(format!("`{path}` in {id}"));
            if let Some(source) = source {
                break source;
            }
        };
        steps.reverse();
        if steps.len() > MAX_STEPS_SHOWN {
            let middle = MAX_STEPS_SHOWN / 2..steps.len() - MAX_STEPS_SHOWN / 2;
            steps.splice(middle, ["…".to_owned()]);
        }
        let category = source.category.as_deref().and_then(Category::of_label);
        (at != start).then(|| Derivation {
            category: category.unwrap_or(Category::Other).as_str().to_owned(),
            reason: format!(
                "It is {} from personal data: {}.",
                tie.as_str(),
                steps.join(" → ")
            ),
        })
    }
}

/// Call it when a contract's marks have changed. What is built from it is judged anew, each
/// contract in a write of its own.
pub(super) async fn pass_on(tx: &mut Tx, id: &str) -> Result<()> {
    let built: Vec<Option<String>> = sql!(
        "SELECT DISTINCT t.contract FROM field_links l JOIN built_tables t ON t.id = l.built
         WHERE l.upstream = $1 AND l.path IS NOT NULL",
        id
    )
    .all(tx)
    .await?;
    for id in built.iter().flatten() {
        Timer::PersonalFlow.bring_forward(tx, id, tx.now).await?;
    }
    Ok(())
}
