//! Inline assembly without instructions. It only restrains the optimiser, but its constraints still
//! carry each input that is tied to an output into that output.

use bitsmith_bitcode::ir::{self, Attribute, AttributeKind, InstructionId, Slot, Type, TypeId};

use crate::Result;
use crate::error::{invalid, unsupported};
use crate::lir::Access;
use crate::lower::Lowering;
use crate::lower::values::{Shape, Val};

/// An output, with the argument that is tied to it.
struct Output {
    /// The argument that says where it is stored. Without one, it is part of the result.
    pointer: Option<usize>,
    input: Option<usize>,
}

/// The outputs that a list of constraints has, such as `=r,=*m|r,0,1|1,~{memory}`.
fn outputs(constraints: &[u8], argument_count: usize) -> Result<Vec<Output>> {
    let (mut outputs, mut arguments) = (Vec::<Output>::new(), 0..argument_count);
    for constraint in constraints.split(|&byte| byte == b',') {
        match constraint {
            [] | [b'~', ..] => {}
            // A variable that is bound to a register may be there to read or set that register.
            _ if constraint.contains(&b'{') => unsupported!("inline assembly"),
            [b'=', b'*', ..] => outputs.push(Output { pointer: arguments.next(), input: None }),
            [b'=', ..] => outputs.push(Output { pointer: None, input: None }),
            _ if constraint.iter().any(u8::is_ascii_digit) => {
                let Some(output) = tied_output(constraint).and_then(|tied| outputs.get_mut(tied))
                else {
                    unsupported!("inline assembly with these constraints");
                };
                output.input = arguments.next();
            }
            _ => _ = arguments.next(),
        }
    }
    Ok(outputs)
}

/// The output that every alternative of a constraint names.
fn tied_output(constraint: &[u8]) -> Option<usize> {
    let mut alternatives = str::from_utf8(constraint).ok()?.split('|');
    let first = alternatives.next()?;
    first.parse().ok().filter(|_| alternatives.all(|other| other == first))
}

impl Lowering<'_> {
    pub(super) fn empty_assembly(
        &mut self,
        id: InstructionId,
        call: &ir::Call,
        assembly: &ir::InlineAsm,
    ) -> Result<()> {
        if !assembly.text.trim_ascii().is_empty() {
            unsupported!("inline assembly");
        }
        let mut returned = Vec::new();
        for Output { pointer, input } in outputs(&assembly.constraints, call.arguments.len())? {
            let input = input.map(|input| self.value(call.arguments[input])).transpose()?;
            match (pointer, input) {
                (Some(pointer), Some(input)) => {
                    let Some(pointee) = self.pointee(call, pointer) else {
                        invalid!("an output of inline assembly points to no known type")
                    };
                    let output = self.output_value(Some(input), self.shape(pointee)?)?;
                    let pointer = self.pointer(call.arguments[pointer])?;
                    self.store(output, pointer, 0, Access::Plain)?;
                }
                (Some(_), None) => {}
                (None, input) => returned.push(input),
            }
        }
        let Some(ty) = self.function.body[id].ty else { return Ok(()) };
        let result = if let [only] = returned[..] {
            self.output_value(only, self.shape(ty)?)?
        } else {
            let mut members = Vec::new();
            for (index, input) in (0..).zip(returned) {
                let Some(member) = self.function.types[ty].member(index) else {
                    invalid!("inline assembly has more outputs than results")
                };
                members.push(self.output_value(input, self.shape(member)?)?);
            }
            self.aggregate_of(self.shape(ty)?, &members)?
        };
        self.buffers.results.insert(id, result);
        Ok(())
    }

    /// The type that an argument points to, as its attribute or its own type says.
    fn pointee(&self, call: &ir::Call, argument: usize) -> Option<TypeId> {
        let view = self.function;
        let slot = Slot::Parameter(argument as u32);
        match view.attributes.find(call.attributes, slot, AttributeKind::ELEMENT_TYPE) {
            Some(&Attribute::Type(_, stated)) => stated,
            _ => match view.types[view.type_of(call.arguments[argument])?] {
                Type::TypedPointer { pointee, .. } => Some(pointee),
                _ => None,
            },
        }
    }

    /// An output that no input is tied to may be anything.
    fn output_value(&mut self, input: Option<Val>, shape: Shape) -> Result<Val> {
        match input {
            None => self.zero(shape),
            Some(input) if input.shape == shape => Ok(input),
            Some(input) if input.bits() == shape.bits() && shape.bits() > 0 => {
                Ok(self.reinterpret(input, shape))
            }
            Some(_) => unsupported!("inline assembly with these outputs"),
        }
    }
}
