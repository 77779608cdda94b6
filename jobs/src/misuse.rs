//! Misuse of borrowed data, which must not compile.
//!
//! Each case is built twice and differs in one line, so that the `wrong` one is known to fail for
//! that line and no other reason.

macro_rules! refused {
    ($($name:ident { $($setup:literal)* right: $right:literal wrong: $wrong:literal $($rest:literal)* })*) => {$(
        #[doc = refused!(@block "no_run", $($setup,)* $right $(,$rest)*)]
        #[doc = refused!(@block "compile_fail", $($setup,)* $wrong $(,$rest)*)]
        mod $name {}
    )*};
    (@block $kind:literal, $($line:literal),*) => {
        concat!(
            "```", $kind, "\n",
            "use framewright_jobs::*; use std::{cell::Cell, rc::Rc, sync::Mutex};\n",
            "let (scheduler, mut recorder) = (Scheduler::new(1).unwrap(), Recorder::new());\n",
            "let (mut data, mut cell, mut rc) = (vec![0], Cell::new(0), Rc::new(0));\n",
            $($line, "\n",)*
            "```"
        )
    };
}

refused! {
    writing_through_a_read {
        "let mut graph = recorder.record(); let mut slot = graph.lend(&mut data);"
        right: "graph.worker(\"\", slot.write(), |data| data.push(1));"
        wrong: "graph.worker(\"\", slot.read(), |data| data.push(1));"
    }
    writing_to_a_value {
        "let mut graph = Graph::new(); let mut value = graph.value::<u8>(\"\");"
        right: "graph.worker(\"\", value.read(), |_| {});"
        wrong: "graph.worker(\"\", value.write(), |_| {});"
    }
    two_conflicting_views_in_one_task {
        "let mut graph = recorder.record(); let mut slot = graph.lend(&mut data);"
        right: "graph.worker(\"\", (slot.read(), slot.read()), |_| {});"
        wrong: "graph.worker(\"\", (slot.write(), slot.read()), |_| {});"
    }
    keeping_a_view {
        "let mut kept = None; let mut graph = recorder.record(); let slot = graph.lend(&mut data);"
        right: "graph.game(\"\", slot.read(), |data| kept = Some(data.clone()));"
        wrong: "graph.game(\"\", slot.read(), |data| kept = Some(data));"
    }
    keeping_a_view_for_the_next_run {
        "let (mut graph, mut kept) = (Graph::new(), Vec::new()); let slot = graph.slot::<u8>(\"\");"
        right: "graph.game(\"\", slot.read(), move |data| kept.push(*data));"
        wrong: "graph.game(\"\", slot.read(), move |data| kept.push(data));"
    }
    using_data_while_it_is_lent {
        "let mut graph = recorder.record(); graph.lend(&mut data);"
        right: "drop(graph); data.push(1);"
        wrong: "data.push(1); drop(graph);"
    }
    dropping_data_before_the_recording {
        "let mut graph = recorder.record();"
        right: "{ graph.worker(\"\", (), |()| data.push(1)); }"
        wrong: "{ let mut data = vec![0]; graph.worker(\"\", (), |()| data.push(1)); }"
    }
    borrowing_in_a_stored_graph {
        right: "Graph::new().worker(\"\", (), move |()| data.push(1));"
        wrong: "Graph::new().worker(\"\", (), |()| data.push(1));"
    }
    binding_data_to_two_slots {
        "let mut graph = Graph::new(); let [a, b] = [(); 2].map(|()| graph.slot::<Vec<u8>>(\"\"));"
        right: "graph.run(&scheduler, [a.bind(&mut data), b.bind(&mut vec![])]);"
        wrong: "graph.run(&scheduler, [a.bind(&mut data), b.bind(&mut data)]);"
    }
    shortening_a_lifetime_inside_a_slot {
        right: "fn shorten<'a>(slot: Slot<&'static str>) -> Slot<&'static str> { slot }"
        wrong: "fn shorten<'a>(slot: Slot<&'static str>) -> Slot<&'a str> { slot }"
    }
    reading_what_is_not_sync_on_a_worker {
        "let mut graph = recorder.record(); let mut slot = graph.lend(&mut cell);"
        right: "graph.worker(\"\", slot.write(), |_| {});"
        wrong: "graph.worker(\"\", slot.read(), |_| {});"
    }
    writing_what_is_not_send_on_a_worker {
        "let mut graph = recorder.record(); let mut slot = graph.lend(&mut rc);"
        right: "graph.finalize(\"\", slot.write(), |_| {});"
        wrong: "graph.worker(\"\", slot.write(), |_| {});"
    }
    capturing_what_is_not_send_on_a_worker {
        right: "recorder.record().game(\"\", (), move |()| drop(rc));"
        wrong: "recorder.record().worker(\"\", (), move |()| drop(rc));"
    }
    sending_a_graph_away_from_its_game_thread {
        right: "std::thread::spawn({ let moved = Recorder::new(); || drop(moved) });"
        wrong: "std::thread::spawn({ let moved = Graph::new(); || drop(moved) });"
    }
    sending_a_game_task_that_is_not_send_from_a_worker {
        "scheduler.scope(|scope| {"
        right: "scope.game(\"\", |scope| { let rc = Rc::new(0); scope.game(\"\", |_| drop(rc)); });"
        wrong: "scope.worker(\"\", |scope| { let rc = Rc::new(0); scope.game(\"\", |_| drop(rc)); });"
        "});"
    }
    running_a_named_threads_tasks_on_another {
        "let attached = NamedThread::attach(\"\");"
        right: "std::thread::spawn({ let moved = attached.thread().clone(); || drop(moved) });"
        wrong: "std::thread::spawn({ let moved = attached; || drop(moved) });"
    }
    binding_what_is_not_send_to_a_named_thread {
        "let attached = NamedThread::attach(\"\");"
        right: "recorder.record().on_thread(attached.thread(), \"\", (), move |()| drop(cell));"
        wrong: "recorder.record().on_thread(attached.thread(), \"\", (), move |()| drop(rc));"
    }
    borrowing_from_the_body_of_a_scope {
        "scheduler.scope(|scope| { let mut local = vec![0];"
        right: "scope.worker(\"\", move |_| local.push(1));"
        wrong: "scope.worker(\"\", |_| local.push(1));"
        "});"
    }
    lending_a_live_tasks_local_to_its_child {
        "recorder.record().worker(\"\", live(), |scope| { let mut local = vec![0];"
        right: "scope.worker(\"\", move |_| local.push(1));"
        wrong: "scope.worker(\"\", |_| local.push(1));"
        "});"
    }
    lending_a_live_tasks_own_capture_to_its_child {
        "let borrowed = &data; let owned = vec![0];"
        "recorder.record().worker(\"\", live(), move |scope| {"
        right: "scope.worker(\"\", move |_| drop(borrowed.len()));"
        wrong: "scope.worker(\"\", |_| drop(owned.len()));"
        "});"
    }
    writing_from_two_spawned_tasks {
        "scheduler.scope(|scope| { scope.worker(\"\", |_| data.push(1));"
        right: "scope.worker(\"\", |_| {});"
        wrong: "scope.worker(\"\", |_| data.push(2));"
        "});"
    }
    taking_a_task_out_of_its_scope {
        right: "scheduler.scope(|scope| scope.worker(\"\", |_| {}).is_complete());"
        wrong: "scheduler.scope(|scope| scope.worker(\"\", |_| {}));"
    }
    using_a_task_in_another_scope {
        "scheduler.scope(|outer| { let task = outer.worker(\"\", |_| {});"
        right: "scheduler.scope(|inner| outer.extend_until(task));"
        wrong: "scheduler.scope(|inner| inner.extend_until(task));"
        "});"
    }
    using_a_scope_from_another_thread {
        "scheduler.scope(|scope| {"
        right: "(0..2).for_each(|_| scope.cancel());"
        wrong: "scheduler.for_each(0..2, |_| scope.cancel());"
        "});"
    }
    writing_to_shared_data_in_a_loop {
        right: "scheduler.for_each(&mut data, |item| *item += 1);"
        wrong: "scheduler.for_each(0..1, |index| data[index] += 1);"
    }
    looping_over_what_is_not_send {
        right: "scheduler.for_each(&mut [cell][..], |_| {});"
        wrong: "scheduler.for_each(&mut [rc][..], |_| {});"
    }
    scattering_twice_into_one_slice {
        "let indices = DistinctIndices::new(); let first = scatter(&mut data, &indices).unwrap();"
        right: "scheduler.for_each((first, scatter(&mut [0], &indices).unwrap()), |_| {});"
        wrong: "scheduler.for_each((first, scatter(&mut data, &indices).unwrap()), |_| {});"
    }
}
