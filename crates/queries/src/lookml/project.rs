//! Views and explores, with what they extend and what refines them.

use std::collections::{BTreeSet, HashMap};

use super::syntax::Pair;

const MAX_LAYERS: usize = 200;

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub(super) path: &'a str,
    pub(super) pair: &'a Pair<'a>,
}

/// A view or an explore as Looker sees it. A later layer overrides an earlier one.
#[derive(Clone)]
pub(super) struct Layers<'a> {
    pub(super) name: &'a str,
    pub(super) path: &'a str,
    pub(super) pairs: Vec<&'a Pair<'a>>,
    /// It extends or refines something that is not among the files.
    pub(super) is_partial: bool,
}

impl<'a> Layers<'a> {
    pub(super) fn get(&self, key: &str) -> Option<&'a str> {
        self.pairs.iter().rev().find_map(|pair| pair.get(key))
    }

    pub(super) fn inner(&self) -> impl Iterator<Item = &'a Pair<'a>> {
        self.pairs.iter().flat_map(|pair| &pair.inner)
    }
}

#[derive(Default)]
pub(super) struct Project<'a> {
    /// By key and name. A refinement's name starts with `+`.
    blocks: HashMap<(&'a str, &'a str), Vec<Block<'a>>>,
    /// Whether every parameter of a name is a literal. An `unquoted` one may name a column.
    parameters: HashMap<&'a str, bool>,
}

impl<'a> Project<'a> {
    pub(super) fn add(&mut self, path: &'a str, pairs: &'a [Pair<'a>]) {
        for pair in pairs {
            let same = self.blocks.entry((pair.key, pair.value)).or_default();
            same.push(Block { path, pair });
            for parameter in pair.all("parameter") {
                *self.parameters.entry(parameter.value).or_insert(true) &=
                    parameter.get("type") != Some("unquoted");
            }
        }
    }

    pub(super) fn is_literal(&self, parameter: &str) -> bool {
        let name = parameter.trim().rsplit('.').next().unwrap_or_default();
        self.parameters.get(name) == Some(&true)
    }

    fn blocks<'s>(&'s self, key: &'s str, name: &'s str) -> &'s [Block<'a>] {
        let blocks: &HashMap<(&str, &str), _> = &self.blocks;
        blocks.get(&(key, name)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn constant(&self, name: &str) -> Option<&'a str> {
        self.blocks("constant", name).last()?.pair.get("value")
    }

    /// Two models may each have their own view of a name. The nearest file is taken to be meant.
    fn nearest(&self, key: &str, name: &str, path: &str) -> Option<Block<'a>> {
        let shared = |block: &Block| {
            block
                .path
                .bytes()
                .zip(path.bytes())
                .take_while(|(a, b)| a == b)
                .count()
        };
        let refined = format!("+{name}");
        let nearest = self.blocks(key, name).iter().copied().max_by_key(shared);
        nearest.or(self.blocks(key, &refined).first().copied())
    }

    pub(super) fn find(&self, key: &str, name: &str, path: &str) -> Option<Layers<'a>> {
        self.nearest(key, name, path)
            .map(|block| self.layers(block))
    }

    /// Every view or explore that can be queried, and whether another has its name.
    pub(super) fn all(&self, key: &str) -> impl Iterator<Item = (Layers<'a>, bool)> {
        let names = self.blocks.keys().filter(|each| each.0 == key);
        let names = BTreeSet::from_iter(names.map(|each| each.1.trim_start_matches('+')));
        names.into_iter().flat_map(move |name| {
            let mut blocks = self.blocks(key, name).to_vec();
            blocks.extend(self.nearest(key, name, "").filter(|_| blocks.is_empty()));
            let is_shared = blocks.len() > 1;
            blocks.retain(|block| block.pair.get("extension") != Some("required"));
            blocks
                .into_iter()
                .map(move |block| (self.layers(block), is_shared))
        })
    }

    fn layers(&self, block: Block<'a>) -> Layers<'a> {
        let mut layers = Layers {
            name: block.pair.value.trim_start_matches('+'),
            path: block.path,
            pairs: Vec::new(),
            is_partial: false,
        };
        self.stack(block, &mut layers, &mut Vec::new());
        layers
    }

    fn stack(&self, block: Block<'a>, layers: &mut Layers<'a>, seen: &mut Vec<&'a str>) {
        let Pair { key, value, .. } = *block.pair;
        let name = value.trim_start_matches('+');
        if seen.contains(&name) {
            return;
        }
        seen.push(name);
        let refined = format!("+{name}");
        let base = Some(block).filter(|_| name == value);
        layers.is_partial |= base.is_none();
        let own = Vec::from_iter(
            base.into_iter()
                .chain(self.blocks(key, &refined).iter().copied()),
        );
        for parent in own
            .iter()
            .flat_map(|each| each.pair.all("extends"))
            .flat_map(|list| &list.inner)
        {
            match self.nearest(key, parent.value, block.path) {
                Some(parent) if seen.len() < MAX_LAYERS => self.stack(parent, layers, seen),
                _ => layers.is_partial = true,
            }
        }
        layers.pairs.extend(own.iter().map(|each| each.pair));
    }
}
