//! The methods that a [`Graph`](super::Graph) and a [`Recording`](super::Recording) have in common.

/// Expands to those methods. Closures implement `$function` and live for `$lifetime`. The type has a
/// field `tasks`, and its module a function `call` that runs or drops such a closure.
macro_rules! task_methods {
    ($function:ident, $lifetime:lifetime) => {
        /// Adds a task for any thread. It is given a view of what `access` declares.
        #[inline]
        pub fn worker<'a, A, F>(
            &mut self,
            desc: impl Into<TaskDesc<'a, TaskId>>,
            access: A,
            work: F,
        ) -> TaskId
        where
            A: SendAccess,
            F: for<'x> $function(<A as View<'x>>::View) + Send + $lifetime,
        {
            self.tasks.add(desc.into(), (TaskKind::Worker, 0), access, (call::<A, F>, work))
        }

        /// Adds a task for the game thread. Neither it nor its data need be `Send`.
        #[inline]
        pub fn game<'a, A, F>(
            &mut self,
            desc: impl Into<TaskDesc<'a, TaskId>>,
            access: A,
            work: F,
        ) -> TaskId
        where
            A: Access,
            F: for<'x> $function(<A as View<'x>>::View) + $lifetime,
        {
            self.tasks.add(desc.into(), (TaskKind::Game, 0), access, (call::<A, F>, work))
        }

        /// Adds a game-thread task that publishes workers' results. Finalize tasks run in the order
        /// of their declaration, as far as prerequisites allow, whatever the timing.
        #[inline]
        pub fn finalize<'a, A, F>(
            &mut self,
            desc: impl Into<TaskDesc<'a, TaskId>>,
            access: A,
            work: F,
        ) -> TaskId
        where
            A: Access,
            F: for<'x> $function(<A as View<'x>>::View) + $lifetime,
        {
            self.tasks.add(desc.into(), (TaskKind::Finalize, 0), access, (call::<A, F>, work))
        }

        /// Adds a task that only `thread` runs. A graph can use up to eight named threads.
        pub fn on_thread<'a, A, F>(
            &mut self,
            thread: &NamedThread,
            desc: impl Into<TaskDesc<'a, TaskId>>,
            access: A,
            work: F,
        ) -> TaskId
        where
            A: SendAccess,
            F: for<'x> $function(<A as View<'x>>::View) + Send + $lifetime,
        {
            let desc = desc.into();
            let place = (TaskKind::Bound, self.tasks.number_of(thread, desc.name));
            self.tasks.add(desc, place, access, (call::<A, F>, work))
        }

        /// Adds a task that is complete once `event` has fired. [Rearm](Event::rearm) it to use it
        /// in another run.
        pub fn event(&mut self, name: &str, event: &Event) -> TaskId {
            self.tasks.add_event(name, event)
        }

        /// Makes `task` wait for `prerequisite`, which may have been added after it.
        pub fn add_prerequisite(
            &mut self,
            task: TaskId,
            prerequisite: TaskId,
        ) -> Result<(), RunError> {
            self.tasks.add_prerequisite(task, prerequisite)
        }

        /// Cancels a run if `event` fires or has fired. Tasks that have not started are skipped.
        pub fn cancel_on(&mut self, event: &Event) {
            self.tasks.cancel_on(event);
        }

        /// Says that the next run is too small to be worth waking a worker for. Later runs go by what
        /// was measured. If it proves slow, that is noticed within 64 tasks and the rest are shared.
        pub fn hint_trivial(&mut self) {
            self.tasks.history.expects_trivial = true;
        }

        /// The graph in Graphviz's DOT language. Dashed edges are the order of the finalize tasks.
        pub fn dot(&mut self) -> String {
            self.tasks.dot()
        }
    };
}
pub(super) use task_methods;
