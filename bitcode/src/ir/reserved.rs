//! What the globals and the metadata that LLVM reserves say about a module.

use super::{CodeModel, ConstantKind, Global, GlobalId, Value, View};
use crate::Name;

/// An entry of `llvm.global_ctors` or `llvm.global_dtors`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Structor {
    /// Constructors run by rising priority, and destructors by falling. Most have the highest.
    pub priority: u16,
    /// What to call.
    pub function: Value,
    /// It runs only if this global is linked in.
    pub key: Option<GlobalId>,
}

impl<'a> View<'a> {
    /// The key of each of the module's flags, with its value if that is an integer.
    pub fn module_flags(self) -> impl Iterator<Item = (&'a Name, Option<u64>)> {
        self.metadata.named("llvm.module.flags").filter_map(move |flag| {
            let [_behaviour, Some(key), Some(value)] = *self.tuple(flag)? else { return None };
            let integer = self.wrapped(value).and_then(|value| self.integer(value));
            Some((self.string(key)?, integer.map(|(number, _)| number)))
        })
    }

    /// The value of the module's flag with this key, if that is an integer.
    pub fn module_flag(self, wanted: &str) -> Option<u64> {
        self.module_flags().find(|(key, _)| *key == wanted)?.1
    }

    /// The code model that the module asks for.
    pub fn code_model(self) -> Option<CodeModel> {
        Some(CodeModel(self.module_flag("Code Model")?.try_into().unwrap_or(u16::MAX)))
    }

    /// The members of a variable that is a list, such as `llvm.used`.
    pub fn list_members(self, list: &Global) -> &'a [Value] {
        let initializer = list.as_variable().and_then(|variable| variable.initializer);
        match initializer.and_then(|value| self.as_constant(value)).map(|constant| &constant.kind) {
            Some(ConstantKind::Aggregate(members)) => members,
            _ => &[],
        }
    }

    /// The entries of a list of constructors or destructors, unless one is malformed.
    /// A null function ends the list.
    pub fn structors(self, list: &Global) -> Option<Vec<Structor>> {
        let kind_of = |value| self.as_constant(value).map(|constant| &constant.kind);
        let mut structors = Vec::new();
        for &entry in self.list_members(list) {
            let fields = match kind_of(entry)? {
                ConstantKind::Aggregate(fields) => fields,
                ConstantKind::Null => break,
                _ => return None,
            };
            // Old releases may leave out the key.
            let (&[priority, function], key) = fields.split_first_chunk()?;
            if kind_of(function) == Some(&ConstantKind::Null) {
                break;
            }
            let priority = self.integer(priority).and_then(|(number, _)| number.try_into().ok());
            let key = key.first().and_then(|&key| self.base_global(key));
            structors.push(Structor { priority: priority.unwrap_or(u16::MAX), function, key });
        }
        Some(structors)
    }
}
