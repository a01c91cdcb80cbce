//! Writing a module record by record, with no check that it makes sense.

use bitsmith_bitcode::codes::*;

use crate::tree::{Block, Item, Record, Tree};

/// The types that every sketch starts with.
pub const VOID: u64 = 0;
pub const I32: u64 = 1;
pub const POINTER: u64 = 2;
pub const PROCEDURE: u64 = 3;

/// The kinds of attachment that it knows.
pub const TBAA: u64 = 1;
pub const RANGE: u64 = 4;
pub const LOOP: u64 = 18;

/// The address space in which `repair` looks at initializers.
const SHARED_MEMORY: u64 = 3;
const EXPLICIT_TYPE: u64 = 2;

/// A module for NVPTX. Values are numbered from its globals on through its constants.
pub struct Sketch {
    pub types: Vec<Item>,
    pub attribute_groups: Vec<Item>,
    pub attribute_lists: Vec<Item>,
    pub globals: Vec<Item>,
    pub constants: Vec<Item>,
    pub metadata: Vec<Item>,
    pub bodies: Vec<Item>,
    pub strings: Vec<u8>,
}

pub fn record(code: u32, operands: &[u64]) -> Item {
    Item::Record(Record::new(code, operands))
}

pub fn text(code: u32, operands: &[u64], text: &str) -> Item {
    record(code, &Vec::from_iter(operands.iter().copied().chain(text.bytes().map(u64::from))))
}

pub fn nest(id: u32, items: Vec<Item>) -> Item {
    Item::Block(Block { id, items })
}

/// A body that loads an `i32` for each node, attaches the node to it, and returns. The address is
/// the value that lies `distance` before the first load.
pub fn loads(distance: u64, kind: u64, nodes: &[u64]) -> Vec<Item> {
    let (mut code, mut attachments) = (Vec::new(), Vec::new());
    for (index, node) in (0..).zip(nodes) {
        code.push(record(function::LOAD, &[distance + index, I32, 1, 0]));
        attachments.push(record(metadata::ATTACHMENT, &[index, kind, node - 1]));
    }
    code.extend([record(function::RETURN, &[]), nest(block::METADATA_ATTACHMENTS, attachments)]);
    code
}

impl Sketch {
    pub fn new() -> Self {
        Self {
            types: vec![
                record(types::VOID, &[]),
                record(types::INTEGER, &[32]),
                record(types::POINTER, &[0]),
                record(types::FUNCTION, &[0, VOID]),
            ],
            attribute_groups: Vec::new(),
            attribute_lists: Vec::new(),
            globals: Vec::new(),
            constants: Vec::new(),
            metadata: Vec::new(),
            bodies: Vec::new(),
            strings: Vec::new(),
        }
    }

    /// Adds a type, and returns its number.
    pub fn ty(&mut self, code: u32, operands: &[u64]) -> u64 {
        self.types.push(record(code, operands));
        self.types.len() as u64 - 1
    }

    /// Adds a constant, and returns its number. All globals must have been added.
    pub fn constant(&mut self, ty: u64, code: u32, operands: &[u64]) -> u64 {
        let number = self.globals.len() + self.constants.len() / 2;
        self.constants.extend([record(constant::SET_TYPE, &[ty]), record(code, operands)]);
        number as u64
    }

    /// Adds metadata, and returns one more than its number, which is how nodes refer to it.
    pub fn node(&mut self, code: u32, operands: &[u64]) -> u64 {
        self.metadata.push(record(code, operands));
        self.metadata.len() as u64
    }

    /// Lists a node under a name. No node can follow.
    pub fn list(&mut self, name: &str, node: u64) {
        let list = [text(metadata::NAME, &[], name), record(metadata::NAMED_NODE, &[node - 1])];
        self.metadata.extend(list);
    }

    /// Adds a global with a name of its own.
    pub fn global(&mut self, code: u32, operands: &[u64]) {
        let name = format!("g{}", self.globals.len());
        let place = [self.strings.len() as u64, name.len() as u64];
        self.strings.extend(name.bytes());
        self.globals.push(record(code, &[&place, operands].concat()));
    }

    /// Adds a variable in shared memory.
    pub fn variable(&mut self, ty: u64, initializer: u64) {
        let flags = SHARED_MEMORY << 2 | EXPLICIT_TYPE;
        self.global(module::VARIABLE, &[ty, flags, initializer + 1, 0, 0, 0]);
    }

    /// Ends a module that has no global yet with one that holds zeros.
    pub fn zeroed_variable(mut self, ty: u64) -> Vec<u8> {
        self.variable(ty, 1);
        self.constant(ty, constant::NULL, &[]);
        self.into_bytes()
    }

    /// Defines a function with that many blocks. `attributes` counts lists from one.
    pub fn function(&mut self, signature: u64, attributes: u64, blocks: u64, code: Vec<Item>) {
        self.global(module::FUNCTION, &[signature, 0, 0, 0, attributes, 0, 0, 0, 0, 0]);
        let items = [record(function::DECLARE_BLOCKS, &[blocks])].into_iter().chain(code);
        self.bodies.push(nest(block::FUNCTION, items.collect()));
    }

    /// Makes the last global, which must be a function, its own personality.
    pub fn last_is_its_own_personality(&mut self) {
        let itself = self.globals.len() as u64;
        let Some(Item::Record(function)) = self.globals.last_mut() else { panic!("no global") };
        function.operands.extend([0, 0, 0, 0, itself]);
    }

    pub fn into_tree(mut self) -> Tree {
        self.types.insert(0, record(types::COUNT, &[self.types.len() as u64]));
        let kinds = [(0, "dbg"), (TBAA, "tbaa"), (RANGE, "range"), (LOOP, "llvm.loop")];
        let kinds = kinds.map(|(number, name)| text(metadata::KIND, &[number], name));
        let mut module = vec![
            record(module::VERSION, &[2]),
            nest(block::TYPES, self.types),
            nest(block::ATTRIBUTE_GROUPS, self.attribute_groups),
            nest(block::ATTRIBUTE_LISTS, self.attribute_lists),
            text(module::TRIPLE, &[], "nvptx64-nvidia-cuda"),
        ];
        module.extend(self.globals);
        module.extend([
            nest(block::CONSTANTS, self.constants),
            nest(block::METADATA_KINDS, kinds.into()),
            nest(block::METADATA, self.metadata),
        ]);
        module.extend(self.bodies);
        let producer = text(identification::PRODUCER, &[], "LLVM19.1.0");
        let strings = Record { blob: Some(self.strings), ..Record::new(table::BLOB, &[]) };
        Tree::new(vec![
            nest(block::IDENTIFICATION, vec![producer, record(identification::EPOCH, &[0])]),
            nest(block::MODULE, module),
            nest(block::STRTAB, vec![Item::Record(strings)]),
        ])
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.into_tree().into_bytes()
    }
}
