//! A task in memory: one header, whichever way it came in, followed by its closure.
//!
//! Nodes live in an arena that outlasts every run which can reach them, so [`NodeRef`]s and
//! [`Link`]s are plain pointers.

use super::Runner;
use crate::arena::{Arena, Cursor};
use crate::sync::{AcqRel, Acquire, AtomicBool, AtomicPtr, AtomicU8, AtomicU32, Relaxed, Release};
use crate::task::{Priority, TaskKind};
use std::cell::Cell;
use std::ops::Deref;
use std::ptr::{self, NonNull};

/// Prerequisites are outstanding.
const WAITING: u8 = 0;
/// In a queue, and free to be claimed.
const READY: u8 = 1;
/// Some thread has it, or had it.
const CLAIMED: u8 = 2;

/// Runs a node's closure, or with `None` drops it.
///
/// # Safety
///
/// The node is the one that the function was stored in, its closure is still there, and no other
/// thread is using it. A closure that is not `Send` needs the game thread.
pub(crate) type Call = unsafe fn(NodeRef, Option<&Runner<'_>>);

/// The `Cell`s are written only before other threads can reach the node. What other tasks touch
/// comes first, to share a cache line.
#[repr(C)]
pub(crate) struct Node {
    /// Before the start, prerequisites outstanding. After it, extensions outstanding, plus one
    /// while the closure runs.
    pub(crate) pending: AtomicU32,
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
    pub(crate) call: Call,
    /// Dependents that were known when the run began.
    successors: Cell<NonNull<NodeRef>>,
    successor_count: Cell<u32>,
    name_len: u16,
    /// The last successor is only the next in the finalize order, and does not share a failure.
    pub(crate) orders_last_successor: Cell<bool>,
    /// What the task waits for or is extended by, beside its prerequisites.
    pub(crate) awaited: LinkStack,
    prerequisites: Cell<Option<NonNull<NodeRef>>>,
    name: NonNull<u8>,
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
    pub(crate) index: u32,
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
// SAFETY: as above.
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
        room: usize,
        closure: F,
    ) -> Self {
        let Header { name, kind, priority, index, call } = header;
        let name = &name.as_bytes()[..name.floor_char_boundary(u16::MAX.into())];
        let room = room.next_multiple_of(align_of::<WithClosure<F>>());
        let size = room + size_of::<WithClosure<F>>() + name.len();
        let start = cursor.allocate(arena, size, align_of::<WithClosure<F>>());
        // SAFETY: both lie in the allocation.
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
            name: name_copy,
        };
        // SAFETY: both places are fresh, and have the layouts of what is written. The name is copied
        // because a trace or an error may need it after its owner is gone.
        unsafe {
            copy_short(name, name_copy.as_ptr());
            place.write(WithClosure { node, closure });
        }
        Self(place.cast())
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
    pub(crate) fn name(&self) -> &str {
        // SAFETY: `NodeRef::new` copied this many bytes of a `str` into the node's own arena.
        unsafe {
            str::from_utf8_unchecked(std::slice::from_raw_parts(
                self.name.as_ptr(),
                self.name_len.into(),
            ))
        }
    }

    #[inline(always)]
    pub(crate) fn successors(&self) -> &[NodeRef] {
        let (start, len) = (self.successors.get(), self.successor_count.get());
        // SAFETY: by the contract of `set_successors`.
        unsafe { std::slice::from_raw_parts(start.as_ptr(), len as usize) }
    }

    /// Empty for a graph's task, unless the run needs to walk backwards.
    pub(crate) fn prerequisites(&self) -> &[NodeRef] {
        let len = self.prerequisite_count.get() as usize;
        // SAFETY: by the contract of `set_prerequisites`.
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
        self.state.load(Relaxed) == CLAIMED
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
        self.dependents.0.store(ptr::null_mut(), Relaxed);
        self.awaited.0.store(ptr::null_mut(), Relaxed);
    }
}

/// An entry of a [`LinkStack`], in the run's arena.
pub(crate) struct Link {
    next: Cell<*mut Link>,
    /// `None` among dependents stands for a sleeping waiter.
    pub(crate) node: Option<NodeRef>,
}

impl Link {
    #[inline(always)]
    pub(crate) fn new(node: Option<NodeRef>) -> Self {
        Self { next: Cell::new(ptr::null_mut()), node }
    }
}

/// A stack that any thread pushes to, and that is only ever taken whole.
#[derive(Default)]
pub(crate) struct LinkStack(AtomicPtr<Link>);

const CLOSED: *mut Link = ptr::dangling_mut();

impl LinkStack {
    /// Adds `link` unless the stack is closed. This and [`close`](Self::close) change the same
    /// word, so a dependent is either seen by the closer or told that it came too late.
    ///
    /// # Safety
    ///
    /// `link` lies in the run's arena, and is in no other stack.
    #[inline(always)]
    pub(crate) unsafe fn push(&self, link: NonNull<Link>) -> bool {
        let on_top_of = |head| {
            // SAFETY: the link is the caller's alone until the exchange succeeds.
            unsafe { link.as_ref() }.next.set(head);
            (head != CLOSED).then_some(link.as_ptr())
        };
        self.0.fetch_update(Release, Acquire, on_top_of).is_ok()
    }

    /// Takes every link, newest first, and refuses further ones.
    #[inline(always)]
    pub(crate) fn close(&self) -> Links {
        Links(self.0.swap(CLOSED, AcqRel))
    }

    /// Takes every link, newest first. For stacks that are never closed.
    pub(crate) fn take(&self) -> Links {
        Links(self.0.swap(ptr::null_mut(), Acquire))
    }

    /// The nodes, newest first. For stacks that are never closed or taken.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = NodeRef> {
        // SAFETY: links last as long as the run, and these are never changed once pushed.
        Links(self.0.load(Acquire)).filter_map(|link| unsafe { link.as_ref() }.node)
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.load(Relaxed).is_null()
    }

    #[inline(always)]
    fn is_closed(&self) -> bool {
        self.0.load(Acquire) == CLOSED
    }
}

/// A chain of links that belongs to one thread.
#[derive(Default)]
pub(crate) struct Links(*mut Link);

impl Links {
    /// # Safety
    ///
    /// `link` came from a chain that this thread took, and is in no other now.
    #[inline(always)]
    pub(crate) unsafe fn push(&mut self, link: NonNull<Link>) {
        // SAFETY: the link is the caller's alone.
        unsafe { link.as_ref() }.next.set(std::mem::replace(&mut self.0, link.as_ptr()));
    }

    /// The nodes of a taken chain, in the order in which they were pushed.
    pub(crate) fn oldest_first(self) -> impl Iterator<Item = NodeRef> {
        let mut reversed = Self::default();
        // SAFETY: `next` has moved past each link before it is pushed.
        self.for_each(|link| unsafe { reversed.push(link) });
        // SAFETY: links last as long as the run.
        reversed.filter_map(|link| unsafe { link.as_ref() }.node)
    }
}

impl Iterator for Links {
    type Item = NonNull<Link>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let link = NonNull::new(self.0)?;
        // SAFETY: links last as long as the run, and the `Acquire` that took the chain saw them.
        self.0 = unsafe { link.as_ref() }.next.get();
        Some(link)
    }
}
