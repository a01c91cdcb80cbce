//! The table that the personality routines of C++ and Rust read: for each call, where to land and
//! for which exceptions.

use bitsmith_bitcode::ir::GlobalId;
use foldhash::HashMap;
use gimli::leb128::write::Leb128;
use gimli::{DW_EH_PE_omit, DW_EH_PE_uleb128};

use super::unwind::RELATIVE_INDIRECT;
use crate::image::{Chunk, Referent, Relocation, RelocationKind};
use crate::target::MachineCode;

/// What the landing pads of one function catch.
#[derive(Default)]
pub struct Actions {
    /// A positive selector counts from one in here. `None` matches every exception.
    types: Vec<Option<GlobalId>>,
    selectors: HashMap<Option<GlobalId>, i32>,
    /// Lists of selectors that end in zero.
    /// A negative selector counts bytes from minus one in here.
    filters: Vec<u8>,
    /// Pairs of a selector and the distance to the next pair.
    /// An action counts bytes from one in here.
    chains: Vec<u8>,
}

fn push_unsigned(bytes: &mut Vec<u8>, number: impl Into<u64>) {
    bytes.extend_from_slice(Leb128::unsigned(number.into()).bytes());
}

impl Actions {
    pub fn clear(&mut self) {
        // Clearing the whole map would cost each later function its capacity.
        self.types.drain(..).for_each(|ty| _ = self.selectors.remove(&ty));
        self.filters.clear();
        self.chains.clear();
    }

    /// The selector for exceptions of a type.
    pub fn catch(&mut self, ty: Option<GlobalId>) -> i32 {
        *self.selectors.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() as i32
        })
    }

    /// The selector for exceptions of none of these types.
    pub fn filter(&mut self, allowed: &[Option<GlobalId>]) -> i32 {
        let selector = -1 - self.filters.len() as i32;
        for &ty in allowed {
            let allowed = self.catch(ty) as u32;
            push_unsigned(&mut self.filters, allowed);
        }
        self.filters.push(0);
        selector
    }

    /// The action that tries these selectors in turn. A cleanup alone needs none.
    pub fn chain(&mut self, selectors: &[i32], cleanup: bool) -> u32 {
        if selectors.is_empty() {
            return 0;
        }
        let action = self.chains.len() as u32 + 1;
        let mut selectors = selectors.iter().copied().chain(cleanup.then_some(0)).peekable();
        while let Some(selector) = selectors.next() {
            self.chains.extend_from_slice(Leb128::signed(selector.into()).bytes());
            self.chains.push(selectors.peek().is_some().into());
        }
        action
    }

    pub fn exception_table(&self, code: &MachineCode) -> Chunk {
        // An exception from a call that no entry covers ends the program, so the gaps have entries
        // too.
        let (mut sites, mut covered) = (Vec::with_capacity(16 * code.handled_calls.len()), 0);
        let mut add_site = |start: u32, end: u32, landing: u32, action: u32| {
            if start < end {
                for field in [start, end - start, landing, action] {
                    push_unsigned(&mut sites, field);
                }
            }
        };
        for call in &code.handled_calls {
            add_site(covered, call.start, 0, 0);
            add_site(call.start, call.end, code.offset_of(call.landing), call.action);
            covered = call.end;
        }
        add_site(covered, code.chunk.bytes.len() as u32, 0, 0);

        let sites_size = Leb128::unsigned(sites.len() as u64);
        let body: [&[u8]; 4] = [&[DW_EH_PE_uleb128.0], sites_size.bytes(), &sites, &self.chains];
        // Landing pads are counted from the start of the function, so their base is omitted.
        let mut table = Chunk { bytes: vec![DW_EH_PE_omit.0], relocations: Vec::new() };
        if self.types.is_empty() && self.filters.is_empty() {
            table.bytes.push(DW_EH_PE_omit.0);
        } else {
            table.bytes.push(RELATIVE_INDIRECT.0);
            let to_end_of_types =
                body.iter().map(|part| part.len()).sum::<usize>() + 4 * self.types.len();
            push_unsigned(&mut table.bytes, to_end_of_types as u64);
        }
        body.iter().for_each(|part| table.bytes.extend_from_slice(part));
        for ty in self.types.iter().rev() {
            let (offset, kind) = (table.bytes.len() as u32, RelocationKind::TableEntry);
            table.relocations.extend(ty.map(|ty| Relocation {
                offset,
                kind,
                referent: Referent::Global(ty),
                addend: 0,
            }));
            table.bytes.extend([0; 4]);
        }
        table.bytes.extend_from_slice(&self.filters);
        table
    }
}
