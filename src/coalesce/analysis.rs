//! Finds the shape of every value and the route of every block, each of which depends on the other.

use super::arena::Frame;
use super::flow::{Flow, Order};
use super::shape::{Shape, Shapes};
use super::tile::Tile;
use crate::ir::{Block, Elem, Exit, Function, Op, Query, Value};
use cranelift_entity::SecondaryMap;

/// What is known of a tile's first work-item.
#[derive(Clone, Copy, Default)]
pub struct Start {
    /// How many low bits of its ids are zero, in each of the kernel's dimensions.
    pub local_zeros: [u32; 3],
    pub global_zeros: [u32; 3],
    /// How far [`Frame::item`] goes from one row of packs to the next.
    pub item_row: u32,
}

pub struct Analysis {
    pub shapes: Shapes,
    pub flow: Flow,
    values: SecondaryMap<Value, Option<Shape>>,
}

impl Analysis {
    /// For the work-items of one tile. `uniforms` are the parameters after the [`Frame`].
    pub fn of_tile(
        func: &Function,
        order: &Order,
        tile: Tile,
        start: Start,
        uniforms: &[Shape],
    ) -> Self {
        let mut shapes = Shapes::new(tile);
        let mut seed = |zeros: u32, offset: &dyn Fn(usize) -> u32| {
            let samples: Vec<_> = (0..tile.items()).map(|item| offset(item).into()).collect();
            shapes.with_samples(&samples, Elem::I64, 0, zeros)
        };
        let ids = [start.local_zeros, start.global_zeros].map(|zeros| {
            std::array::from_fn(|dim| {
                let axis = tile.dims.iter().position(|&other| other as usize == dim).unwrap();
                seed(zeros[dim], &|item| tile.position(item)[axis])
            })
        });
        let item = seed(tile.lanes().ilog2(), &|item| {
            let [x, y] = tile.pack_position(item / tile.lanes());
            y * start.item_row + x * tile.lanes() as u32 + (item % tile.lanes()) as u32
        });
        Self::solve(func, order, shapes, ids, item, uniforms)
    }

    /// For all work-items of a group, whatever its size: a value is uniform, or a vector.
    pub fn of_group(func: &Function, order: &Order) -> Self {
        let varying = Shape::vector(0);
        let shapes = Shapes::new(Tile { pack: [2, 1], ..Tile::ONE });
        Self::solve(func, order, shapes, [[varying; 3]; 2], varying, &[])
    }

    fn solve(
        func: &Function,
        order: &Order,
        shapes: Shapes,
        ids: [[Shape; 3]; 2],
        item: Shape,
        uniforms: &[Shape],
    ) -> Self {
        let mut this = Self { shapes, flow: Flow::default(), values: SecondaryMap::new() };
        let alone = this.shapes.tile.items() == 1;
        if !alone {
            for (&param, &shape) in func.params()[Frame::PARAMS..].iter().zip(uniforms) {
                this.values[param] = Some(shape);
            }
            this.values[func.params()[Frame::ITEM]] = Some(item);
        }
        for pass in 0.. {
            this.flow.changed = false;
            for &block in &order.blocks {
                if !alone {
                    this.visit_values(func, order, block, &ids);
                }
                let splits = match func[block].exit {
                    Exit::Branch(condition, _) => !this.shape(func, condition).is_uniform(),
                    _ => false,
                };
                this.flow.visit(func, order, block, splits);
                if !alone && let Some(closed) = order.closed_by(block) {
                    // Known bits can dwindle by one a pass; give them up before that takes long.
                    this.flow.changed |=
                        this.join_params(func, order, order.loops[closed].header, pass > 3);
                }
            }
            if !this.flow.changed {
                break;
            }
        }
        this
    }

    fn visit_values(
        &mut self,
        func: &Function,
        order: &Order,
        block: Block,
        ids: &[[Shape; 3]; 2],
    ) {
        self.join_params(func, order, block, false);
        for &value in &func[block].insts {
            let inst = &func[value];
            let values = &self.values;
            self.values[value] = Some(match inst.op {
                Op::WorkItem(Query::LocalId, dim) => ids[0][dim as usize],
                Op::WorkItem(_, dim) => ids[1][dim as usize],
                Op::Collective(collective) => {
                    let is_flat = |&arg: &Value| self.shapes.is_flat(shape_in(values, func, arg));
                    self.shapes.of_collective(collective, inst.args.last().is_some_and(is_flat))
                }
                op if op.is_pure() || op.is_load() => {
                    self.shapes.apply(func, inst, |arg| shape_in(values, func, arg))
                }
                _ => self.shapes.varying(),
            });
        }
    }

    /// Widens the shapes of a block's parameters to cover its arguments; gives whether any changed.
    fn join_params(&mut self, func: &Function, order: &Order, block: Block, hurry: bool) -> bool {
        let mut changed = false;
        if block == func.entry {
            return changed;
        }
        for (index, &param) in func[block].params.iter().enumerate() {
            let old = self.values[param];
            let mut new = old;
            for &(from, edge) in &order.cfg.preds[block] {
                let arg = func[from].exit.edges()[edge].args[index];
                let op = func[arg].op;
                if op != Op::Undef && (op.is_floating() || self.is_reached(func, arg)) {
                    let shape = self.shape(func, arg);
                    new =
                        Some(new.map_or(shape, |new| {
                            self.shapes.join(new, shape, func[param].ty.elem)
                        }));
                }
            }
            let mut new = new.unwrap_or(Shape::UNIFORM);
            if self.flow.routes[block].merges {
                new = self.shapes.varying();
            } else if hurry && old.is_some_and(|old| new.known < old.known) {
                (new.known, new.residue) = (0, 0);
            }
            changed |= old != Some(new);
            self.values[param] = Some(new);
        }
        changed
    }

    fn is_reached(&self, func: &Function, value: Value) -> bool {
        self.values[value].is_some() || func.params().contains(&value)
    }

    pub fn shape(&self, func: &Function, value: Value) -> Shape {
        shape_in(&self.values, func, value)
    }

    pub fn has_splits(&self, order: &Order) -> bool {
        order.blocks.iter().any(|&block| self.flow.routes[block].splits)
    }
}

fn shape_in(values: &SecondaryMap<Value, Option<Shape>>, func: &Function, value: Value) -> Shape {
    let inst = &func[value];
    match inst.op {
        Op::Const(residue) if !inst.ty.is_vector() && !inst.ty.elem.is_float() => {
            Shape { known: inst.ty.elem.bits() as u8, residue, ..Shape::UNIFORM }
        }
        _ => values[value].unwrap_or(Shape::UNIFORM),
    }
}
