//! Holds the crates' public functions and fields against the C interface, by way of `capi/twins.txt`.
//!
//! That file's opening comment gives its format.

use std::collections::BTreeSet;

use crate::declarations::declarations;

/// A function's or a field's name, and before it what it belongs to: `runtime::Scene`, or `jobs` for a free one.
pub(crate) type Member = (String, String);

/// The header's functions, types and values, and each struct's fields as `FwTickDesc.group`.
fn names_in(header: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for declaration in declarations(header) {
        let is_ours = |word: &&&str| {
            word.starts_with("fw_") || word.starts_with("Fw") || word.starts_with("FW_")
        };
        names.extend(declaration.tokens.iter().filter(is_ours).map(|&word| word.to_owned()));
        let ["typedef", "struct", name, "{", ..] = declaration.tokens[..] else { continue };
        for member in declaration.members(&[";"]) {
            let end = member.iter().position(|&it| it == ")" || it == "[").unwrap_or(member.len());
            // Every growing struct has this, so it is nobody's twin.
            names
                .extend((member[end - 1] != "size").then(|| format!("{name}.{}", member[end - 1])));
        }
    }
    names
}

/// Says what is wrong: members that have neither a twin nor a reason, and lines that are out of date.
pub(crate) fn faults(members: &BTreeSet<Member>, header: &str, table: &str) -> Vec<String> {
    let (names, mut faults) = (names_in(header), Vec::new());
    let is_in_twin_struct = |(owner, name): &&Member| {
        owner.rsplit("::").next().is_some_and(|it| names.contains(&format!("Fw{it}.{name}")))
    };
    let mut found_by_name: BTreeSet<_> = members.iter().filter(is_in_twin_struct).collect();
    let mut unaccounted = members.clone();
    let mut owner = "";
    for (line, number) in table.lines().zip(1..) {
        let mut fault = |text: String| faults.push(format!("capi/twins.txt:{number}: {text}"));
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some((name, places)) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
            owner = name;
            let own = members.iter().filter(|it| it.0 == owner);
            for place in places.split_whitespace() {
                let joint = if place.ends_with('_') { "" } else { "." };
                let found =
                    own.clone().filter(|it| names.contains(&format!("{place}{joint}{}", it.1)));
                if found.clone().next().is_none() {
                    fault(format!("`{place}` has no twin of a member of `{owner}`; take it out"));
                }
                found_by_name.extend(found);
            }
            continue;
        }
        let listed = match (line.split_once(" ! "), line.split_once(" = ")) {
            (Some((listed, reason)), _) if !reason.trim().is_empty() => listed,
            (None, Some((listed, twins))) if !twins.trim().is_empty() => {
                for twin in twins.split_whitespace().filter(|&it| !names.contains(it)) {
                    fault(format!("the C headers have no `{twin}`"));
                }
                listed
            }
            _ => {
                fault("a line is `members = twins` or `members ! reason`".into());
                continue;
            }
        };
        for name in listed.split_whitespace() {
            let member = (owner.to_owned(), name.to_owned());
            if !unaccounted.remove(&member) {
                fault(format!("`{owner}::{name}` is listed twice, or is not public; take it out"));
            } else if found_by_name.contains(&member) {
                fault(format!("`{owner}::{name}` has a twin of its own name; take it out"));
            }
        }
    }
    faults.extend(unaccounted.iter().filter(|it| !found_by_name.contains(it)).map(|(owner, name)| {
        format!(
            "`{owner}::{name}` has no twin in C. Add one, as docs/internals.md says under \"A C function\", \
             and write `{name} = its_c_name` under [{owner}] in capi/twins.txt. \
             If C cannot have it or does not need it, write `{name} ! the reason` there."
        )
    }));
    faults
}

#[test]
fn every_member_needs_a_twin_that_exists_or_a_reason() {
    let header = "
        typedef struct FwDesc { uint32_t size; float axes[3]; void (*run)(float dt); } FwDesc;
        void fw_scene_add(void);
        void fw_scene_command(void);
    ";
    let table = "# Comment\n[Scene] fw_scene_ FwDesc\nhide show = fw_scene_command\niter ! It is generic.\n";
    let faults_with = |more: &[&str], header: &str, table: &str| {
        let names = ["add", "axes", "run", "hide", "show", "iter"].iter().chain(more);
        faults(&names.map(|&name| ("Scene".into(), name.into())).collect(), header, table)
            .join("\n")
    };
    assert_eq!(faults_with(&[], header, table), "");
    let twin_struct = format!("{header} typedef struct FwScene {{ float dt; }} FwScene;");
    assert_eq!(faults_with(&["dt"], &twin_struct, table), "");
    for (faults, words) in [
        (faults_with(&["dt"], header, table), "write `dt = its_c_name` under [Scene]"),
        (faults_with(&[], &header.replace("axes", "rows"), table), "`Scene::axes` has no twin"),
        (faults_with(&[], &header.replace("command", "order"), table), ":3: the C headers have no"),
        (
            faults_with(&[], header, &table.replace("iter", "iter gone")),
            "`Scene::gone` is listed twice, or",
        ),
        (faults_with(&[], header, &table.replace("iter", "iter add")), "a twin of its own name"),
        (faults_with(&[], header, &table.replace("It is generic.", "")), ":4: a line is"),
        (
            faults_with(&[], header, &table.replace("FwDesc", "FwDesc fw_old_")),
            "`fw_old_` has no twin",
        ),
    ] {
        assert!(faults.contains(words), "{faults}");
    }
}
