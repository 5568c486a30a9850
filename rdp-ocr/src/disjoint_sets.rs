//! Sorting numbered things into groups, by joining them in pairs.

/// Union-find over the numbers from 0. The lowest number of a set stands for it.
#[derive(Default)]
pub(crate) struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    pub fn grow_to(&mut self, count: usize) {
        self.parents.extend(self.parents.len()..count);
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let a = self.root(a);
        let b = self.root(b);
        self.parents[a.max(b)] = a.min(b);
    }

    /// The things with those numbers, set by set, in their order.
    pub fn groups<T>(mut self, things: Vec<T>) -> Vec<Vec<T>> {
        let mut groups = Vec::<Vec<T>>::new();
        let mut group_of_root = vec![0; things.len()];
        for (number, thing) in things.into_iter().enumerate() {
            let root = self.root(number);
            if root == number {
                group_of_root[root] = groups.len();
                groups.push(Vec::new());
            }
            groups[group_of_root[root]].push(thing);
        }
        groups
    }

    fn root(&mut self, mut number: usize) -> usize {
        while self.parents[number] != number {
            self.parents[number] = self.parents[self.parents[number]];
            number = self.parents[number];
        }
        number
    }
}
