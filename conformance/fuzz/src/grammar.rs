//! Random commands and expressions of the debugger, which changes to bytes would seldom spell.

use std::collections::HashMap;
use std::sync::LazyLock;

use gcnemu_isa_decode::generate::Random;

/// After this many, only first forms are taken, which end the recursion.
const MAX_CHOICES: usize = 12;

static FORMS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut all = HashMap::<_, Vec<_>>::new();
    let (_, rules) = include_str!("grammar.txt").split_once("\n\n").unwrap();
    for (name, forms) in rules.lines().filter_map(|line| line.split_once(' ')) {
        all.entry(name).or_default().extend(forms.split(" ¦ "));
    }
    all
});

/// One of the texts that `name` stands for in grammar.txt.
pub fn spell(name: &str, random: &mut Random) -> String {
    let (mut text, mut expansions) = (format!("‹{name}›"), 0);
    while let Some((before, rest)) = text.split_once('‹') {
        let (name, after) = rest.split_once('›').unwrap();
        let forms = &FORMS[name];
        let form = if expansions < MAX_CHOICES {
            random.pick(forms)
        } else {
            forms[0]
        };
        (text, expansions) = ([before, form, after].concat(), expansions + 1);
    }
    text.replace('↵', "\n")
}
