//! `rename-symbols`, `prefix-symbols`, `localize-symbols` and the other edits of symbols.

mod by_name;
mod exports;
mod maths;
mod prefix;
mod runtime;

use bitsmith_bitcode::ir::Visibility;
use bitsmith_bitcode::{Bitcode, Module};
pub use by_name::EditSymbols;
pub use exports::{LocalizeSymbols, SetVisibility};
pub use prefix::PrefixSymbols;

use crate::symbols::SymbolRules;
use crate::{OptionInfo, Pass, PassInfo, PassReport, Patterns, Reach, Result, SymbolMap};

const KEEP: OptionInfo =
    OptionInfo { name: "keep", value: "GLOBS", help: "Leave these symbols as they are" };
const ONLY: OptionInfo =
    OptionInfo { name: "only", value: "GLOBS", help: "Change only these symbols" };

pub(super) const RENAME: PassInfo = PassInfo {
    name: "rename-symbols",
    summary: "Rename symbols, definitions and references alike",
    options: &[OptionInfo { name: "map", value: "FILE", help: "Lines of `old new`" }],
    add: |options, pipeline| {
        let renames = SymbolMap::read(options.required("map")?)?;
        pipeline.push(EditSymbols { renames, ..EditSymbols::named(RENAME.name) });
        Ok(())
    },
};

pub(super) const PREFIX: PassInfo = PassInfo {
    name: "prefix-symbols",
    summary: "Prefix the symbols that the input defines, and every reference to them",
    options: &[
        OptionInfo { name: "prefix", value: "TEXT", help: "What to put before each name" },
        KEEP,
    ],
    add: |options, pipeline| {
        let (prefix, keep) =
            (options.required("prefix")?.into(), Patterns::from_option(options, KEEP.name)?);
        pipeline.push(PrefixSymbols { prefix, keep });
        Ok(())
    },
};

pub(super) const LOCALIZE: PassInfo = PassInfo {
    name: "localize-symbols",
    summary: "Make every definition local that is not kept, and that no other member needs",
    options: &[KEEP],
    add: |options, pipeline| {
        pipeline.push(LocalizeSymbols { keep: Patterns::from_option(options, KEEP.name)? });
        Ok(())
    },
};

pub(super) const GLOBALIZE: PassInfo = PassInfo {
    name: "globalize-symbols",
    summary: "Make local and weak definitions global",
    options: &[ONLY],
    add: |options, pipeline| {
        let globalize = Patterns::from_option(options, ONLY.name)?;
        if globalize.is_empty() {
            options.required(ONLY.name)?;
        }
        pipeline.push(EditSymbols { globalize, ..EditSymbols::named(GLOBALIZE.name) });
        Ok(())
    },
};

pub(super) const WEAKEN: PassInfo = PassInfo {
    name: "weaken-symbols",
    summary: "Make every definition weak, or the chosen definitions and references",
    options: &[ONLY],
    add: |options, pipeline| {
        let weaken = Patterns::from_option(options, ONLY.name)?;
        pipeline.push(EditSymbols {
            weaken_all: weaken.is_empty(),
            weaken,
            ..EditSymbols::named(WEAKEN.name)
        });
        Ok(())
    },
};

pub(super) const VISIBILITY: PassInfo = PassInfo {
    name: "set-visibility",
    summary: "Set the visibility of the symbols that the input defines",
    options: &[
        OptionInfo { name: "to", value: "default|hidden|protected", help: "The new visibility" },
        ONLY,
        KEEP,
    ],
    add: |options, pipeline| {
        options.required("to")?;
        let choices = [Visibility::Default, Visibility::Hidden, Visibility::Protected]
            .map(|choice| (choice.keyword(), choice));
        let (only, keep) = (
            Patterns::from_option(options, ONLY.name)?,
            Patterns::from_option(options, KEEP.name)?,
        );
        pipeline.push(SetVisibility { to: options.choice("to", &choices)?, only, keep });
        Ok(())
    },
};

/// Makes a pass of some [`SymbolRules`].
macro_rules! symbol_pass {
    ($($rules:ty: |$this:pat_param| $name:expr;)*) => {$(
        impl Pass for $rules {
            fn name(&self) -> &str {
                let $this = self;
                $name
            }

            fn reach(&self) -> Reach<'_> {
                Reach::Symbols(self)
            }

            fn warnings(&self) -> Vec<String> {
                self.unmatched()
            }

            fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
                self.edit_modules(std::slice::from_mut(module), report)
            }

            fn run_on_file(&self, file: &mut Bitcode, report: &mut PassReport) -> Result<()> {
                self.edit_modules(file.modules_mut(), report)
            }
        }
    )*};
}

symbol_pass! {
    EditSymbols: |edit| edit.name;
    PrefixSymbols: |_| PREFIX.name;
    LocalizeSymbols: |_| LOCALIZE.name;
    SetVisibility: |_| VISIBILITY.name;
}
