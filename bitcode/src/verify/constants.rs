//! Whether constants fit their types, and are not made of themselves.

use super::Topic;
use super::checker::{Checker, Verdict, fail, require};
use super::types::{POINTER, is_first_class, is_integer};
use crate::collections::Arena;
use crate::ir::*;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Unseen,
    Open,
    Done,
}

impl Checker<'_> {
    /// Checks the constants of the module, or of one function.
    pub(super) fn check_constants(
        &self,
        constants: &Arena<ConstantId, Constant>,
        owner: Option<GlobalId>,
    ) {
        let mut refers_ahead = false;
        for (id, constant) in constants.iter() {
            let mut stray = None;
            constant.kind.for_each_value(|operand| match operand {
                Value::Constant(operand) if !self.is_inline_asm(operand.into()) => {
                    refers_ahead |= operand >= id;
                }
                Value::Global(_) => {}
                other => stray = Some(other),
            });
            let verdict = self.check_constant(constant, stray, owner);
            self.note(
                Topic::Constants,
                owner,
                verdict.map_err(|fault| fault.within(self.show(id))),
            );
        }
        // A cycle must lead to a later constant somewhere.
        if refers_ahead {
            self.note(Topic::Constants, owner, self.check_cycles(constants));
        }
    }

    #[inline]
    pub(super) fn is_inline_asm(&self, value: Value) -> bool {
        matches!(self.as_constant(value), Some(Constant { kind: ConstantKind::InlineAsm(_), .. }))
    }

    /// `stray` is an operand that no constant can have.
    #[inline]
    fn check_constant(
        &self,
        constant: &Constant,
        stray: Option<Value>,
        owner: Option<GlobalId>,
    ) -> Verdict {
        use ConstantKind as Kind;
        if let Some(stray) = stray {
            fail!("`{}` cannot be part of a constant", self.name(stray));
        }
        let (ty, scalar) = (&self[constant.ty], self.scalar(constant.ty));
        let is_bytes = |count: usize| {
            matches!(self.sequence(constant.ty), Some((length, element))
                if length == count as u64 && self[element].primitive_bits() == Some(8))
        };
        let fits = match &constant.kind {
            Kind::Null => is_first_class(ty) && !matches!(ty, Type::Label | Type::Metadata),
            Kind::Undef | Kind::Poison | Kind::Unknown(_) => true,
            Kind::Integer(_) | Kind::WideInteger(_) => is_integer(scalar),
            Kind::Byte(_) | Kind::WideByte(_) => matches!(scalar, Type::Byte { .. }),
            Kind::Float(_) => scalar.is_float(),
            Kind::String(bytes) => is_bytes(bytes.len()),
            Kind::CString(bytes) => is_bytes(bytes.len() + 1),
            Kind::Data(elements) => self.sequence(constant.ty).is_some_and(|(length, element)| {
                length == elements.len() as u64
                    && matches!(self[element].primitive_bits(), Some(8 | 16 | 32 | 64))
            }),
            Kind::Aggregate(members) => return self.check_aggregate(constant.ty, members),
            Kind::InlineAsm(asm) => return self.check_inline_asm(asm),
            Kind::BlockAddress(address) => {
                self.check_block_address(address, owner)?;
                ty.address_space() == self[self.ty(address.function)].address_space()
            }
            &Kind::DsoLocalEquivalent(global) | &Kind::NoCfi(global) => {
                require!(matches!(global, Value::Global(_)), "the operand must be a global");
                self.is_same_type(self.ty(global), constant.ty)
            }
            Kind::PointerAuth(signed) => {
                self.check_pointer_auth(signed)?;
                self.is_same_type(self.ty(signed.pointer), constant.ty)
            }
            _ => {
                let op = as_operation(constant).expect("every other kind is an expression");
                self.check_computation(&op)?;
                return self.check_result_type(&op, Some(constant.ty));
            }
        };
        require!(fits || matches!(scalar, Type::Unknown(_)), "the contents do not fit the type");
        Ok(())
    }

    /// The length and the element of an array or a fixed vector.
    fn sequence(&self, ty: TypeId) -> Option<(u64, TypeId)> {
        match self[ty] {
            Type::Array { length, element } => Some((length, element)),
            Type::Vector { length, element, scalable: false } => Some((length.into(), element)),
            _ => None,
        }
    }

    fn check_aggregate(&self, ty: TypeId, members: &[Value]) -> Verdict {
        let expect = |(&member, &ty)| self.expect_type("a member", member, ty);
        match (self[ty].fields(), self.sequence(ty)) {
            (Some(fields), _) if fields.len() == members.len() => {
                members.iter().zip(fields).try_for_each(expect)
            }
            (_, Some((length, ref element))) if length == members.len() as u64 => {
                members.iter().zip(std::iter::repeat(element)).try_for_each(expect)
            }
            _ => fail!("the type does not have {} members", members.len()),
        }
    }

    fn check_block_address(&self, address: &BlockAddress, owner: Option<GlobalId>) -> Verdict {
        let is_defined =
            |id: &GlobalId| self[*id].as_function().is_some_and(|found| found.has_body);
        let Some(function) = self.base_global(address.function).filter(is_defined) else {
            fail!("only a function with a body has blocks");
        };
        let body = if Some(function) == owner { self.locals } else { self.other_body(function) };
        if let Some(body) = body {
            require!(body.has_block(address.block), "the block does not exist");
            require!(body.entry() != Some(address.block), "the entry block has no address");
        }
        Ok(())
    }

    fn check_pointer_auth(&self, signed: &PointerAuth) -> Verdict {
        self.expect("what is signed", signed.pointer, POINTER)?;
        self.expect("the address discriminator", signed.address_discriminator, POINTER)?;
        require!(
            matches!(
                (self.integer(signed.key), self.integer(signed.discriminator)),
                (Some((_, 32)), Some((_, 64)))
            ),
            "the key must be a constant `i32`, and the discriminator a constant `i64`"
        );
        Ok(())
    }

    fn check_cycles(&self, constants: &Arena<ConstantId, Constant>) -> Verdict {
        let mut progress = vec![Progress::Unseen; constants.slots()];
        let mut pending = Vec::new();
        for root in constants.ids() {
            pending.push((root, false));
            while let Some((id, is_finished)) = pending.pop() {
                // The module's constants never lead back to a function's.
                let Some(constant) = constants.get(id) else { continue };
                let own = &mut progress[constants.slot(id)];
                match *own {
                    _ if is_finished => *own = Progress::Done,
                    Progress::Done => {}
                    Progress::Open => fail!("`{}` is made of itself", self.show(id)),
                    Progress::Unseen => {
                        *own = Progress::Open;
                        pending.push((id, true));
                        constant.kind.for_each_value(|operand| {
                            if let Value::Constant(operand) = operand {
                                pending.push((operand, false));
                            }
                        });
                    }
                }
            }
        }
        Ok(())
    }
}

/// The instruction that computes what a constant expression does.
fn as_operation(constant: &Constant) -> Option<Op> {
    use ConstantKind as Kind;
    let flags = OpFlags::empty();
    Some(match constant.kind {
        Kind::Unary { op, operand, flags } => Op::Unary { op, operand, flags },
        Kind::Binary { op, left, right, flags } => Op::Binary { op, left, right, flags },
        Kind::Cast { op, operand } => Op::Cast { op, operand, to: constant.ty, flags },
        Kind::Compare { left, right, predicate } => Op::Compare { predicate, left, right, flags },
        Kind::Select { condition, if_true, if_false } => {
            Op::Select { condition, if_true, if_false, flags }
        }
        Kind::ExtractElement { vector, index } => Op::ExtractElement { vector, index },
        Kind::InsertElement { vector, element, index } => {
            Op::InsertElement { vector, element, index }
        }
        Kind::ShuffleVector { left, right, mask } => Op::ShuffleVector { left, right, mask },
        Kind::GetElementPtr(ref gep) => {
            let ConstantGep { source_type, base, flags, .. } = **gep;
            Op::GetElementPtr { source_type, base, indices: gep.indices.clone(), flags }
        }
        _ => return None,
    })
}
