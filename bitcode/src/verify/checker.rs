//! What every rule works with: the view, the release, what is remembered, and the findings.

use std::cell::RefCell;
use std::fmt::{self, Display};
use std::ops::Deref;

use super::memory::Memory;
use super::{Finding, Named, Severity, Topic};
use crate::ir::*;
use crate::print::{Print, Printer};
use crate::{Module, Release};

/// The outcome of a group of rules: the first that is broken.
pub(super) type Verdict<T = ()> = Result<T, Fault>;

/// A broken rule that has no place yet. One pointer wide, so that success stays cheap.
#[derive(Clone)]
pub(super) struct Fault(Box<(Severity, String)>);

impl Fault {
    #[cold]
    pub fn new(severity: Severity, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new((severity, message.to_string())))
    }

    /// Names the constant or the node in which it lies.
    #[cold]
    pub fn within(mut self, holder: impl Display) -> Self {
        self.0.1 = format!("`{holder}`: {}", self.0.1);
        self
    }

    pub fn into_finding(self, topic: Topic) -> Finding {
        Finding::new(self.0.0, topic, self.0.1)
    }
}

/// Returns an error.
macro_rules! fail {
    ($($message:tt)+) => {
        return Err($crate::verify::checker::Fault::new(
            $crate::verify::Severity::Error,
            format_args!($($message)+),
        ))
    };
}

/// Returns an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::verify::checker::fail!($($message)+);
        }
    };
}

/// Returns a warning.
macro_rules! warning {
    ($($message:tt)+) => {
        return Err($crate::verify::checker::Fault::new(
            $crate::verify::Severity::Warning,
            format_args!($($message)+),
        ))
    };
}

/// Returns a warning unless the condition holds.
macro_rules! advise {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::verify::checker::warning!($($message)+);
        }
    };
}
pub(super) use {advise, fail, require, warning};

/// The major version of LLVM that wrote a module. If the producer does not say, it is neither
/// before nor from any version, so that only the rules that all of them share apply.
#[derive(Clone, Copy)]
pub(super) struct StatedRelease(Option<Release>);

impl StatedRelease {
    pub fn of(module: &Module) -> Self {
        Self(Release::stated_by(module))
    }

    pub fn is_before(self, major: u32) -> bool {
        self.0.is_some_and(|own| own < Release(major))
    }

    pub fn is_from(self, major: u32) -> bool {
        self.0.is_some_and(|own| own >= Release(major))
    }
}

/// Checks the tables of a module, or with a view within a body, that body.
pub(super) struct Checker<'a> {
    view: View<'a>,
    pub release: StatedRelease,
    pub memory: &'a Memory,
    printer: Printer<'a>,
    findings: RefCell<Vec<Finding>>,
}

impl<'a> Checker<'a> {
    pub fn new(view: View<'a>, release: StatedRelease, memory: &'a Memory) -> Self {
        let printer = Printer::sharing(view, &memory.global_numbers);
        Self { view, release, memory, printer, findings: RefCell::default() }
    }

    pub fn has_findings(&self) -> bool {
        !self.findings.borrow().is_empty()
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.findings.into_inner()
    }

    /// Records a fault of a global, or with `None` of the module.
    #[inline]
    pub fn note(&self, topic: Topic, global: impl Into<Option<GlobalId>>, verdict: Verdict) {
        if let Err(fault) = verdict {
            self.record(global.into(), fault.into_finding(topic));
        }
    }

    #[cold]
    pub fn record(&self, global: Option<GlobalId>, finding: Finding) {
        let global = global.map(|id| Named { id, text: self.name(id).to_string() });
        self.findings.borrow_mut().push(Finding { global, ..finding });
    }

    /// The text of a type, or of a value with its type.
    pub fn show(&self, item: impl Print) -> impl Display {
        self.printer.display(item)
    }

    /// The text of a value without its type.
    pub fn name(&self, value: impl Into<Value>) -> impl Display {
        self.printer.operand(value.into())
    }

    /// The type of an operand that has passed the check of ids.
    #[inline(always)]
    pub fn ty(&self, value: Value) -> TypeId {
        // Most operands are results, and `type_of` is too large to be inlined for them.
        let ty = match value {
            Value::Instruction(id) => self[id].ty,
            _ => self.type_of(value),
        };
        ty.expect("ids are checked before other rules")
    }

    /// The function that a value names directly.
    #[inline]
    pub fn as_function(&self, value: Value) -> Option<&'a Global> {
        let Value::Global(id) = value else { return None };
        self.globals().get(id).filter(|global| global.as_function().is_some())
    }

    /// The body of another function, unless it is being edited or cannot be decoded. The latter
    /// is reported when its own turn comes.
    pub fn other_body(&self, function: GlobalId) -> Option<&'a Body> {
        if self.memory.damaged.borrow().contains(&function) {
            return None;
        }
        let found = self.view.module.body(function);
        let found = found.inspect_err(|_| _ = self.memory.damaged.borrow_mut().insert(function));
        Some(found.ok()??.body)
    }

    /// Requires that an operand has one type.
    #[inline]
    pub fn expect_type(&self, what: &str, value: Value, expected: TypeId) -> Verdict {
        require!(
            self.is_same_type(self.ty(value), expected),
            "{what} is `{}`, but must have type `{}`",
            self.show(value),
            self.show(expected)
        );
        Ok(())
    }

    /// Requires that an operand's type passes a test.
    #[inline]
    pub fn expect(&self, what: &str, value: Value, (kind, test): Kind) -> Verdict {
        let ty = &self[self.ty(value)];
        require!(test(ty), "{what} is `{}`, but must be {kind}", self.show(value));
        Ok(())
    }
}

/// A kind of type: what messages call it, and the test for it.
pub(super) type Kind = (&'static str, fn(&Type) -> bool);

impl<'a> Deref for Checker<'a> {
    type Target = View<'a>;

    #[inline]
    fn deref(&self) -> &View<'a> {
        &self.view
    }
}
