//! Every value that an expression can have, as far as that is text.
//!
//! It follows each branch, each turn of a loop over a list, and each caller of a function. Whatever
//! else a value depends on becomes the mark [`UNKNOWN`].

use std::collections::BTreeMap;

use syn::{Arm, Block, Expr, ExprMatch, Lit, Macro, Member, Pat, Stmt};

use crate::source::{Call, Code, Origin, Scope, Source, split, variable};

pub const UNKNOWN: char = '\u{fffd}';
const MAX_DEPTH: usize = 60;

#[derive(Clone)]
pub enum Value {
    Text(String),
    /// An array, a tuple or an iterator.
    List(Vec<Value>),
    Struct(BTreeMap<String, Value>),
    Closure(&'static syn::ExprClosure, Scope),
    /// `None`. `Some` is its content.
    Absent,
}

impl Value {
    pub fn unknown() -> Self {
        Self::Text(UNKNOWN.to_string())
    }

    pub fn text(self) -> String {
        match self {
            Self::Text(text) => text,
            // Only an iterator that was collected into a `String` can be shown.
            Self::List(parts) => parts.into_iter().map(Self::text).collect(),
            _ => UNKNOWN.to_string(),
        }
    }

    pub fn field(&self, name: &str) -> Self {
        let found = match self {
            Self::Struct(fields) => fields.get(name),
            Self::List(items) => name.parse().ok().and_then(|index: usize| items.get(index)),
            _ => None,
        };
        found.cloned().unwrap_or_else(Self::unknown)
    }

    fn items(self) -> Vec<Self> {
        match self {
            Self::List(items) => items,
            _ => vec![Self::unknown()],
        }
    }
}

/// The values that the expressions have together, once for each way through the code.
pub fn every_way(source: &Source, codes: &[Code]) -> Vec<Vec<Value>> {
    let mut way = Way {
        source,
        choices: Vec::new(),
        depth: 0,
    };
    let mut all = Vec::new();
    loop {
        all.extend(way.values(codes.iter().copied()));
        while way
            .choices
            .pop_if(|last| last.taken + 1 == last.count)
            .is_some()
        {}
        match way.choices.last_mut() {
            Some(last) => last.taken += 1,
            None => return all,
        }
    }
}

/// One way through the code. Its methods give `None` where no run can take that way.
struct Way<'a> {
    source: &'a Source,
    choices: Vec<Choice>,
    depth: usize,
}

struct Choice {
    /// The address of the node that branches. Met again, it takes the same branch.
    node: usize,
    taken: usize,
    count: usize,
}

impl Way<'_> {
    fn choose<N, T>(&mut self, node: &N, mut options: Vec<T>) -> Option<T> {
        let (node, count) = (std::ptr::from_ref(node).addr(), options.len());
        let earlier = self.choices.iter().find(|choice| choice.node == node);
        let earlier = earlier.map(|choice| choice.taken);
        let taken = earlier.unwrap_or(0);
        if earlier.is_none() && count > 0 {
            self.choices.push(Choice { node, taken, count });
        }
        (taken < count).then(|| options.swap_remove(taken))
    }

    fn values(&mut self, codes: impl Iterator<Item = Code>) -> Option<Vec<Value>> {
        codes.map(|code| self.value(code)).collect()
    }

    fn list(
        &mut self,
        items: impl IntoIterator<Item = &'static Expr>,
        scope: Scope,
    ) -> Option<Value> {
        let items = items.into_iter().map(|item| Code(item, scope));
        self.values(items).map(Value::List)
    }

    fn value(&mut self, code: Code) -> Option<Value> {
        self.depth += 1;
        let value = match self.depth > MAX_DEPTH {
            true => Some(Value::unknown()),
            false => self.expression(code),
        };
        self.depth -= 1;
        value
    }

    fn expression(&mut self, code @ Code(expr, scope): Code) -> Option<Value> {
        if let Some((name, call)) = Call::of(code) {
            return self.call(&name, &call, scope);
        }
        match expr {
            Expr::Lit(literal) => Some(match &literal.lit {
                Lit::Str(text) => Value::Text(text.value()),
                Lit::Int(number) => Value::Text(number.base10_digits().to_owned()),
                _ => Value::unknown(),
            }),
            Expr::Path(path) => self.name(&path.path, scope),
            Expr::Macro(call) => self.expand(&call.mac, scope),
            Expr::Array(array) => self.list(&array.elems, scope),
            Expr::Tuple(tuple) => self.list(&tuple.elems, scope),
            Expr::Struct(literal) if literal.rest.is_none() => {
                let fields = literal.fields.iter().map(|field| {
                    Some((
                        name_of(&field.member),
                        self.value(Code(&field.expr, scope))?,
                    ))
                });
                fields.collect::<Option<_>>().map(Value::Struct)
            }
            Expr::Field(access) => {
                let whole = self.value(Code(&access.base, scope))?;
                Some(whole.field(&name_of(&access.member)))
            }
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.value(Code(expr, scope)),
            Expr::Closure(closure) => Some(Value::Closure(closure, scope)),
            Expr::Block(inner) => self.block(&inner.block, scope),
            Expr::If(choice) => {
                let otherwise = choice.else_branch.as_ref();
                match self.choose(&choice.if_token, vec![None, otherwise])? {
                    None => self.block(&choice.then_branch, scope.given(&choice.cond)),
                    Some((_, otherwise)) => self.value(Code(otherwise, scope)),
                }
            }
            Expr::Match(choice) => {
                let arms = self.possible_arms(choice, scope)?;
                let arm = self.choose(&choice.match_token, arms)?;
                let matched = Origin::Code(Code(&choice.expr, scope));
                self.value(Code(&arm.body, scope.with(Some(&arm.pat), matched)))
            }
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => None,
            _ => Some(Value::unknown()),
        }
    }

    /// All of them, except in a match on a text that is known.
    fn possible_arms(
        &mut self,
        choice: &'static ExprMatch,
        scope: Scope,
    ) -> Option<Vec<&'static Arm>> {
        if !choice.arms.iter().any(|arm| {
            matches!(
                arm.pat,
                Pat::Lit(syn::ExprLit {
                    lit: Lit::Str(_),
                    ..
                })
            )
        }) {
            return Some(Vec::from_iter(&choice.arms));
        }
        let text = self.value(Code(&choice.expr, scope))?.text();
        let mut arms = Vec::new();
        for arm in &choice.arms {
            let is_taken = match &arm.pat {
                _ if text.contains(UNKNOWN) => None,
                Pat::Lit(syn::ExprLit {
                    lit: Lit::Str(own), ..
                }) => Some(own.value() == text),
                Pat::Guard(guarded) if matches!(*guarded.pat, Pat::Wild(_)) => {
                    self.is_true(Code(&guarded.guard, scope))
                }
                _ => None,
            };
            match is_taken {
                Some(true) => return Some([arms, vec![arm]].concat()),
                Some(false) => {}
                None => arms.push(arm),
            }
        }
        Some(arms)
    }

    /// Here `None` means that the source does not tell.
    fn is_true(&mut self, condition: Code) -> Option<bool> {
        let (_, call) = Call::of(condition).filter(|(name, _)| name == "is_some")?;
        match self.value(*call.arguments.first()?)? {
            Value::Absent => Some(false),
            content => (!content.text().contains(UNKNOWN)).then_some(true),
        }
    }

    fn block(&mut self, block: &'static Block, scope: Scope) -> Option<Value> {
        let scope = block.stmts.iter().fold(scope, Scope::after);
        match block.stmts.last() {
            Some(Stmt::Expr(last, None)) => self.value(Code(last, scope)),
            Some(Stmt::Expr(Expr::Break(_) | Expr::Continue(_) | Expr::Return(_), _)) => None,
            _ => Some(Value::unknown()),
        }
    }

    fn name(&mut self, path: &syn::Path, scope: Scope) -> Option<Value> {
        let name = split(path).1;
        let Some(binding) = path.get_ident().and_then(|_| scope.find(&name)) else {
            return match self.source.constant(path, scope.file) {
                Some(constant) => self.value(constant),
                None if path.is_ident("None") => Some(Value::Absent),
                None => Some(Value::unknown()),
            };
        };
        let whole = match &binding.origin {
            Origin::Value(value) => value.clone(),
            Origin::Code(code) => self.value(*code)?,
            Origin::ElementOf(list) => {
                let items = self.value(*list)?.items();
                self.choose(binding, items)?
            }
            Origin::Parameter(function, index) => match self.source.callers(function) {
                callers if callers.is_empty() => Value::unknown(),
                callers => {
                    let caller = self.choose(*function, callers)?;
                    self.value(caller.arguments[*index])?
                }
            },
        };
        match binding.pattern {
            Some(pattern) => self.part(pattern, &name, whole),
            None => Some(whole),
        }
    }

    /// What a pattern binds to the variable `name`.
    fn part(&mut self, pattern: &'static Pat, name: &str, whole: Value) -> Option<Value> {
        let binds = |pattern: &'static Pat| variable(pattern, name).is_some();
        match pattern {
            Pat::Ident(variable) if variable.mutability.is_none() => Some(whole),
            Pat::Ident(variable) => match whole {
                Value::List(mut items) => {
                    let pushes = self.source.pushes(variable);
                    items.extend(self.values(pushes.iter().copied())?);
                    Some(Value::List(items))
                }
                _ => Some(Value::unknown()),
            },
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. })
                if !elems.iter().any(|inner| matches!(inner, Pat::Rest(_))) =>
            {
                let index = elems.iter().position(binds)?;
                self.part(&elems[index], name, whole.field(&index.to_string()))
            }
            Pat::Struct(fields) => {
                let field = fields.fields.iter().find(|field| binds(&field.pat))?;
                self.part(&field.pat, name, whole.field(&name_of(&field.member)))
            }
            Pat::TupleStruct(some) if some.path.is_ident("Some") => match whole {
                Value::Absent => None,
                content => self.part(some.elems.first()?, name, content),
            },
            Pat::Reference(syn::PatReference { pat, .. }) | Pat::Type(syn::PatType { pat, .. }) => {
                self.part(pat, name, whole)
            }
            _ => Some(Value::unknown()),
        }
    }

    fn call(&mut self, name: &str, call: &Call, scope: Scope) -> Option<Value> {
        let qualifier = call.qualifier.as_deref();
        if let Some(local) = scope.find(name).filter(|_| !call.is_method)
            && let (Origin::Code(closure), None) = (&local.origin, qualifier)
        {
            let closure = self.value(*closure)?;
            return self.apply(&closure, call.arguments.iter().copied().map(Origin::Code));
        }
        match (qualifier, name, &call.arguments[..]) {
            (Some("String"), "new", []) => Some(Value::Text(String::new())),
            (Some("Vec"), "new", []) => Some(Value::List(Vec::new())),
            (Some("LazyLock"), "new", &[make]) => {
                let make = self.value(make)?;
                self.apply(&make, [])
            }
            // A query stands for its text, and a filtered list for all of it.
            (None, "filter", &[same, ..])
            | (None, "list", &[same, _])
            | (None, "Ok" | "Some" | "as_str" | "clone" | "to_owned" | "to_string", &[same])
            | (_, "collect" | "copied" | "from_iter" | "into_iter" | "iter", &[same]) => {
                self.value(same)
            }
            (None, "concat", &[lists]) => {
                let lists = self.value(lists)?.items().into_iter();
                Some(Value::List(lists.flat_map(Value::items).collect()))
            }
            (None, "chain", &[first, second]) => {
                let both = [self.value(first)?.items(), self.value(second)?.items()];
                Some(Value::List(both.concat()))
            }
            (None, "map", &[list, closure]) => {
                let (items, closure) = (self.value(list)?.items(), self.value(closure)?);
                let apply = |item| self.apply(&closure, [Origin::Value(item)]);
                let mapped: Option<_> = items.into_iter().map(apply).collect();
                mapped.map(Value::List)
            }
            (None, "fold", &[list, start, closure]) => {
                let (start, closure) = (self.value(start)?, self.value(closure)?);
                let mut items = self.value(list)?.items().into_iter();
                items.try_fold(start, |so_far, item| {
                    self.apply(&closure, [so_far, item].map(Origin::Value))
                })
            }
            (None, "replace", &[text, old, new]) => {
                let (text, old) = (self.value(text)?.text(), self.value(old)?.text());
                Some(Value::Text(text.replace(&old, &self.value(new)?.text())))
            }
            (None, "join", &[list, separator]) => {
                let mut parts =
                    Vec::from_iter(self.value(list)?.items().into_iter().map(Value::text));
                // One part stands for any number, so the separator must show. SQL has no empty list.
                if parts.len() < 2 {
                    parts.push(parts.first()?.clone());
                }
                Some(Value::Text(parts.join(&self.value(separator)?.text())))
            }
            _ => match self.source.function(name, call) {
                Some(function) if !returns_early(function.body) => {
                    let scope = function.scope(|index| Origin::Code(call.arguments[index]));
                    self.block(function.body, scope)
                }
                _ => Some(Value::unknown()),
            },
        }
    }

    fn apply(
        &mut self,
        closure: &Value,
        arguments: impl IntoIterator<Item = Origin>,
    ) -> Option<Value> {
        let &Value::Closure(closure, scope) = closure else {
            return Some(Value::unknown());
        };
        let inputs = closure.inputs.iter().zip(arguments);
        let scope = inputs.fold(scope, |scope, (input, origin)| {
            scope.with(Some(input), origin)
        });
        self.value(Code(&closure.body, scope))
    }

    fn expand(&mut self, call: &Macro, scope: Scope) -> Option<Value> {
        match (split(&call.path).1.as_str(), self.source.arguments(call)) {
            ("sql", [text, ..]) => self.value(Code(text, scope)),
            ("vec", items) => self.list(items.iter().copied(), scope),
            ("format", [template, arguments @ ..]) => {
                let template = self.value(Code(template, scope))?.text();
                self.format(&template, arguments, scope).map(Value::Text)
            }
            _ => Some(Value::unknown()),
        }
    }

    fn format(
        &mut self,
        template: &str,
        arguments: &[&'static Expr],
        scope: Scope,
    ) -> Option<String> {
        let (mut text, mut rest, mut arguments) = (String::new(), template, arguments.iter());
        while let Some((before, after)) = rest.split_once('{') {
            text.push_str(&before.replace("}}", "}"));
            if let Some(after) = after.strip_prefix('{') {
                text.push('{');
                rest = after;
                continue;
            }
            let name;
            (name, rest) = after.split_once('}')?;
            let value = match syn::parse_str(name) {
                Ok(path) => self.name(&path, scope)?,
                Err(_) if name.is_empty() => self.value(Code(arguments.next()?, scope))?,
                Err(_) => Value::unknown(),
            };
            text.push_str(&value.text());
        }
        Some(text + &rest.replace("}}", "}"))
    }
}

fn name_of(member: &Member) -> String {
    match member {
        Member::Named(name) => name.to_string(),
        Member::Unnamed(place) => place.index.to_string(),
    }
}

/// Its last expression is then not all that it can give.
fn returns_early(body: &'static Block) -> bool {
    struct Finder(bool);

    impl syn::visit::Visit<'_> for Finder {
        fn visit_expr_return(&mut self, _: &syn::ExprReturn) {
            self.0 = true;
        }
    }

    let mut finder = Finder(false);
    syn::visit::visit_block(&mut finder, body);
    finder.0
}
