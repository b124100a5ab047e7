//! The methods of Python's values and of dbt's relations that minijinja lacks.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::explore::Step;
use super::holes::{has_hole, is_unknown};
use super::statements::Run;
use super::values::{Arguments, Dict, List, Relation};

/// They leave a hole in a text as it is.
const TEXT_METHODS: [&str; 10] = [
    "lower",
    "upper",
    "strip",
    "lstrip",
    "rstrip",
    "replace",
    "join",
    "format",
    "title",
    "capitalize",
];

impl Run<'_> {
    pub(super) fn method(&mut self, value: &Value, name: &str, arguments: Arguments) -> Step {
        let first = arguments.positional.first().cloned().unwrap_or_default();
        if let Some(relation) = value.downcast_object_ref::<Relation>() {
            match name {
                "render" => return Ok(relation.to_string().into()),
                "include" | "quote" | "incorporate" if arguments.get(9, "path").is_none() => {
                    return Ok(value.clone());
                }
                _ => {}
            }
        }
        if let Some(list) = value.downcast_object_ref::<List>()
            && let Some(result) = self.change_list(list, name, &arguments)?
        {
            return Ok(result);
        }
        if let Some(dict) = value.downcast_object_ref::<Dict>()
            && let Some(result) = self.change_dict(dict, value, name, &arguments)?
        {
            return Ok(result);
        }
        let is_map = value.kind() == ValueKind::Map;
        if is_map && name == "get" && !self.world.has_hole(&first)? {
            let found = value
                .get_item(&first)
                .ok()
                .filter(|found| !found.is_undefined());
            return Ok(found.or(arguments.get(1, "default").cloned()).into());
        }
        if is_map && name == "copy" {
            let entries = self.entries(value)?;
            return self.world.dict(entries);
        }
        self.world.has_hole(value)?;
        let is_open = self.have_hole(&arguments)? || value.as_str().is_some_and(has_hole);
        let takes_holes = TEXT_METHODS.contains(&name) && !(is_unknown(value) && name == "format");
        let operands = Vec::from_iter([value].into_iter().chain(arguments.all()).cloned());
        if let Some(pattern) = value.as_str().filter(|_| name == "format") {
            self.pay_for_format(pattern, &arguments)?;
        }
        if !is_open || takes_holes {
            let result = match (value.as_str(), name, first.as_str()) {
                (Some(text), "removeprefix", Some(part)) => {
                    Ok(text.strip_prefix(part).unwrap_or(text).into())
                }
                (Some(text), "removesuffix", Some(part)) => {
                    Ok(text.strip_suffix(part).unwrap_or(text).into())
                }
                _ => value.call_method(&mut self.world.state, name, &arguments.after(None)),
            };
            if let Ok(result) = result {
                return self.adopt(result);
            }
        }
        self.world.unknown(name, &operands)
    }

    /// minijinja does not, and a width or a repeated field can make a text of any length.
    fn pay_for_format(&self, pattern: &str, arguments: &Arguments) -> Step<()> {
        let mut longest = 0;
        for argument in arguments.all() {
            longest = longest.max(self.world.text(argument)?.len());
        }
        for field in pattern.split('{').skip(1) {
            let numbers = field
                .split('}')
                .take(1)
                .flat_map(|spec| spec.split(|c: char| !c.is_ascii_digit()));
            let width = numbers.filter_map(|number| number.parse().ok()).max();
            self.world.spend_on_text(longest.max(width.unwrap_or(0)))?;
        }
        Ok(())
    }

    fn change_list(
        &mut self,
        list: &List,
        name: &str,
        arguments: &Arguments,
    ) -> Step<Option<Value>> {
        let first = arguments.positional.first().cloned().unwrap_or_default();
        let length = list.items().len();
        let position = |at: i64| if at < 0 { at.saturating_add(length as i64).max(0) } else { at } as usize;
        if name != "append" {
            self.world.spend(length)?;
        }
        match name {
            "append" => list.items().push(first),
            "extend" => {
                let more = self.items(&first)?;
                list.items().extend(more);
            }
            "insert" => {
                let item = arguments.positional.get(1).cloned().unwrap_or_default();
                let at = position(first.as_i64().unwrap_or(0)).min(length);
                list.items().insert(at, item);
            }
            "pop" => {
                let at = position(first.as_i64().unwrap_or(-1));
                return Ok(Some((at < length).then(|| list.items().remove(at)).into()));
            }
            "remove" | "index" | "sort" => {
                let mut items = list.items().clone();
                for item in items.iter().chain([&first]) {
                    self.world.has_hole(item)?;
                }
                match (name, items.iter().position(|item| *item == first)) {
                    ("index", at) => return Ok(at.map(Value::from)),
                    ("remove", Some(at)) => drop(items.remove(at)),
                    ("sort", _) => items.sort(),
                    _ => {}
                }
                *list.items() = items;
            }
            "reverse" => list.items().reverse(),
            "clear" => list.items().clear(),
            "copy" => {
                let items = list.items().clone();
                return self.world.list(items).map(Some);
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::from(())))
    }

    fn change_dict(
        &mut self,
        dict: &Dict,
        value: &Value,
        name: &str,
        arguments: &Arguments,
    ) -> Step<Option<Value>> {
        let first = arguments.positional.first().cloned().unwrap_or_default();
        let second = Value::from(arguments.positional.get(1).cloned());
        match name {
            "update" => {
                let named = arguments.named.iter();
                let named = named.map(|(key, value)| (Value::from(key), value.clone()));
                for (key, item) in self.entries(&first)?.into_iter().chain(named) {
                    self.world.has_hole(&key)?;
                    dict.insert(&key, item);
                }
                Ok(Some(Value::from(())))
            }
            "pop" => {
                self.world.has_hole(&first)?;
                Ok(Some(dict.remove(&first).unwrap_or(second)))
            }
            "setdefault" => {
                self.world.has_hole(&first)?;
                if value.get_item(&first)?.is_undefined() {
                    dict.insert(&first, second);
                }
                Ok(Some(value.get_item(&first)?))
            }
            _ => Ok(None),
        }
    }

    /// Of a dictionary, or of a list of pairs.
    pub(super) fn entries(&mut self, value: &Value) -> Step<Vec<(Value, Value)>> {
        let mut entries = Vec::new();
        for each in self.items(value)? {
            entries.push(match value.kind() {
                ValueKind::Map => (each.clone(), value.get_item(&each)?),
                _ => (self.item(&each, &0.into())?, self.item(&each, &1.into())?),
            });
        }
        Ok(entries)
    }
}
