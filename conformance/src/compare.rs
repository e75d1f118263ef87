//! Comparisons of a kernel's output with the host's, which name the first difference.

use std::fmt::Debug;

use libtest_mimic::Failed;

/// Checks that `agree` holds for every pair of elements.
pub fn compare<G: Debug, W: Debug>(
    got: &[G],
    want: &[W],
    agree: impl Fn(&G, &W) -> bool,
) -> Result<(), Failed> {
    if got.len() != want.len() {
        return Err(format!("{} elements, expected {}", got.len(), want.len()).into());
    }
    let mut wrong = (0..got.len()).filter(|&i| !agree(&got[i], &want[i]));
    let Some(i) = wrong.next() else {
        return Ok(());
    };
    let (count, total) = (wrong.count() + 1, got.len());
    let (got, want) = (&got[i], &want[i]);
    Err(format!("element {i} is {got:?}, expected {want:?} ({count} of {total} differ)").into())
}

pub fn same<T: Debug + PartialEq>(got: &[T], want: &[T]) -> Result<(), Failed> {
    compare(got, want, T::eq)
}

/// Puts `place` before a failure's message, for use with `map_err`.
pub fn at(place: impl std::fmt::Display) -> impl FnOnce(Failed) -> Failed {
    move |failure| format!("{place}: {}", failure.message().unwrap_or("failed")).into()
}
