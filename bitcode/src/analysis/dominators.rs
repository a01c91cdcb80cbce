//! Which blocks and instructions control must pass on its way to others.

use super::ControlFlow;
use crate::collections::Id;
use crate::ir::{BlockId, Body, InstructionId, Op};

/// The number of a block that control never reaches, and the end of a list of numbers.
const NONE: u32 = u32::MAX;

/// The dominator tree of a body, as it was when it was computed.
///
/// Computing it takes O(e log n) time by Lengauer and Tarjan's algorithm, and each query constant
/// time. As in LLVM, everything dominates unreachable code, which dominates nothing reachable.
#[derive(Debug, Clone, Default)]
pub struct Dominators {
    flow: ControlFlow,
    /// The place of each block in `nodes`.
    numbers: Vec<u32>,
    /// The reachable blocks, in the order in which a depth-first search meets them.
    nodes: Vec<Node>,
    /// How many instructions precede each one.
    positions: Vec<u32>,
    /// The stack of the search: a node, and how many of its edges have been followed.
    pending: Vec<(u32, usize)>,
    /// The stack of path compression.
    path: Vec<u32>,
}

#[derive(Debug, Clone, Copy)]
struct Node {
    block: BlockId,
    /// The immediate dominator.
    dominator: u32,
    /// The nodes that this one dominates are those ranked `rank..rank + size`.
    rank: u32,
    size: u32,
    /// The first rank in that range that no child has taken yet.
    free_rank: u32,
    /// The source of the edge by which control first arrives, if only one edge can be that.
    only_way_in: Option<BlockId>,

    semidominator: u32,
    /// At first the parent in the search. Path compression moves it up.
    ancestor: u32,
    /// The node with the least semidominator on the path that `ancestor` skips.
    best: u32,
    /// The list of the nodes whose semidominator this is.
    bucket: u32,
    next_in_bucket: u32,
}

impl Dominators {
    /// Computes the tree of a body.
    pub fn new(body: &Body) -> Self {
        let mut dominators = Self::default();
        dominators.compute(body);
        dominators
    }

    /// Computes the tree of another body, or of an edited one, in the same memory.
    pub fn compute(&mut self, body: &Body) {
        self.flow.compute(body);
        self.search(body);
        self.find_dominators();
        self.rank_tree();
        self.find_ways_in();

        self.positions.clear();
        self.positions.resize(body.instructions.slots(), NONE);
        body.instructions()
            .enumerate()
            .for_each(|(position, id)| self.positions[id.index()] = position as u32);
    }

    /// The edges that the tree was computed from.
    #[inline]
    pub fn control_flow(&self) -> &ControlFlow {
        &self.flow
    }

    /// Whether some path leads from the entry to a block.
    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.node(block).is_some()
    }

    /// The reachable blocks, each after all of its dominators.
    pub fn reachable_blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        self.nodes.iter().map(|node| node.block)
    }

    /// A block's parent in the tree. The entry and unreachable blocks have none.
    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        Some(self.nodes.get(self.node(block)?.dominator as usize)?.block)
    }

    /// Whether every path from the entry to `block` meets `dominator`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let Some(node) = self.node(block) else { return true };
        self.node(dominator).is_some_and(|above| node.rank.wrapping_sub(above.rank) < above.size)
    }

    /// Whether every path from the entry to `block` takes one and the same edge between two blocks.
    pub fn edge_dominates(&self, from: BlockId, to: BlockId, block: BlockId) -> bool {
        let is_only_way_in = self.node(to).is_some_and(|node| node.only_way_in == Some(from));
        !self.is_reachable(block) || (is_only_way_in && self.dominates(to, block))
    }

    /// Whether an instruction other than a phi may use the result of `definition`.
    ///
    /// The result of `invoke` exists only once the call has returned. That of `callbr` exists on
    /// every edge; for releases that give it only to the default one, ask [`Self::edge_dominates`].
    #[inline]
    pub fn is_available_at(
        &self,
        body: &Body,
        definition: InstructionId,
        user: InstructionId,
    ) -> bool {
        let (home, block) = (body.block_of(definition), body.block_of(user));
        match &body[definition].op {
            _ if home == block => {
                self.position(definition) < self.position(user) || !self.is_reachable(block)
            }
            Op::Invoke(invoke) => self.edge_dominates(home, invoke.normal, block),
            _ => self.dominates(home, block),
        }
    }

    /// Whether a phi in `to` may take the result of `definition` when control comes from `from`.
    pub fn is_available_on_edge(
        &self,
        body: &Body,
        definition: InstructionId,
        from: BlockId,
        to: BlockId,
    ) -> bool {
        let home = body.block_of(definition);
        match &body[definition].op {
            Op::Invoke(invoke) => {
                (from, to) == (home, invoke.normal)
                    || self.edge_dominates(home, invoke.normal, from)
            }
            _ => self.dominates(home, from),
        }
    }

    /// How many instructions of the body precede this one.
    #[inline]
    pub(crate) fn position(&self, id: InstructionId) -> usize {
        self.positions[id.index()] as usize
    }

    #[inline]
    fn node(&self, block: BlockId) -> Option<&Node> {
        self.nodes.get(*self.numbers.get(block.index())? as usize)
    }

    fn search(&mut self, body: &Body) {
        self.nodes.clear();
        self.numbers.clear();
        self.numbers.resize(body.blocks.slots(), NONE);
        let Some(entry) = body.entry() else { return };
        self.enter(entry, NONE);
        while let Some((number, followed)) = self.pending.last_mut() {
            let (parent, block) = (*number, self.nodes[*number as usize].block);
            let next = self.flow.successors(block).get(*followed);
            *followed += 1;
            match next {
                Some(&next) if self.numbers[next.index()] == NONE => self.enter(next, parent),
                Some(_) => {}
                None => _ = self.pending.pop(),
            }
        }
    }

    fn enter(&mut self, block: BlockId, parent: u32) {
        let number = self.nodes.len() as u32;
        self.numbers[block.index()] = number;
        self.pending.push((number, 0));
        self.nodes.push(Node {
            block,
            dominator: NONE,
            rank: 0,
            size: 1,
            free_rank: 1,
            only_way_in: None,
            semidominator: number,
            ancestor: parent,
            best: number,
            bucket: NONE,
            next_in_bucket: NONE,
        });
    }

    fn find_dominators(&mut self) {
        let Self { flow, numbers, nodes, path, .. } = self;
        for number in (1..nodes.len() as u32).rev() {
            let Node { block, ancestor: parent, .. } = nodes[number as usize];
            let mut semidominator = parent;
            for source in flow.predecessors(block).iter().map(|source| numbers[source.index()]) {
                if source != NONE {
                    let best = best_on_path(nodes, path, source, number + 1);
                    semidominator = semidominator.min(nodes[best as usize].semidominator);
                }
            }
            nodes[number as usize].semidominator = semidominator;
            nodes[number as usize].next_in_bucket =
                std::mem::replace(&mut nodes[semidominator as usize].bucket, number);

            let mut waiting = std::mem::replace(&mut nodes[parent as usize].bucket, NONE);
            while waiting != NONE {
                let best = best_on_path(nodes, path, waiting, number);
                let is_bypassed = nodes[best as usize].semidominator < parent;
                nodes[waiting as usize].dominator = if is_bypassed { best } else { parent };
                waiting = nodes[waiting as usize].next_in_bucket;
            }
        }
        // A node whose semidominator can be bypassed shares the dominator of the one noted for it.
        for number in 1..nodes.len() {
            let Node { dominator, semidominator, .. } = nodes[number];
            if dominator != semidominator {
                nodes[number].dominator = nodes[dominator as usize].dominator;
            }
        }
    }

    /// Ranks the tree in preorder. Dominators precede their children, so two sweeps do it.
    fn rank_tree(&mut self) {
        let nodes = &mut self.nodes;
        for number in (1..nodes.len()).rev() {
            let Node { dominator, size, .. } = nodes[number];
            nodes[dominator as usize].size += size;
        }
        for number in 1..nodes.len() {
            let Node { dominator, size, .. } = nodes[number];
            let rank = nodes[dominator as usize].free_rank;
            nodes[dominator as usize].free_rank += size;
            (nodes[number].rank, nodes[number].free_rank) = (rank, rank + 1);
        }
    }

    fn find_ways_in(&mut self) {
        for number in 1..self.nodes.len() {
            let block = self.nodes[number].block;
            let sources = self.flow.predecessors(block).iter().copied();
            let mut ways_in = sources.filter(|&source| !self.dominates(block, source));
            self.nodes[number].only_way_in = ways_in.next().filter(|_| ways_in.next().is_none());
        }
    }
}

/// The node with the least semidominator among `start` and its ancestors from `first_done` on.
fn best_on_path(nodes: &mut [Node], path: &mut Vec<u32>, start: u32, first_done: u32) -> u32 {
    if start < first_done {
        return start;
    }
    let mut above = start;
    while nodes[above as usize].ancestor >= first_done {
        path.push(above);
        above = nodes[above as usize].ancestor;
    }
    while let Some(below) = path.pop() {
        let Node { ancestor, best, .. } = nodes[above as usize];
        let own_best = nodes[below as usize].best;
        if nodes[best as usize].semidominator < nodes[own_best as usize].semidominator {
            nodes[below as usize].best = best;
        }
        nodes[below as usize].ancestor = ancestor;
        above = below;
    }
    nodes[start as usize].best
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Instruction, Position, TypeId, Value};

    /// A body in which each block jumps to those listed for it.
    fn body_with(edges: &[Vec<usize>]) -> Body {
        let mut body = Body::new(TypeId::from_index(0));
        for targets in edges {
            let targets = targets.iter().copied().map(BlockId::from_index).collect();
            let op = Op::IndirectBranch { address: Value::Argument(0), targets };
            let block = body.insert_block(None);
            body.insert(Position::End(block), Instruction { op, ty: None });
        }
        body
    }

    /// The blocks that can be reached over the edges, by source and index, that pass a test.
    fn reachable(edges: &[Vec<usize>], is_open: impl Fn(usize, usize) -> bool) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; edges.len()], vec![0]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut seen[block], true) {
                let open = edges[block].iter().enumerate().filter(|(at, _)| is_open(block, *at));
                pending.extend(open.map(|(_, &target)| target));
            }
        }
        seen
    }

    #[test]
    fn random_graphs_agree_with_the_definitions() {
        let (mut random, mut tree) = (fastrand::Rng::with_seed(1), Dominators::default());
        let id = BlockId::from_index;
        for _ in 0..2000 {
            let count = random.usize(1..24);
            let mut targets = || (0..random.usize(0..4)).map(|_| random.usize(..count)).collect();
            let edges: Vec<Vec<usize>> = (0..count).map(|_| targets()).collect();
            tree.compute(&body_with(&edges));

            let live = reachable(&edges, |_, _| true);
            for a in 0..count {
                assert_eq!(tree.is_reachable(id(a)), live[a]);
                let sources = (0..count)
                    .flat_map(|b| edges[b].iter().filter(|&&to| to == a).map(move |_| id(b)));
                assert_eq!(tree.control_flow().predecessors(id(a)), Vec::from_iter(sources));

                let without = reachable(&edges, |from, _| from != a);
                for (b, is_reached) in without.into_iter().enumerate() {
                    assert_eq!(tree.dominates(id(a), id(b)), a == b || !is_reached, "{edges:?}");
                }
                for (at, &to) in edges[a].iter().enumerate() {
                    let without = reachable(&edges, |from, index| (from, index) != (a, at));
                    for (b, is_reached) in without.into_iter().enumerate() {
                        assert_eq!(tree.edge_dominates(id(a), id(to), id(b)), !is_reached);
                    }
                }
                let above =
                    tree.reachable_blocks().rfind(|&b| b != id(a) && tree.dominates(b, id(a)));
                assert_eq!(tree.immediate_dominator(id(a)), above.filter(|_| live[a]));
            }
        }
    }

    #[test]
    fn a_long_chain_with_back_edges_needs_no_deep_stack() {
        const LENGTH: usize = 200_000;
        let edges: Vec<_> = (0..LENGTH).map(|at| vec![(at + 1).min(LENGTH - 1), 1]).collect();
        let tree = Dominators::new(&body_with(&edges));
        let last = BlockId::from_index(LENGTH - 1);
        assert_eq!(tree.immediate_dominator(last), Some(BlockId::from_index(LENGTH - 2)));
    }
}
