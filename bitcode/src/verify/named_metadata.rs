//! The named lists of metadata that LLVM gives a meaning to.

use foldhash::HashSet;

use super::Topic;
use super::checker::{Checker, Verdict, advise, fail, require};
use crate::Name;
use crate::analysis::tbaa::Violation;
use crate::ir::*;
use crate::print::brief;

/// How the linker merges the values that two modules give to one flag.
mod behaviour {
    pub const ERROR: u64 = 1;
    pub const REQUIRE: u64 = 3;
    pub const APPEND: u64 = 5;
    pub const APPEND_UNIQUE: u64 = 6;
    pub const MAX: u64 = 7;
    pub const MIN: u64 = 8;
}

#[derive(Default)]
struct SeenFlags<'a> {
    /// These spare hashing a long name each time that it is repeated.
    keys: HashSet<MetadataId>,
    names: HashSet<&'a Name>,
}

impl<'a> Checker<'a> {
    pub(super) fn check_named_metadata(&self) {
        let mut flags = SeenFlags::default();
        for NamedMetadata { name, nodes } in &self.metadata.named {
            for &node in nodes {
                let (topic, verdict) = match &name[..] {
                    b"llvm.module.flags" => {
                        (Topic::Metadata, self.check_module_flag(node, &mut flags))
                    }
                    b"llvm.ident" | b"llvm.commandline" => (Topic::Metadata, self.check_text(node)),
                    b"llvm.dbg.cu" => (Topic::DebugInfo, self.check_unit(node)),
                    b"llvm.errno.tbaa" => (Topic::Tbaa, self.check_errno_tag(node)),
                    _ => (Topic::Metadata, self.expect_node(node)),
                };
                let verdict =
                    verdict.map_err(|fault| fault.within(format_args!("!{}", brief(name))));
                self.note(topic, None, verdict);
            }
        }
    }

    pub(super) fn expect_node(&self, id: MetadataId) -> Verdict {
        require!(self[id].is_node(), "`{}` is no node", self.show(id));
        Ok(())
    }

    /// The value and the width of a wrapped integer.
    pub(super) fn wrapped_integer(&self, id: Option<MetadataId>) -> Option<(u64, u32)> {
        self.integer(self.wrapped(id?)?)
    }

    fn check_module_flag(&self, flag: MetadataId, seen: &mut SeenFlags<'a>) -> Verdict {
        use behaviour::*;
        let Some(&[behaviour, Some(key), value]) = self.tuple(flag) else {
            fail!("a flag must have a behaviour, a name and a value");
        };
        let Some(text) = self.string(key) else { fail!("the name of a flag must be a string") };
        let name = brief(text);
        let Some((behaviour @ ERROR..=MIN, _)) = self.wrapped_integer(behaviour) else {
            fail!("the flag `{name}` has no valid behaviour");
        };
        let list = value.and_then(|value| self.tuple(value));
        let fits = match behaviour {
            REQUIRE => matches!(list, Some(&[Some(other), _]) if self.string(other).is_some()),
            APPEND | APPEND_UNIQUE => value.is_some_and(|value| self[value].is_node()),
            MAX | MIN => self.wrapped_integer(value).is_some(),
            _ => true,
        };
        require!(fits, "the value of the flag `{name}` does not fit its behaviour");
        let mut is_new = || seen.keys.insert(key) && seen.names.insert(text);
        require!(behaviour == REQUIRE || is_new(), "the flag `{name}` is set twice");
        Ok(())
    }

    fn check_text(&self, entry: MetadataId) -> Verdict {
        let is_text =
            matches!(self.tuple(entry), Some(&[Some(text)]) if self.string(text).is_some());
        require!(is_text, "each entry must hold one string");
        Ok(())
    }

    fn check_unit(&self, unit: MetadataId) -> Verdict {
        advise!(
            matches!(self[unit], Metadata::CompileUnit(_)),
            "each entry must be a compile unit"
        );
        Ok(())
    }

    /// The reader strips no tag here, so the verifier meets the invalid ones.
    fn check_errno_tag(&self, tag: MetadataId) -> Verdict {
        let tbaa = &mut self.memory.tbaa.borrow_mut();
        let Err(violation) = tbaa.check_tag(**self, Some(tag)) else { return Ok(()) };
        advise!(!self.release.is_before(22) && violation != Violation::TooDeep, "{violation}");
        fail!("{violation}")
    }
}
