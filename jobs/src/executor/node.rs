//! A task in memory: one header, whichever way it came in, followed by its closure.
//!
//! Nodes live in an arena that outlasts every run which can reach them, so a [`NodeRef`] is a plain
//! pointer.

use super::Runner;
use super::links::LinkStack;
use crate::arena::{Arena, Cursor};
use crate::sync::{AcqRel, Acquire, AtomicBool, AtomicU8, AtomicU32, Relaxed, Release};
use crate::task::{Priority, TaskKind};
use std::cell::Cell;
use std::ops::Deref;
use std::ptr::NonNull;

/// Prerequisites are outstanding.
const WAITING: u8 = 0;
/// In a queue, and free to be claimed.
const READY: u8 = 1;
/// Some thread has taken it.
const CLAIMED: u8 = 2;
/// Its closure has returned or was skipped. Extensions may still be outstanding.
const RETURNED: u8 = 3;

/// Comes after every rank, and leaves two bits for a priority.
const NO_RANK: u32 = u32::MAX >> 2;

/// Runs a node's closure, or with `None` drops it.
///
/// # Safety
///
/// The node is the one that the function was stored in, its closure is still there, and no other
/// thread is using it. A closure that is not `Send` needs the game thread.
pub(crate) type Call = unsafe fn(NodeRef, Option<&Runner<'_>>);

/// A task's header. The `Cell`s are written only before other threads can reach the node. What other tasks touch
/// comes first, to share a cache line.
#[repr(C)]
pub(crate) struct Node {
    /// Before the start, prerequisites outstanding. After it, extensions outstanding, plus one
    /// while the closure runs.
    pub(crate) pending: AtomicU32,
    /// From `WAITING` to `RETURNED`. A sealed run does not keep it up to date.
    state: AtomicU8,
    /// It failed, or something that it needs did. Published by the completion of either.
    pub(crate) failed: AtomicBool,
    pub(crate) kind: TaskKind,
    pub(crate) priority: Priority,
    /// Dependents added during the run. Closed on completion.
    pub(crate) dependents: LinkStack,
    pub(crate) prerequisite_count: Cell<u32>,
    /// Dense and unique within a run.
    pub(crate) index: u32,
    /// Its place in the order of a ranked run. A spawned task has that of the task that spawned it.
    pub(crate) rank: Cell<u32>,
    successor_count: Cell<u32>,
    pub(crate) call: Call,
    /// Dependents that were known when the run began.
    successors: Cell<NonNull<NodeRef>>,
    /// Where the name lies, in bytes from the start of the node.
    name_offset: u32,
    name_len: u16,
    /// For a bound task, which of its run's named threads it is bound to.
    pub(crate) thread: u8,
    /// The last successor is only the next in the finalize order, and does not share a failure.
    pub(crate) orders_last_successor: Cell<bool>,
    /// What the task waits for or is extended by, beside its prerequisites.
    pub(crate) awaited: LinkStack,
    /// The start of a list of `prerequisite_count` nodes, if the run needs to walk backwards.
    prerequisites: Cell<Option<NonNull<NodeRef>>>,
}

#[repr(C)]
struct WithClosure<F> {
    node: Node,
    closure: F,
}

/// What every node is made from.
#[derive(Clone, Copy)]
pub(crate) struct Header<'a> {
    pub(crate) name: &'a str,
    pub(crate) kind: TaskKind,
    pub(crate) priority: Priority,
    /// Zero, unless `kind` is `Bound`.
    pub(crate) thread: u8,
    pub(crate) call: Call,
}

/// The `Call` of a node whose closure is `()`.
pub(crate) fn do_nothing(_: NodeRef, _: Option<&Runner<'_>>) {}

/// A pointer to a node and its closure. The crate keeps none past the life of its arena.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct NodeRef(pub(crate) NonNull<Node>);

// SAFETY: once shared, a node changes only through atomics. Its closure is reached only through
// `Call`, whose contract covers threads.
unsafe impl Send for NodeRef {}
// SAFETY: a `&NodeRef` allows nothing that a copy of it does not, and copies are `Send`.
unsafe impl Sync for NodeRef {}

impl Deref for NodeRef {
    type Target = Node;

    #[inline(always)]
    fn deref(&self) -> &Node {
        // SAFETY: the arena is alive, by the type's invariant.
        unsafe { self.0.as_ref() }
    }
}

impl NodeRef {
    /// Makes a node with `room` free bytes just before it. Those, the node, the closure and the name
    /// are one allocation, and so share as few cache lines as they can.
    #[inline(always)]
    pub(crate) fn new<F>(
        cursor: &Cursor,
        arena: &Arena,
        header: Header<'_>,
        index: u32,
        room: usize,
        closure: F,
    ) -> Self {
        const { assert!(size_of::<WithClosure<F>>() <= u32::MAX as usize) };
        let Header { name, kind, priority, thread, call } = header;
        let name = &name.as_bytes()[..name.floor_char_boundary(u16::MAX.into())];
        let room = room.next_multiple_of(align_of::<WithClosure<F>>());
        let size = room + size_of::<WithClosure<F>>() + name.len();
        let start = cursor.allocate(arena, size, align_of::<WithClosure<F>>());
        // SAFETY: the allocation holds `room` bytes, the node with its closure, and then the name.
        let (place, name_copy) = unsafe {
            let place = start.add(room).cast::<WithClosure<F>>();
            (place, place.add(1).cast::<u8>())
        };
        let node = Node {
            pending: AtomicU32::new(0),
            state: AtomicU8::new(WAITING),
            failed: AtomicBool::new(false),
            kind,
            priority,
            call,
            successors: Cell::new(NonNull::dangling()),
            successor_count: Cell::new(0),
            prerequisite_count: Cell::new(0),
            index,
            name_len: name.len() as u16,
            orders_last_successor: Cell::new(false),
            dependents: LinkStack::default(),
            awaited: LinkStack::default(),
            prerequisites: Cell::new(None),
            name_offset: size_of::<WithClosure<F>>() as u32,
            rank: Cell::new(NO_RANK),
            thread,
        };
        // SAFETY: both places are fresh, and have the layouts of what is written. The name is copied
        // because a trace or an error may need it after its owner is gone.
        unsafe {
            copy_short(name, name_copy.as_ptr());
            place.write(WithClosure { node, closure });
        }
        Self(place.cast())
    }

    #[inline(always)]
    pub(crate) fn name(&self) -> &str {
        // SAFETY: `new` copied this many bytes of a `str` to this offset of the node's allocation.
        unsafe {
            let start = self.0.cast::<u8>().add(self.name_offset as usize);
            str::from_utf8_unchecked(
                NonNull::slice_from_raw_parts(start, self.name_len.into()).as_ref(),
            )
        }
    }

    /// # Safety
    ///
    /// The node was made with an `F`.
    #[inline(always)]
    pub(crate) unsafe fn closure<F>(self) -> *mut F {
        // SAFETY: the node is the first field of a `WithClosure<F>`.
        unsafe { &raw mut (*self.0.cast::<WithClosure<F>>().as_ptr()).closure }
    }
}

/// Copies a name of the usual length as two overlapping halves, since a call to `memcpy` would be a
/// tenth of a spawn.
///
/// # Safety
///
/// `to` has room for `bytes`, and does not overlap them.
#[inline(always)]
unsafe fn copy_short(bytes: &[u8], to: *mut u8) {
    // SAFETY: each arm copies parts of `bytes` to the same offsets of `to`.
    let copy = |start: usize, len| unsafe {
        to.add(start).copy_from_nonoverlapping(bytes.as_ptr().add(start), len)
    };
    let ends = |half| [0, bytes.len() - half].into_iter().for_each(|start| copy(start, half));
    match bytes.len() {
        4..8 => ends(4),
        8..=16 => ends(8),
        len => copy(0, len),
    }
}

impl Node {
    #[inline(always)]
    pub(crate) fn successors(&self) -> &[NodeRef] {
        let (start, len) = (self.successors.get(), self.successor_count.get());
        // SAFETY: `set_successors` was given a slice that outlasts the run, or the list is empty.
        unsafe { std::slice::from_raw_parts(start.as_ptr(), len as usize) }
    }

    /// Empty for a graph's task, unless the run needs to walk backwards.
    pub(crate) fn prerequisites(&self) -> &[NodeRef] {
        let len = self.prerequisite_count.get() as usize;
        // SAFETY: `set_prerequisites` was given a list of this length that outlasts the run.
        let slice = |start: NonNull<_>| unsafe { std::slice::from_raw_parts(start.as_ptr(), len) };
        self.prerequisites.get().map_or(&[], slice)
    }

    /// # Safety
    ///
    /// No other thread can reach the node, and `successors` outlasts every use of it.
    pub(crate) unsafe fn set_successors(&self, successors: &[NodeRef]) {
        self.successors.set(NonNull::from(successors).cast());
        self.successor_count.set(successors.len() as u32);
    }

    /// # Safety
    ///
    /// No other thread can reach the node, and `list`, if given, holds `count` nodes and outlasts
    /// every use of it.
    #[inline(always)]
    pub(crate) unsafe fn set_prerequisites(&self, count: u32, list: Option<NonNull<NodeRef>>) {
        self.prerequisite_count.set(count);
        self.prerequisites.set(list);
        self.pending.store(count, Relaxed);
    }

    /// Counts `count` prerequisites as complete, and says whether they were the last.
    #[inline(always)]
    pub(crate) fn satisfy(&self, count: u32) -> bool {
        let all = self.prerequisite_count.get();
        // Whoever holds all the prerequisites has nobody to race with.
        if count == all {
            return true;
        }
        let last = self.pending.fetch_sub(count, AcqRel) == count;
        if last {
            // Rewinding now, while the line is ours, spares a graph a pass before its next run.
            self.pending.store(all, Relaxed);
        }
        last
    }

    /// Counts the caller's prerequisite as complete only if it is the last, and says whether it was.
    #[inline(always)]
    pub(crate) fn satisfy_if_last(&self) -> bool {
        let last = self.pending.load(Acquire) == 1;
        if last {
            self.pending.store(self.prerequisite_count.get(), Relaxed);
        }
        last
    }

    #[inline(always)]
    pub(crate) fn mark_ready(&self) {
        self.state.store(READY, Release);
    }

    /// For a node that was never marked ready, so that nobody else can claim it.
    #[inline(always)]
    pub(crate) fn mark_claimed(&self) {
        self.state.store(CLAIMED, Relaxed);
    }

    /// Takes a ready node. A waiter can claim a node while a queue still lists it, and exactly
    /// one of them wins.
    #[inline(always)]
    pub(crate) fn claim(&self) -> bool {
        self.is_ready() && self.state.compare_exchange(READY, CLAIMED, Acquire, Relaxed).is_ok()
    }

    #[inline(always)]
    pub(crate) fn is_ready(&self) -> bool {
        self.state.load(Relaxed) == READY
    }

    #[inline(always)]
    pub(crate) fn is_claimed(&self) -> bool {
        self.state.load(Relaxed) >= CLAIMED
    }

    #[inline(always)]
    pub(crate) fn mark_returned(&self) {
        self.state.store(RETURNED, Relaxed);
    }

    /// Exact on the thread that ran the closure.
    #[inline(always)]
    pub(crate) fn has_returned(&self) -> bool {
        self.state.load(Relaxed) == RETURNED
    }

    /// Orders the tasks of a ranked run by priority and then by rank. A lower number is more urgent.
    #[inline(always)]
    pub(crate) fn urgency(&self) -> u32 {
        urgency(self.priority, self.rank.get())
    }

    /// Once this is true, the task's writes and `failed` are visible.
    #[inline(always)]
    pub(crate) fn is_complete(&self) -> bool {
        self.dependents.is_closed()
    }

    pub(crate) fn has_succeeded(&self) -> bool {
        self.is_complete() && !self.failed.load(Relaxed)
    }

    /// Makes a graph's node as it was before any run.
    pub(crate) fn rewind(&self) {
        self.pending.store(self.prerequisite_count.get(), Relaxed);
        self.state.store(WAITING, Relaxed);
        self.failed.store(false, Relaxed);
        self.dependents.reset();
        self.awaited.reset();
    }
}

#[inline(always)]
pub(super) fn urgency(priority: Priority, rank: u32) -> u32 {
    (priority as u32) << 30 | rank
}
