//! Lets a unit test prove that a `validate` method can fail.

use std::panic::{self, AssertUnwindSafe};

/// A change that breaks an invariant, and a part of the message that has to report it.
pub(crate) type Damage<T> = (fn(&mut T), &'static str);

/// Checks that a fresh `sample` is valid, and that `validate` names each damage done to one.
pub(crate) fn assert_each_is_found<T>(sample: fn() -> T, validate: fn(&T), cases: &[Damage<T>]) {
    validate(&sample());
    for (damage, expected) in cases {
        let mut value = sample();
        damage(&mut value);
        let panic = panic::catch_unwind(AssertUnwindSafe(|| validate(&value))).expect_err(expected);
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or_default();
        assert!(text.contains(expected), "`{text}` lacks `{expected}`");
    }
}
