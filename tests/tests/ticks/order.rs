//! Groups, prerequisites, priorities, levels and roles.

use framewright::tick::TickGroup::*;
use framewright::tick::*;

use crate::{Log, Logging};

#[test]
fn frame_runs_groups_timers_and_tickables_in_order() {
    let mut ticks = Ticks::<Log>::new();
    let names = ["pre", "start", "during", "end", "post", "update", "last"];
    ticks.add_tickable(TickableDesc::new("t"), When::Always, |log, _| log.push("tickable", 0.0));
    ticks.add_timer(TimerDesc::next_pass(), |log, _| log.push("timer", 0.0)).unwrap();
    for (name, group) in names.into_iter().zip(TickGroup::ALL).rev() {
        ticks.in_group(name, group);
    }
    assert_eq!(ticks.frame(), "pre start during end post timer tickable update last");
}

#[test]
fn ticks_run_in_registration_order_and_wait_for_prerequisites() {
    let mut ticks = Ticks::new();
    let [pawn, _, movement, controller, _] =
        ["pawn", "a", "movement", "controller", "b"].map(|name| ticks.in_group(name, PrePhysics));
    assert_eq!(ticks.frame(), "pawn a movement controller b");
    ticks.add_prerequisite(pawn, movement).unwrap();
    ticks.add_prerequisite(movement, controller).unwrap();
    assert_eq!(ticks.frame(), "a controller movement pawn b");
    ticks.remove_prerequisite(pawn, movement).unwrap();
    assert_eq!(ticks.frame(), "pawn a controller movement b");
}

#[test]
fn demotion_is_transitive_and_skips_the_physics_groups() {
    let expected = [
        PrePhysics,
        DuringPhysics,
        DuringPhysics,
        PostPhysics,
        PostPhysics,
        PostUpdateWork,
        LastDemotable,
    ];
    for (group, expected) in TickGroup::ALL.into_iter().zip(expected) {
        let mut ticks = Ticks::new();
        let root = ticks.in_group("root", group);
        let middle = ticks.plain("middle", |desc| desc.after(root));
        let leaf = ticks.plain("leaf", |desc| desc.after(middle));
        let peer = ticks.plain("peer", |desc| desc.group(group).after(root));
        let groups = [middle, leaf, peer].map(|id| ticks.placement(id).unwrap().group);
        assert_eq!(groups, [expected, expected, group]);
    }
}

#[test]
fn demoted_tick_can_ask_which_group_is_running() {
    let mut ticks = Ticks::new();
    let late = ticks.in_group("late", PostUpdateWork);
    let added = ticks.add_tick(TickDesc::new("asks").after(late), |log, tick| {
        log.push(&format!("{:?}", tick.ticks.current_group()), tick.dt);
    });
    added.unwrap();
    assert_eq!(
        (ticks.frame().as_str(), ticks.current_group()),
        ("late Some(PostUpdateWork)", None)
    );
}

#[test]
fn later_end_group_demotes_dependents_to_it() {
    let mut ticks = Ticks::new();
    let long = ticks.concurrent("long", |desc| desc.end_group(PostUpdateWork));
    ticks.plain("dependent", |desc| desc.after(long));
    ticks.in_group("post", PostPhysics);
    assert_eq!(ticks.frame(), "long( post )long dependent");
}

#[test]
fn disabled_or_removed_prerequisite_has_no_effect() {
    let mut ticks = Ticks::new();
    let late = ticks.in_group("late", LastDemotable);
    ticks.plain("dependent", |desc| desc.after(late));
    ticks.in_group("post", PostPhysics);
    assert_eq!(ticks.frame(), "post late dependent");
    ticks.set_enabled(late, false).unwrap();
    assert_eq!(ticks.frame(), "dependent post");
    ticks.set_enabled(late, true).unwrap();
    assert_eq!(ticks.frame(), "post late dependent");
    ticks.remove_tick(late).unwrap();
    assert_eq!(ticks.frame(), "dependent post");
}

#[test]
fn sleeping_prerequisite_demotes_but_does_not_block() {
    let mut ticks = Ticks::new();
    let dependent = ticks.in_group("dependent", PrePhysics);
    ticks.in_group("during", DuringPhysics);
    ticks.in_group("post", PostPhysics);
    let sleeper = ticks.plain("sleeper", |desc| desc.group(PostPhysics).interval(10.0));
    ticks.add_prerequisite(dependent, sleeper).unwrap();
    assert_eq!(ticks.frame(), "during post sleeper dependent");
    assert_eq!(ticks.frame(), "during dependent post");
}

#[test]
fn high_priority_goes_first_and_pulls_its_prerequisites_forward() {
    let mut ticks = Ticks::new();
    let [_, root] = ["other", "root"].map(|name| ticks.in_group(name, PrePhysics));
    let middle = ticks.plain("middle", |desc| desc.after(root));
    let urgent = ticks.plain("urgent", |desc| desc.after(middle).high_priority(true));
    assert_eq!(ticks.frame(), "root middle urgent other");
    ticks.remove_tick(urgent).unwrap();
    assert_eq!(ticks.frame(), "other root middle");
}

#[test]
fn schedule_names_the_prerequisite_that_demoted_a_tick() {
    let mut ticks = Ticks::new();
    let input = ticks.in_group("input", PrePhysics);
    let physics =
        ticks.concurrent("physics", |desc| desc.group(StartPhysics).end_group(EndPhysics));
    let pawn = ticks.plain("pawn", |desc| desc.after(input).after(physics));
    ticks.plain("radar", |desc| desc.interval(0.5).enabled(false));
    let expected = "\
PrePhysics
  input
  radar: every 0.5 s; disabled
StartPhysics
  physics: concurrent; ends in EndPhysics
PostPhysics
  pawn: requested PrePhysics, demoted by physics; after input, physics
";
    assert_eq!(ticks.explain(), expected);
    let Placement { requested_group, group, demoted_by, .. } = ticks.placement(pawn).unwrap();
    assert_eq!((requested_group, group, demoted_by), (PrePhysics, PostPhysics, Some(physics)));
}

#[test]
fn level_is_enabled_and_removed_as_a_whole() {
    let mut ticks = Ticks::new();
    let level = ticks.add_level(0);
    let member = ticks.plain("a", |desc| desc.level(level));
    ticks.in_group("main", PrePhysics);
    ticks.plain("off", |desc| desc.level(level).enabled(false));
    ticks.plain("b", |desc| desc.level(level));
    ticks.set_level_enabled(level, false).unwrap();
    assert_eq!(ticks.frame(), "main");
    ticks.set_level_enabled(level, true).unwrap();
    assert_eq!(ticks.frame(), "a main b");
    ticks.remove_level(level).unwrap();
    assert_eq!((ticks.frame().as_str(), ticks.tick_count(), ticks.name(member)), ("main", 1, None));
}

#[test]
fn collections_run_one_after_another_with_timers_and_tickables_only_in_the_main_one() {
    let mut ticks = Ticks::new();
    let [third, second] = [255, 1].map(|collection| ticks.add_level(collection));
    let main = ticks.in_group("main", LastDemotable);
    ticks.plain("third", |desc| desc.level(third));
    ticks.plain("second-post", |desc| desc.level(second).group(PostPhysics));
    let other = ticks.plain("second-pre", |desc| desc.level(second).after(main));
    ticks.add_timer(TimerDesc::looping(1.0 / 60.0), |log, _| log.push("timer", 0.0)).unwrap();
    ticks.add_tickable(TickableDesc::new("t"), When::Always, |log, _| log.push("tickable", 0.0));
    assert_eq!(ticks.frame(), "timer tickable main second-pre second-post third");
    let refusal = ticks.add_prerequisite(main, other).unwrap_err().to_string();
    assert_eq!(refusal, "`main` cannot wait for `second-pre`, whose level collection runs later");
}

#[test]
fn ticks_and_tickables_run_only_in_their_roles() {
    let mut ticks = Ticks::new();
    ticks.plain("ai", |desc| desc.roles([Role::Standalone, Role::DedicatedServer]));
    let desc = TickableDesc::new("hud").roles([Role::Standalone, Role::Client]);
    ticks.add_tickable(desc, When::Always, |log, _| log.push("hud", 0.0));
    assert_eq!(ticks.frame(), "ai hud");
    ticks.set_role(Role::Client);
    assert_eq!(ticks.frame(), "hud");
    ticks.set_role(Role::DedicatedServer);
    assert_eq!(ticks.frame(), "ai");
}

#[test]
fn script_runs_inside_its_tick_and_is_skipped_on_a_server_unless_allowed() {
    let mut ticks = Ticks::new();
    let actor = ticks.concurrent("actor", |desc| desc);
    let next = ticks.plain("next", |desc| desc.after(actor));
    ticks.set_script(actor, OnServer::Skip, |log, _| log.push("cosmetic", 0.0)).unwrap();
    ticks.set_script(next, OnServer::Run, |log, _| log.push("rules", 0.0)).unwrap();
    assert_eq!(ticks.frame(), "actor( )actor cosmetic next rules");
    ticks.set_role(Role::DedicatedServer);
    assert_eq!(ticks.frame(), "actor( )actor next rules");
    ticks.clear_script(next).unwrap();
    assert_eq!(ticks.frame(), "actor( )actor next");
}

#[test]
fn script_can_replace_itself() {
    let mut ticks = Ticks::new();
    let actor = ticks.in_group("actor", PrePhysics);
    let set = ticks.set_script(actor, OnServer::Skip, |log, tick| {
        log.push("old", 0.0);
        tick.ticks.set_script(tick.id, OnServer::Skip, |log, _| log.push("new", 0.0)).unwrap();
    });
    set.unwrap();
    assert_eq!(
        [ticks.frame(), ticks.frame(), ticks.frame()],
        ["actor old", "actor new", "actor new"]
    );
}

#[test]
fn tickables_run_always_on_a_condition_or_never() {
    let mut ticks = Ticks::<Log>::new();
    let mut add = |name: &'static str, when| {
        ticks.add_tickable(TickableDesc::new(name), when, move |log, _| log.push(name, 0.0))
    };
    let never = add("never", When::Never);
    add("if-first", When::only_if(|log: &Log| log.0.is_empty()));
    let always = add("always", When::Always);
    assert_eq!(ticks.frame(), "if-first always");
    ticks.set_tickable(never, When::Always).unwrap();
    ticks.remove_tickable(always).unwrap();
    assert_eq!(ticks.frame(), "never");
}
