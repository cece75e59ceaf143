//! The sizes of a launch, and the ids that a kernel derives from them.

use super::index::Index;
use super::{Features, Generator};
use fastrand::Rng;
use lanecl::queue::dispatch::NdRange;

pub fn random_range(random: &mut Rng, features: &Features) -> NdRange {
    let dimensions = random.choice([1, 1, 1, 2, 2, 3]).unwrap();
    let (locals, most_items): (&[u64], u64) = match dimensions {
        1 => (&[1, 2, 3, 7, 8, 13, 16, 24, 32, 33, 48, 64, 64, 100, 128, 256], 2100),
        2 => (&[1, 2, 3, 4, 5, 8, 8, 12, 16, 16, 17, 32], 2400),
        _ => (&[1, 1, 2, 3, 4, 5, 8, 16], 1500),
    };
    let groups: &[u64] = if features.groups { &[1, 1, 2, 3, 4] } else { &[1, 2, 3, 4, 5, 8, 17] };
    let has_offset = random.u8(..4) == 0;
    let has_partial_groups = !features.barriers && random.u8(..6) == 0;
    loop {
        let (mut local, mut size, mut offset) = ([1; 3], [1; 3], [0; 3]);
        for axis in 0..dimensions {
            local[axis] = *random.choice(locals).unwrap();
            size[axis] = local[axis] * random.choice(groups).unwrap();
            size[axis] -= if has_partial_groups { random.u64(..local[axis]) } else { 0 };
            // Ids that pass a power of two in the middle of a pack.
            let edge = random.choice([40, 40, 64, 256, 1 << 31, 1 << 32, 1 << 40]).unwrap();
            offset[axis] = if has_offset { edge - random.u64(..40) } else { 0 };
        }
        if size.iter().product::<u64>() <= most_items && local.iter().product::<u64>() <= 512 {
            return NdRange { dimensions: dimensions as u32, offset, size, local: Some(local) };
        }
    }
}

impl Generator {
    pub fn local_size(&self) -> [u64; 3] {
        self.range.local.unwrap()
    }

    pub fn items(&self) -> u64 {
        self.range.size.iter().product()
    }

    pub fn group_items(&self) -> u64 {
        self.local_size().iter().product()
    }

    /// `g` numbers the work-items of the launch, `l` those of a group, and `b` the groups.
    pub fn choose_ids(&mut self) {
        let (size, local) = (self.range.size, self.local_size());
        let is_whole = self.range.is_divided_by(local);
        let axes = self.range.dimensions as usize;
        let ty = self.pick(&["int", "int", "uint", "size_t", "long"]);
        for (axis, &count) in size[..axes].iter().enumerate() {
            let mut id = format!("get_global_id({axis})");
            if self.features.groups && is_whole && self.chance(25) {
                id =
                    format!("get_group_id({axis}) * get_local_size({axis}) + get_local_id({axis})");
            } else if self.range.offset[axis] != 0 || self.chance(10) {
                id += &format!(" - get_global_offset({axis})");
            }
            self.declare_id(ty, &format!("x{axis}"), id, count, false);
        }
        self.declare_linear_id(ty, "g", "x", "get_global_size", size);
        if !self.features.groups {
            return;
        }
        let groups = [0, 1, 2].map(|axis| size[axis].div_ceil(local[axis]));
        for axis in 0..axes {
            let id = format!("get_local_id({axis})");
            self.declare_id(ty, &format!("l{axis}"), id, local[axis], false);
            // The compiler cannot tell that the second form is uniform.
            let id = match self.chance(80) || !is_whole {
                true => format!("get_group_id({axis})"),
                false => format!("x{axis} / get_local_size({axis})"),
            };
            self.declare_id(ty, &format!("b{axis}"), id, groups[axis], true);
        }
        self.declare_linear_id(ty, "l", "l", "get_local_size", local);
        self.declare_linear_id(ty, "b", "b", "get_num_groups", groups);
    }

    fn declare_id(&mut self, ty: &str, name: &str, value: String, count: u64, uniform: bool) {
        let index = Index { uniform, ..Index::new(name, 0, count - 1) };
        self.ids.push((format!("{ty} {name} = {value};"), index));
    }

    fn declare_linear_id(&mut self, ty: &str, name: &str, part: &str, query: &str, size: [u64; 3]) {
        let mut axes: Vec<_> = (0..self.range.dimensions as usize).collect();
        if self.chance(75) {
            axes.reverse();
        }
        let mut id = format!("{part}{}", axes[0]);
        for &axis in &axes[1..] {
            let extent = match self.chance(40) {
                true => format!("{query}({axis})"),
                false => self.number(size[axis]).text,
            };
            id = format!("({id}) * {extent} + {part}{axis}");
        }
        self.declare_id(ty, name, id, size.iter().product(), name == "b");
    }
}
