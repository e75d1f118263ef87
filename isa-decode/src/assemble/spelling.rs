//! Finds the word that a misspelt one was meant to be.

/// The first of the nearest words, if any is near. Letter case counts for nothing.
#[cold]
pub fn closest<T: AsRef<str>>(word: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let limit = (word.len() / 3).clamp(1, 3);
    let mut letters = [0i32; 32];
    word.bytes().for_each(|letter| letters[bucket(letter)] += 1);
    let scored = known.into_iter().filter_map(|each| {
        let other = each.as_ref();
        let comparable =
            other.len().abs_diff(word.len()) <= limit && strangers(letters, other) <= limit;
        let edits =
            (comparable && other != word).then(|| edits(word.as_bytes(), other.as_bytes()))?;
        (edits <= limit).then_some((edits, each))
    });
    scored.min_by_key(|(edits, _)| *edits).map(|(_, each)| each)
}

fn bucket(letter: u8) -> usize {
    usize::from(letter & 31)
}

/// How many letters of `word` are not among `letters`. Each costs an edit, and this is far quicker to find.
fn strangers(mut letters: [i32; 32], word: &str) -> usize {
    let mut count = 0;
    for letter in word.bytes() {
        letters[bucket(letter)] -= 1;
        count += usize::from(letters[bucket(letter)] < 0);
    }
    count
}

/// How many letters must be added, dropped, changed or swapped with a neighbour.
fn edits(from: &[u8], to: &[u8]) -> usize {
    let same = |i: usize, j: usize| from[i].eq_ignore_ascii_case(&to[j]);
    let mut rows = [(); 3].map(|()| Vec::from_iter(0..=to.len()));
    for i in 0..from.len() {
        rows.rotate_left(1);
        let [older, old, new] = &mut rows;
        new[0] = i + 1;
        for j in 0..to.len() {
            let changed = old[j] + usize::from(!same(i, j));
            new[j + 1] = changed.min(old[j + 1] + 1).min(new[j] + 1);
            if i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j) {
                new[j + 1] = new[j + 1].min(older[j - 1] + 1);
            }
        }
    }
    rows[2][to.len()]
}
