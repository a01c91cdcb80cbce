//! Types, values and instructions in the syntax of LLVM's assembly.
//!
//! The text is for people: it follows `llvm-dis`, so that a line can be found in its output, but
//! leaves out attributes and attachments. Metadata nodes and structs without a name are shown by
//! their ids. Printing never fails on broken IR. An id that names nothing reads `<dangling>`, and
//! text that grows too long or too deep, as a cycle's would, is cut short with `...`.

mod constants;
mod instructions;
mod names;
mod types;

use std::cell::{Cell, OnceCell};
use std::fmt::{self, Display, Formatter, Write};

use names::Numbers;

use crate::ir::*;

/// The most bytes that one item prints.
const LONGEST: usize = 4096;
/// The most levels of types and constants inside one another that are printed.
const DEEPEST: u32 = 48;
const CUT: &str = "...";
const DANGLING: &str = "<dangling>";

/// The numbers of a module's unnamed globals, once one has been printed.
pub(crate) type GlobalNumbers = OnceCell<Numbers<GlobalId>>;

/// Prints many things of one view. Unlike [`View::display`], it numbers unnamed values only once.
pub struct Printer<'a> {
    view: View<'a>,
    globals: GlobalNumbers,
    /// What stands in for `globals`, if it serves several printers.
    shared_globals: Option<&'a GlobalNumbers>,
    locals: OnceCell<names::LocalNumbers>,
    depth: Cell<u32>,
}

/// What a [`Printer`] can print. Values come with their type: `i32 %sum`.
pub trait Print: Copy {
    /// Writes the text, which [`Printer::display`] bounds.
    fn print(self, printer: &Printer<'_>, out: &mut Formatter<'_>) -> fmt::Result;
}

impl<'a> View<'a> {
    /// The text of a type, a value, a global, a constant, a block's name or an instruction.
    ///
    /// Naming an unnamed value takes a walk over the body, so print many with one [`Printer`].
    pub fn display<T: Print>(&self, item: T) -> impl Display + use<'a, T> {
        let printer = Printer::new(*self);
        fmt::from_fn(move |out| printer.display(item).fmt(out))
    }
}

impl<'a> Printer<'a> {
    /// A printer for the ids that a view can look up.
    pub fn new(view: View<'a>) -> Self {
        Self {
            view,
            globals: OnceCell::new(),
            shared_globals: None,
            locals: OnceCell::new(),
            depth: Cell::new(0),
        }
    }

    /// A printer for one of many bodies, which does not number the globals all over again.
    pub(crate) fn sharing(view: View<'a>, globals: &'a GlobalNumbers) -> Self {
        Self { shared_globals: Some(globals), ..Self::new(view) }
    }

    /// The text of a type, a value, a global, a constant, a block's name or an instruction.
    pub fn display(&self, item: impl Print) -> impl Display {
        bounded(self.nested(item))
    }

    /// A value without its type, such as `%sum`, `@main` or `42`.
    pub fn operand(&self, value: Value) -> impl Display {
        bounded(self.bare(value))
    }

    /// A part of something else.
    fn nested(&self, item: impl Print) -> impl Display {
        fmt::from_fn(move |out| {
            let depth = self.depth.get();
            if depth == DEEPEST {
                return out.write_str(CUT);
            }
            self.depth.set(depth + 1);
            let outcome = item.print(self, out);
            self.depth.set(depth);
            outcome
        })
    }

    fn bare(&self, value: Value) -> impl Display {
        self.nested(Bare(value))
    }

    /// Parts with commas between them.
    fn list<T: Print>(&self, items: &[T]) -> impl Display {
        separated(items.iter().map(|&item| self.nested(item)))
    }
}

/// A value without its type.
#[derive(Clone, Copy)]
struct Bare(Value);

impl Print for Bare {
    fn print(self, printer: &Printer<'_>, out: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Global(id) => printer.write_global_name(id, out),
            Value::Constant(id) => printer.write_constant(id, out),
            Value::Metadata(id) => id.print(printer, out),
            local => printer.write_local_name(local, out),
        }
    }
}

impl Print for Value {
    fn print(self, printer: &Printer<'_>, out: &mut Formatter<'_>) -> fmt::Result {
        match (self, printer.type_of(self)) {
            (Value::Block(_), _) => out.write_str("label ")?,
            (Value::Metadata(_), _) => out.write_str("metadata ")?,
            (_, Some(ty)) => write!(out, "{} ", printer.nested(ty))?,
            (_, None) => {}
        }
        Bare(self).print(printer, out)
    }
}

impl Print for GlobalId {
    fn print(self, printer: &Printer<'_>, out: &mut Formatter<'_>) -> fmt::Result {
        Value::Global(self).print(printer, out)
    }
}

impl Print for ConstantId {
    fn print(self, printer: &Printer<'_>, out: &mut Formatter<'_>) -> fmt::Result {
        Value::Constant(self).print(printer, out)
    }
}

impl Print for BlockId {
    fn print(self, printer: &Printer<'_>, out: &mut Formatter<'_>) -> fmt::Result {
        printer.write_local_name(Value::Block(self), out)
    }
}

impl Print for MetadataId {
    fn print(self, printer: &Printer<'_>, out: &mut Formatter<'_>) -> fmt::Result {
        let items = &printer.view.metadata.items;
        match (printer.view.item(self), printer.view.locals) {
            (None, _) => out.write_str(DANGLING),
            (Some(Metadata::String(text)), _) => write!(out, "!\"{text}\""),
            (Some(Metadata::Value(value)), _) => printer.nested(*value).fmt(out),
            (Some(Metadata::ArgumentList(values)), _) => {
                write!(out, "!DIArgList({})", printer.list(values))
            }
            (Some(_), Some(body)) if self.is_local() => {
                write!(out, "!{}", items.slots() + body.metadata.slot(self))
            }
            (Some(_), _) => write!(out, "!{}", items.slot(self)),
        }
    }
}

fn separated(items: impl Iterator<Item: Display> + Clone) -> impl Display {
    fmt::from_fn(move |out| {
        let mut items = items.clone();
        items.next().map_or(Ok(()), |first| first.fmt(out))?;
        items.try_for_each(|item| write!(out, ", {item}"))
    })
}

/// A word that is there only if a condition holds.
fn word(is_there: bool, text: &str) -> &str {
    if is_there { text } else { "" }
}

/// A name from the module, for a message that may be repeated many times.
pub(crate) fn brief(name: &[u8]) -> impl Display {
    bounded(crate::Name::escape(visible_part(name)))
}

/// Enough of a name to fill what is printed, so that the rest is not even looked at.
fn visible_part(name: &[u8]) -> &[u8] {
    &name[..name.len().min(LONGEST + 1)]
}

/// Stops the text at [`LONGEST`] bytes. The error that stops it also ends the walk behind it.
fn bounded(text: impl Display) -> impl Display {
    struct Buffer(String);

    impl Write for Buffer {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            let fitting = &text[..text.floor_char_boundary(LONGEST - self.0.len())];
            self.0.push_str(fitting);
            if fitting.len() == text.len() { Ok(()) } else { Err(fmt::Error) }
        }
    }

    fmt::from_fn(move |out| {
        let mut buffer = Buffer(String::new());
        if write!(buffer, "{text}").is_err() {
            buffer.0.push_str(CUT);
        }
        out.pad(&buffer.0)
    })
}
