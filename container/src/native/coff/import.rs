//! The short members of an import library, each of which stands for one export of a DLL.

use crate::error::{OrMalformed, Result, refused};
use crate::native::{Backend, Plan, Section};
use crate::{Binding, Definition, Symbol, WindowsMachine};
use bstr::ByteSlice;
use object::LittleEndian as LE;
use object::read::coff::{ImportFile, ImportType};

pub(in crate::native) struct Import<'a>(ImportFile<'a>);

impl<'a> Import<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        ImportFile::parse(data).map(Import).or_malformed()
    }
}

/// Removes the mark that tells an Arm64EC function from its x86-64 entry point.
fn without_ec_mark(name: &[u8]) -> Vec<u8> {
    match name {
        [b'#', rest @ ..] => rest.to_vec(),
        [b'?', ..] => name.replacen("$$h", "", 1),
        _ => name.to_vec(),
    }
}

impl<'a> Backend<'a> for Import<'a> {
    fn sections(&self) -> Vec<Section<'_, 'a>> {
        Vec::new()
    }

    fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        let stored = self.0.symbol();
        let is_ec = self.windows_machine() == WindowsMachine::Arm64Ec;
        let name = if is_ec { without_ec_mark(stored) } else { stored.to_vec() };
        let letter = match self.0.import_type() {
            ImportType::Code => 'T',
            ImportType::Data => 'D',
            ImportType::Const => 'R',
        };

        let mut names = vec![[b"__imp_", &*name].concat()];
        if self.0.import_type() != ImportType::Data {
            names.push(name.clone());
            if is_ec {
                names.extend([[b"__imp_aux_", &*name].concat(), stored.to_vec()]);
            }
        }
        let describe = |(index, name)| Symbol {
            letter,
            ..Symbol::new(index, name, Definition::Defined, Binding::Global)
        };
        Ok(names.into_iter().enumerate().map(describe).collect())
    }

    fn windows_machine(&self) -> WindowsMachine {
        super::windows_machine(self.0.import_header().machine.get(LE))
    }

    fn rewrite(self: Box<Self>, plan: &Plan) -> Result<Option<Vec<u8>>> {
        if plan.has_changes() {
            return Err(refused!(
                "`{}` is an import from a DLL, which cannot be edited",
                self.0.symbol().as_bstr()
            ));
        }
        Ok(None)
    }
}
