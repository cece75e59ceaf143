//! Names, strings and decorations, which come before the things that they describe.

use super::words::{self, Instruction};
use super::{Checked, Id};
use crate::frontend::tree::Linkage;
use rspirv::spirv::{Decoration, FunctionParameterAttribute, LinkageType, Op as Code};
use rustc_hash::FxHashMap;

/// Groups multiply decorations, and each question reads all of an id's.
const MOST_DECORATIONS: usize = 256;

#[derive(Default)]
pub struct Annotations<'m> {
    pub names: FxHashMap<Id, String>,
    /// Of `OpString` and `OpExtInstImport`.
    pub strings: FxHashMap<Id, String>,
    /// Each is its number and then its operands.
    decorations: FxHashMap<Id, Vec<&'m [u32]>>,
}

impl<'m> Annotations<'m> {
    pub fn gather(instructions: &[Instruction<'m>]) -> Checked<Self> {
        let mut all = Self::default();
        for inst in instructions.iter().take_while(|inst| inst.code != Code::Function) {
            all.add(inst).map_err(|cause| inst.blame(cause))?;
        }
        Ok(all)
    }

    fn add(&mut self, inst: &Instruction<'m>) -> Checked<()> {
        match inst.code {
            Code::Name => _ = self.names.insert(inst.word(0)?, words::string(inst.rest(1))?.0),
            Code::EntryPoint => {
                _ = self.names.insert(inst.word(1)?, words::string(inst.rest(2))?.0)
            }
            Code::String | Code::ExtInstImport => {
                self.strings.insert(inst.id, words::string(inst.operands)?.0);
            }
            Code::Decorate | Code::DecorateId => self.decorate(inst.word(0)?, &[inst.rest(1)])?,
            Code::GroupDecorate => {
                let group = self.decorations.get(&inst.word(0)?).cloned().unwrap_or_default();
                inst.rest(1).iter().try_for_each(|&target| self.decorate(target, &group))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, id: Id, new: &[&'m [u32]]) -> Checked<()> {
        let all = self.decorations.entry(id).or_default();
        all.extend(new);
        require!(all.len() <= MOST_DECORATIONS, "%{id} has over {MOST_DECORATIONS} decorations");
        Ok(())
    }

    /// The operands of each such decoration.
    fn find(&self, id: Id, decoration: Decoration) -> impl Iterator<Item = &'m [u32]> {
        let all = self.decorations.get(&id).into_iter().flatten();
        all.filter_map(move |words| words.strip_prefix(&[decoration as u32]))
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.find(id, decoration).next().is_some()
    }

    /// The first operand of a decoration.
    pub fn number(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.find(id, decoration).next()?.first().copied()
    }

    pub fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.find(id, Decoration::FuncParamAttr).any(|operands| operands == [attribute as u32])
    }

    /// The name of a function or variable, its linkage, and whether it is defined elsewhere.
    pub fn symbol(&self, id: Id) -> Checked<(String, Linkage, bool)> {
        let Some(operands) = self.find(id, Decoration::LinkageAttributes).next() else {
            let name = self.names.get(&id).cloned().unwrap_or_else(|| format!("%{id}"));
            return Ok((name, Linkage::Internal, false));
        };
        let (name, rest) = words::string(operands)?;
        Ok(match rest.first().copied().and_then(LinkageType::from_u32) {
            Some(LinkageType::Export) => (name, Linkage::External, false),
            Some(LinkageType::Import) => (name, Linkage::External, true),
            Some(LinkageType::LinkOnceODR) => (name, Linkage::Weak, false),
            None => refuse!("'{name}' has an unknown linkage"),
        })
    }
}
