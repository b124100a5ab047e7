//! An index of Rust source: its constants, functions and calls, each with the variables in scope.
//!
//! Syntax trees are leaked, so that everything can point at them and an address names a node.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, Macro, Pat, PatIdent, Signature, Stmt, Token, Type};

use crate::evaluate::Value;

#[derive(Default)]
pub struct Source {
    constants: HashMap<String, Vec<Definition<Code>>>,
    functions: HashMap<String, Vec<Definition<&'static Function>>>,
    /// By the name that is called. A macro's has its `!`.
    calls: HashMap<String, Vec<Call>>,
    macro_arguments: HashMap<*const Macro, Vec<&'static Expr>>,
    pushes: HashMap<*const PatIdent, Vec<Code>>,
    /// Macros that hold a `sql!` among tokens which are not expressions.
    pub opaque: Vec<Place>,
}

/// An expression, and what its names mean.
#[derive(Clone, Copy)]
pub struct Code(pub &'static Expr, pub Scope);

#[derive(Clone, Copy)]
pub struct Scope {
    pub file: &'static Path,
    innermost: Option<&'static Binding>,
}

pub struct Binding {
    /// `None` for `self`.
    pub pattern: Option<&'static Pat>,
    pub origin: Origin,
    outer: Option<&'static Binding>,
}

pub enum Origin {
    Code(Code),
    ElementOf(Code),
    Parameter(&'static Function, usize),
    Value(Value),
}

pub struct Function {
    pub signature: &'static Signature,
    pub body: &'static Block,
    pub file: &'static Path,
}

pub struct Call {
    /// The type or module before the name.
    pub qualifier: Option<String>,
    /// Its receiver is then the first argument.
    pub is_method: bool,
    pub arguments: Vec<Code>,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: &'static Path,
    pub line: usize,
}

struct Definition<T> {
    item: T,
    file: &'static Path,
    /// The type of its `impl`.
    owner: Option<String>,
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

impl Source {
    pub fn of(files: impl IntoIterator<Item = (PathBuf, String)>) -> Self {
        let mut source = Self::default();
        for (path, text) in files {
            let file = syn::parse_file(&text);
            let file = file.unwrap_or_else(|cause| panic!("{}: {cause}", path.display()));
            let mut indexer = Indexer {
                source: &mut source,
                scope: Scope::of(leak(path)),
                owner: None,
            };
            indexer.visit_file(leak(file));
        }
        source
    }

    pub fn calls(&self, name: &str) -> &[Call] {
        self.calls.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn callers(&self, function: &Function) -> Vec<&Call> {
        let name = function.signature.ident.to_string();
        let is_meant = |call: &&Call| {
            let called = self.function(&name, call);
            called.is_some_and(|called| std::ptr::eq(called, function))
        };
        self.calls(&name).iter().filter(is_meant).collect()
    }

    pub fn function(&self, name: &str, call: &Call) -> Option<&'static Function> {
        let fits = |one: &&Definition<&'static Function>| {
            let signature = one.item.signature;
            let is_free_call = !call.is_method && call.qualifier.is_none();
            signature.inputs.len() == call.arguments.len()
                && (!call.is_method || signature.receiver().is_some())
                && (!is_free_call || one.owner.is_none())
        };
        let candidates = self.functions.get(name)?.iter().filter(fits);
        nearest(candidates, call.qualifier.as_deref(), call.place.file)
    }

    pub fn constant(&self, path: &syn::Path, from: &Path) -> Option<Code> {
        let (qualifier, name) = split(path);
        nearest(
            self.constants.get(&name)?.iter(),
            qualifier.as_deref(),
            from,
        )
    }

    pub fn arguments(&self, of: &Macro) -> &[&'static Expr] {
        let arguments = self.macro_arguments.get(&std::ptr::from_ref(of));
        arguments.map_or(&[], Vec::as_slice)
    }

    /// What is pushed onto a variable anywhere.
    pub fn pushes(&self, variable: &PatIdent) -> &[Code] {
        let pushes = self.pushes.get(&std::ptr::from_ref(variable));
        pushes.map_or(&[], Vec::as_slice)
    }
}

/// Imports are not followed. Of several definitions, a name means the one in the module that it
/// states, else the one that is nearest among the files. `None` if two are as near.
fn nearest<'a, T: Copy + 'a>(
    candidates: impl Iterator<Item = &'a Definition<T>>,
    qualifier: Option<&str>,
    from: &Path,
) -> Option<T> {
    let owner = qualifier.filter(|name| name.starts_with(char::is_uppercase) && *name != "Self");
    let rank = |one: &Definition<T>| {
        let module = one.file.with_extension("");
        let is_stated = qualifier.is_some_and(|name| module.iter().any(|part| part == name));
        let shared = one.file.iter().zip(from).take_while(|(a, b)| a == b);
        (is_stated, shared.count())
    };
    let candidates = candidates.filter(|one| owner.is_none() || one.owner.as_deref() == owner);
    let mut ranked = Vec::from_iter(candidates.map(|one| (rank(one), one.item)));
    ranked.sort_by_key(|(rank, _)| Reverse(*rank));
    match ranked[..] {
        [(first, _), (second, _), ..] if first == second => None,
        _ => ranked.first().map(|(_, item)| *item),
    }
}

/// The last two segments.
pub fn split(path: &syn::Path) -> (Option<String>, String) {
    let mut names = path.segments.iter().rev().map(|one| one.ident.to_string());
    let name = names.next().unwrap_or_default();
    (names.next(), name)
}

impl Scope {
    pub fn of(file: &'static Path) -> Self {
        let innermost = None;
        Self { file, innermost }
    }

    pub fn with(self, pattern: Option<&'static Pat>, origin: Origin) -> Self {
        let binding = Binding {
            pattern,
            origin,
            outer: self.innermost,
        };
        let innermost = Some(leak(binding));
        Self { innermost, ..self }
    }

    pub fn after(self, statement: &'static Stmt) -> Self {
        let Stmt::Local(local) = statement else {
            return self;
        };
        let origin = match &local.init {
            Some(init) => Origin::Code(Code(&init.expr, self)),
            None => Origin::Value(Value::unknown()),
        };
        self.with(Some(&local.pat), origin)
    }

    /// Where the `let`s of a condition have matched.
    pub fn given(self, condition: &'static Expr) -> Self {
        match condition {
            Expr::Let(test) => self.with(Some(&test.pat), Origin::Code(Code(&test.expr, self))),
            Expr::Binary(both) => self.given(&both.left).given(&both.right),
            _ => self,
        }
    }

    pub fn find(self, name: &str) -> Option<&'static Binding> {
        let mut bindings = std::iter::successors(self.innermost, |binding| binding.outer);
        bindings.find(|binding| match binding.pattern {
            Some(pattern) => variable(pattern, name).is_some(),
            None => name == "self",
        })
    }

    fn place(self, span: Span) -> Place {
        let (file, line) = (self.file, span.start().line);
        Place { file, line }
    }
}

pub fn variable(pattern: &'static Pat, name: &str) -> Option<&'static PatIdent> {
    struct Finder<'a>(&'a str, Option<&'static PatIdent>);

    impl Visit<'static> for Finder<'_> {
        fn visit_pat_ident(&mut self, found: &'static PatIdent) {
            // A constant in a pattern looks the same.
            if found.ident == self.0 && !self.0.starts_with(char::is_uppercase) {
                self.1 = Some(found);
            }
        }
    }

    let mut finder = Finder(name, None);
    finder.visit_pat(pattern);
    finder.1
}

impl Function {
    pub fn scope(&self, mut origin: impl FnMut(usize) -> Origin) -> Scope {
        let parameters = self.signature.inputs.iter().enumerate();
        parameters.fold(Scope::of(self.file), |scope, (index, parameter)| {
            let pattern = match parameter {
                FnArg::Typed(typed) => Some(&*typed.pat),
                FnArg::Receiver(_) => None,
            };
            scope.with(pattern, origin(index))
        })
    }
}

impl Call {
    /// With the name that it calls. `None` for any other expression.
    pub fn of(Code(expr, scope): Code) -> Option<(String, Self)> {
        let (name, qualifier, receiver, arguments, span) = match expr {
            Expr::Call(call) => {
                let Expr::Path(function) = &*call.func else {
                    return None;
                };
                let (qualifier, name) = split(&function.path);
                let span = call.paren_token.span.open();
                (name, qualifier, None, &call.args, span)
            }
            Expr::MethodCall(call) => {
                let (name, receiver) = (call.method.to_string(), Some(&*call.receiver));
                (name, None, receiver, &call.args, call.method.span())
            }
            _ => return None,
        };
        let arguments = receiver.into_iter().chain(arguments);
        let call = Self {
            qualifier,
            is_method: receiver.is_some(),
            arguments: arguments.map(|expr| Code(expr, scope)).collect(),
            place: scope.place(span),
        };
        Some((name, call))
    }
}

struct Indexer<'a> {
    source: &'a mut Source,
    scope: Scope,
    owner: Option<String>,
}

impl Indexer<'_> {
    fn within(&mut self, scope: Scope, work: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.scope, scope);
        work(self);
        self.scope = outer;
    }

    fn define<T>(&self, item: T) -> Definition<T> {
        let (file, owner) = (self.scope.file, self.owner.clone());
        Definition { item, file, owner }
    }

    fn add_constant(&mut self, name: &syn::Ident, expr: &'static Expr) {
        let definition = self.define(Code(expr, Scope::of(self.scope.file)));
        let constants = self.source.constants.entry(name.to_string());
        constants.or_default().push(definition);
        self.visit_expr(expr);
    }

    fn add_function(&mut self, signature: &'static Signature, body: &'static Block) {
        let function = leak(Function {
            signature,
            body,
            file: self.scope.file,
        });
        let definition = self.define(function);
        let functions = self.source.functions.entry(signature.ident.to_string());
        functions.or_default().push(definition);
        let scope = function.scope(|index| Origin::Parameter(function, index));
        self.within(scope, |indexer| indexer.visit_block(body));
    }

    fn add_push(&mut self, call: &Call) -> Option<()> {
        let [Code(Expr::Path(receiver), _), pushed] = call.arguments[..] else {
            return None;
        };
        let name = receiver.path.get_ident()?.to_string();
        let variable = variable(self.scope.find(&name)?.pattern?, &name)?;
        let pushes = self.source.pushes.entry(std::ptr::from_ref(variable));
        pushes.or_default().push(pushed);
        Some(())
    }
}

impl Visit<'static> for Indexer<'_> {
    fn visit_item_mod(&mut self, module: &'static syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_impl(&mut self, block: &'static syn::ItemImpl) {
        let owner = match &*block.self_ty {
            Type::Path(owner) => Some(split(&owner.path).1),
            _ => None,
        };
        let outer = std::mem::replace(&mut self.owner, owner);
        visit::visit_item_impl(self, block);
        self.owner = outer;
    }

    fn visit_item_const(&mut self, item: &'static syn::ItemConst) {
        self.add_constant(&item.ident, &item.expr);
    }

    fn visit_impl_item_const(&mut self, item: &'static syn::ImplItemConst) {
        self.add_constant(&item.ident, &item.expr);
    }

    fn visit_item_static(&mut self, item: &'static syn::ItemStatic) {
        self.add_constant(&item.ident, &item.expr);
    }

    fn visit_item_fn(&mut self, item: &'static syn::ItemFn) {
        self.add_function(&item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &'static syn::ImplItemFn) {
        self.add_function(&item.sig, &item.block);
    }

    fn visit_block(&mut self, block: &'static Block) {
        self.within(self.scope, |indexer| {
            for statement in &block.stmts {
                indexer.visit_stmt(statement);
                indexer.scope = indexer.scope.after(statement);
            }
        });
    }

    fn visit_expr(&mut self, expr: &'static Expr) {
        let scope = self.scope;
        if let Some((name, call)) = Call::of(Code(expr, scope)) {
            if name == "push" {
                self.add_push(&call);
            }
            self.source.calls.entry(name).or_default().push(call);
        }
        match expr {
            Expr::ForLoop(each) => {
                self.visit_expr(&each.expr);
                let origin = Origin::ElementOf(Code(&each.expr, scope));
                let inner = scope.with(Some(&each.pat), origin);
                self.within(inner, |indexer| indexer.visit_block(&each.body));
            }
            Expr::Match(choice) => {
                self.visit_expr(&choice.expr);
                for arm in &choice.arms {
                    let origin = Origin::Code(Code(&choice.expr, scope));
                    let inner = scope.with(Some(&arm.pat), origin);
                    self.within(inner, |indexer| indexer.visit_arm(arm));
                }
            }
            Expr::If(choice) => {
                self.visit_expr(&choice.cond);
                let inner = scope.given(&choice.cond);
                self.within(inner, |indexer| indexer.visit_block(&choice.then_branch));
                if let Some((_, otherwise)) = &choice.else_branch {
                    self.visit_expr(otherwise);
                }
            }
            Expr::While(each) => {
                self.visit_expr(&each.cond);
                let inner = scope.given(&each.cond);
                self.within(inner, |indexer| indexer.visit_block(&each.body));
            }
            Expr::Closure(closure) => {
                let inner = closure.inputs.iter().fold(scope, |scope, input| {
                    scope.with(Some(input), Origin::Value(Value::unknown()))
                });
                self.within(inner, |indexer| indexer.visit_expr(&closure.body));
            }
            _ => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &'static Macro) {
        let place = self.scope.place(call.bang_token.span);
        let Ok(parsed) = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        else {
            if call.tokens.to_string().replace(' ', "").contains("sql!(") {
                self.source.opaque.push(place);
            }
            return;
        };
        let arguments = Vec::from_iter(leak(parsed));
        for argument in &arguments {
            self.visit_expr(argument);
        }
        let (qualifier, name) = split(&call.path);
        let as_call = Call {
            qualifier,
            is_method: false,
            arguments: Vec::from_iter(arguments.iter().map(|expr| Code(expr, self.scope))),
            place,
        };
        let calls = self.source.calls.entry(format!("{name}!"));
        calls.or_default().push(as_call);
        (self.source.macro_arguments).insert(std::ptr::from_ref(call), arguments);
    }
}
