//! Sizes and alignments of types.

use std::collections::BTreeMap;

use super::Mangling;
use crate::collections::Id;
use crate::ir::{Type, TypeId, Types, Visit};

/// What a module's data layout string says. What it leaves out has LLVM's default.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DataLayout {
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// How symbols are spelled.
    pub mangling: Mangling,
    /// Where `alloca` allocates.
    pub stack_address_space: u32,
    /// Where functions lie.
    pub program_address_space: u32,
    /// Where variables lie unless they say otherwise.
    pub global_address_space: u32,
    /// By address space.
    pointers: BTreeMap<u32, Layout>,
    /// The next three give an alignment in bytes for a width in bits.
    integers: BTreeMap<u32, u64>,
    floats: BTreeMap<u32, u64>,
    vectors: BTreeMap<u32, u64>,
    aggregate_align: u64,
}

/// How a type lies in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    /// The bytes from one element of an array to the next.
    pub size: u64,
    /// The bytes that a store may change.
    pub store_size: u64,
    /// The alignment that the ABI demands, in bytes.
    pub align: u64,
}

/// Larger types count as unsized, so that sums of sizes cannot overflow.
const LARGEST_SIZE: u64 = 1 << 61;

impl Layout {
    fn new(store_size: u64, align: u64) -> Option<Self> {
        (store_size <= LARGEST_SIZE).then(|| Self {
            size: store_size.next_multiple_of(align),
            store_size,
            align,
        })
    }
}

impl DataLayout {
    /// Reads a layout string. Parts that say nothing of sizes, or are unknown, are passed over.
    pub fn parse(text: &[u8]) -> Self {
        let mut layout = Self {
            big_endian: false,
            mangling: Mangling::None,
            stack_address_space: 0,
            program_address_space: 0,
            global_address_space: 0,
            pointers: [(0, Layout { size: 8, store_size: 8, align: 8 })].into(),
            integers: [(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)].into(),
            floats: BTreeMap::new(),
            vectors: BTreeMap::new(),
            aggregate_align: 1,
        };
        str::from_utf8(text).unwrap_or_default().split('-').for_each(|part| _ = layout.apply(part));
        layout
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (letter, rest) = part.split_at_checked(1)?;
        // Pointers may have flags before their address space.
        let mut fields = rest.trim_start_matches(['u', 'e']).split(':');
        let subject = fields.next()?.split('(').next()?.parse::<u32>().ok();
        let mut bytes =
            fields.map_while(|bits| Some(u64::from(bits.parse::<u32>().ok()?).div_ceil(8).max(1)));
        match letter {
            "E" => self.big_endian = true,
            "A" => self.stack_address_space = subject?,
            "P" => self.program_address_space = subject?,
            "G" => self.global_address_space = subject?,
            "p" => {
                _ = self
                    .pointers
                    .insert(subject.unwrap_or(0), Layout::new(bytes.next()?, bytes.next()?)?)
            }
            "i" => _ = self.integers.insert(subject?, bytes.next()?),
            "f" => _ = self.floats.insert(subject?, bytes.next()?),
            "v" => _ = self.vectors.insert(subject?, bytes.next()?),
            "a" => self.aggregate_align = bytes.next()?,
            "m" => {
                self.mangling = match rest {
                    ":e" => Mangling::Elf,
                    ":l" => Mangling::Goff,
                    ":m" => Mangling::Mips,
                    ":o" => Mangling::MachO,
                    ":x" => Mangling::CoffX86,
                    ":w" => Mangling::Coff,
                    ":a" => Mangling::Xcoff,
                    _ => return None,
                }
            }
            _ => {}
        }
        Some(())
    }

    /// The layout of a pointer into an address space.
    pub fn pointer(&self, address_space: u32) -> Layout {
        *self.pointers.get(&address_space).unwrap_or(&self.pointers[&0])
    }

    /// The width of an integer, floating-point or pointer type.
    pub fn scalar_bits(&self, ty: &Type) -> Option<u32> {
        match ty.address_space() {
            Some(address_space) => u32::try_from(self.pointer(address_space).store_size * 8).ok(),
            None => ty.primitive_bits(),
        }
    }

    /// Integers take the alignment of the next wider one that is listed, or else of the widest.
    fn integer(&self, bits: u32) -> Option<Layout> {
        let (_, &align) = self.integers.range(bits..).next().or(self.integers.last_key_value())?;
        Layout::new(bits.div_ceil(8).into(), align)
    }

    /// Floats and vectors that are not listed are aligned to their size.
    fn listed_or_natural(listed: &BTreeMap<u32, u64>, bits: u64) -> Option<Layout> {
        let size = bits.div_ceil(8);
        let align = u32::try_from(bits).ok().and_then(|bits| listed.get(&bits).copied());
        Layout::new(size, align.unwrap_or(size.next_power_of_two()))
    }
}

/// The layout of every type of a module, worked out once.
#[derive(Debug, Clone)]
pub struct TypeLayouts {
    layouts: Vec<Option<Layout>>,
    field_offsets: crate::collections::ListTable<TypeId, u64>,
}

impl TypeLayouts {
    /// Lays out the types that exist now.
    pub fn new(target: &DataLayout, types: &Types) -> Self {
        let count = types.count();
        let mut all = Self { layouts: vec![None; count], field_offsets: Default::default() };
        let mut is_entered = vec![false; count];
        // Each type is met twice: to queue its parts, and then to be laid out. One that is still
        // open when its user's turn comes holds itself, and stays without a layout.
        let mut pending: Vec<_> =
            (0..count).rev().map(|index| (TypeId::from_index(index), false)).collect();
        while let Some((id, has_parts_ready)) = pending.pop() {
            if has_parts_ready {
                all.layouts[id.index()] = all.lay_out(target, types, id);
            } else if !std::mem::replace(&mut is_entered[id.index()], true) {
                pending.push((id, true));
                if types[id].address_space().is_none() {
                    types[id].for_each_type(|part| pending.push((part, false)));
                }
            }
        }
        all
    }

    /// The layout of a type, unless it has no fixed size or was added later.
    #[inline]
    pub fn get(&self, id: TypeId) -> Option<Layout> {
        *self.layouts.get(id.index())?
    }

    /// Where each field of a struct with a layout starts.
    #[inline]
    pub fn field_offsets(&self, id: TypeId) -> &[u64] {
        self.field_offsets.get(id)
    }

    fn lay_out(&mut self, target: &DataLayout, types: &Types, id: TypeId) -> Option<Layout> {
        match types[id] {
            Type::Integer { bits } | Type::Byte { bits } => target.integer(bits),
            Type::Pointer { address_space } | Type::TypedPointer { address_space, .. } => {
                Some(target.pointer(address_space))
            }
            Type::X86Mmx => DataLayout::listed_or_natural(&target.vectors, 64),
            Type::Vector { length, element, scalable: false } => {
                let bits = u64::from(length) * u64::from(target.scalar_bits(&types[element])?);
                DataLayout::listed_or_natural(&target.vectors, bits)
            }
            Type::Array { length, element } => {
                let element = self.get(element)?;
                Layout::new(element.size.checked_mul(length)?, element.align)
            }
            Type::Struct { packed, ref fields } | Type::NamedStruct { packed, ref fields, .. } => {
                let (mut end, mut align) = (0u64, 1);
                for &field in fields {
                    let field = self.get(field).filter(|_| end <= LARGEST_SIZE)?;
                    let field_align = if packed { 1 } else { field.align };
                    let offset = end.next_multiple_of(field_align);
                    self.field_offsets.push(id, offset);
                    (end, align) = (offset + field.size, align.max(field_align));
                }
                Layout::new(
                    end.next_multiple_of(align),
                    if packed { 1 } else { align.max(target.aggregate_align) },
                )
            }
            ref ty if ty.is_float() => {
                DataLayout::listed_or_natural(&target.floats, ty.primitive_bits()?.into())
            }
            _ => None,
        }
    }
}
