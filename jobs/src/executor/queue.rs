//! A first-in, first-out ring of ready tasks, which its owner fills and anybody empties.
//!
//! crossbeam's deque allocates as it grows and shrinks, so a steady frame could not use it. This
//! ring takes its memory from the run's arena, where an outgrown buffer stays readable until the
//! run ends.
//!
//! A taker copies entries first and then claims them by moving `head`. The owner overwrites an
//! entry only after seeing `head` pass it, and a taker keeps only the entries that its own exchange
//! moved `head` past. Indices only rise, so an exchange cannot succeed by coincidence.

use super::node::{Node, NodeRef};
use crate::arena::{Arena, Cursor};
use crate::sync::{self, AcqRel, Acquire, AtomicPtr, AtomicUsize, Relaxed, Release};
use std::ptr::{self, NonNull};

/// The most that one steal takes: enough to make its cache misses cheap for each task.
const LARGEST_STEAL: usize = 256;
const FIRST_CAPACITY: usize = if cfg!(loom) { 2 } else { 64 };

#[derive(Clone, Copy)]
struct Buffer {
    entries: NonNull<AtomicPtr<Node>>,
    /// A power of two.
    capacity: usize,
}

impl Buffer {
    #[inline(always)]
    fn entry(&self, index: usize) -> &AtomicPtr<Node> {
        // SAFETY: masked into the buffer, all of which `grow` initialised.
        unsafe { self.entries.add(index & (self.capacity - 1)).as_ref() }
    }
}

#[derive(Default)]
pub(super) struct Queue {
    head: AtomicUsize,
    tail: AtomicUsize,
    buffer: AtomicPtr<Buffer>,
}

/// The right to fill queues: the memory of a thread state, held by one thread.
#[derive(Clone, Copy)]
pub(super) struct QueueMemory<'a> {
    pub(super) cursor: &'a Cursor,
    pub(super) arena: &'a Arena,
}

impl Queue {
    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.head.load(Relaxed) >= self.tail.load(Acquire)
    }

    /// # Safety
    ///
    /// The calling thread owns the queue.
    #[inline(always)]
    pub(super) unsafe fn push(&self, node: NodeRef, memory: QueueMemory<'_>) {
        let tail = self.tail.load(Relaxed);
        self.room_for(1, tail, memory).entry(tail).store(node.0.as_ptr(), Relaxed);
        self.tail.store(tail + 1, Release);
    }

    /// # Safety
    ///
    /// The calling thread owns the queue.
    pub(super) unsafe fn push_all(&self, nodes: &[NodeRef], memory: QueueMemory<'_>) {
        let tail = self.tail.load(Relaxed);
        let buffer = self.room_for(nodes.len(), tail, memory);
        for (index, node) in (tail..).zip(nodes) {
            buffer.entry(index).store(node.0.as_ptr(), Relaxed);
        }
        self.tail.store(tail + nodes.len(), Release);
    }

    #[inline(always)]
    pub(super) fn pop(&self) -> Option<NodeRef> {
        loop {
            let (head, _, buffer) = self.contents()?;
            let node = buffer.entry(head).load(Relaxed);
            if self.head.compare_exchange(head, head + 1, AcqRel, Relaxed).is_ok() {
                // The next task may have been written by another core, and can travel meanwhile.
                let next = buffer.entry(head + 1).load(Relaxed);
                for offset in [-16, 32, 80] {
                    sync::prefetch(next.wrapping_byte_offset(offset));
                }
                return NonNull::new(node).map(NodeRef);
            }
        }
    }

    /// Moves the older half of `victim` here, and returns how many tasks that was.
    ///
    /// # Safety
    ///
    /// The calling thread owns this queue.
    pub(super) unsafe fn steal_from(&self, victim: &Self, memory: QueueMemory<'_>) -> usize {
        let tail = self.tail.load(Relaxed);
        while let Some((head, len, theirs)) = victim.contents() {
            let count = len.div_ceil(2).min(LARGEST_STEAL);
            let ours = self.room_for(count, tail, memory);
            for offset in 0..count {
                ours.entry(tail + offset).store(theirs.entry(head + offset).load(Relaxed), Relaxed);
            }
            // Copying takes longer than a small task, so the owner has often taken a few meanwhile.
            // Starting again could lose that race for ever; the rest of the copy is still good.
            let claim_rest = |now| (now < head + count).then_some(head + count);
            let Ok(first) = victim.head.fetch_update(AcqRel, Relaxed, claim_rest) else { continue };
            let (lost, won) = (first - head, head + count - first);
            for index in (tail..tail + won).take_while(|_| lost > 0) {
                ours.entry(index).store(ours.entry(index + lost).load(Relaxed), Relaxed);
            }
            self.tail.store(tail + won, Release);
            return won;
        }
        0
    }

    /// The head, the length and the buffer, unless the queue is empty.
    #[inline(always)]
    fn contents(&self) -> Option<(usize, usize, Buffer)> {
        let head = self.head.load(Acquire);
        let len = self.tail.load(Acquire).checked_sub(head).filter(|&len| len > 0)?;
        // SAFETY: a buffer was published before that tail, and none is freed during the run. It
        // holds everything from the current head to that tail.
        Some((head, len, unsafe { *self.buffer.load(Acquire) }))
    }

    #[inline(always)]
    fn room_for(&self, count: usize, tail: usize, memory: QueueMemory<'_>) -> Buffer {
        let head = self.head.load(Acquire);
        // SAFETY: buffers last as long as the run.
        match unsafe { self.buffer.load(Relaxed).as_ref() } {
            Some(buffer) if tail - head + count <= buffer.capacity => *buffer,
            outgrown => self.grow(outgrown, head..tail, count, memory),
        }
    }

    #[cold]
    fn grow(
        &self,
        outgrown: Option<&Buffer>,
        kept: std::ops::Range<usize>,
        count: usize,
        QueueMemory { cursor, arena }: QueueMemory<'_>,
    ) -> Buffer {
        let capacity = (kept.len() + count).next_power_of_two().max(FIRST_CAPACITY);
        let buffer = Buffer { entries: cursor.allocate_array(arena, capacity), capacity };
        for index in 0..capacity {
            // SAFETY: inside the fresh array. A taker that is about to fail may read any entry.
            unsafe { buffer.entries.add(index).write(AtomicPtr::new(ptr::null_mut())) };
        }
        if let Some(outgrown) = outgrown {
            for index in kept {
                buffer.entry(index).store(outgrown.entry(index).load(Relaxed), Relaxed);
            }
        }
        self.buffer.store(cursor.store(arena, buffer).as_ptr(), Release);
        buffer
    }
}
