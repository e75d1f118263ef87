//! printf, against what the C and OpenCL C standards say that it prints.

use gcnemu::Launch;
use gcnemu_conformance::{TARGETS, Target, Trial, same};

use crate::suite::{Loaded, Outcome, Suite, checks, each};

pub static SUITE: Suite = Suite {
    name: "printf",
    source: r#"
        kernel void formats(int i, float f, long l) {
            printf("plain 100%%\n");
            printf("%d|%5d|%-5d|%05d|%+d|%u|%#x|%o\n", -i, i, i, i, i, -i, i, i);
            printf("%ld|%lx|%hhd|%hu|%c\n", l, l, (char)(i + 200), (ushort)-i, i + 23);
            printf("%f|%.1f|%e|%g|%8.3f\n", f, -f, f, f, f);
            printf("%s|%6s|%.2s\n", "wave", "lane", "exec");
            printf("%v4hld|%.1v2hlf\n", (int4)(1, 2, 3, 4) * i, (float2)(f, 2 * f));
        }
        kernel void every_third() {
            uint id = get_global_id(0);
            if (id % 3 == 0) printf("%04u in %u\n", id, (uint)get_group_id(0));
        }
    "#,
    checks: checks![formats, many_work_items],
};

pub fn trials() -> Vec<Trial> {
    let trials = |target: &Target| {
        // Unoptimised, the library's printf keeps its generic pointers.
        let builds = ["-O2", "-O2 -mcode-object-version=4"]
            .into_iter()
            .chain(target.flat.then_some("-O0"));
        target.sample(builds.map(|build| SUITE.trial(target, build)))
    };
    TARGETS.iter().flat_map(trials).collect()
}

fn formats(loaded: &mut Loaded) -> Outcome {
    let launch = Launch::work_items(&[1], &[1])
        .arg(42i32)
        .arg(1.5f32)
        .arg(1i64 << 40);
    loaded.launch("formats", launch)?;
    let want = [
        "plain 100%",
        "-42|   42|42   |00042|+42|4294967254|0x2a|52",
        "1099511627776|10000000000|-14|65494|A",
        "1.500000|-1.5|1.500000e+00|1.5|   1.500",
        "wave|  lane|ex",
        "42,84,126,168|1.5,3.0",
    ];
    same(&loaded.gpu.take_output().lines().collect::<Vec<_>>(), &want)?;
    same(&[loaded.gpu.take_output()], &[String::new()])
}

fn many_work_items(loaded: &mut Loaded) -> Outcome {
    loaded.gpu.set_threads(3);
    loaded.launch("every_third", Launch::work_items(&[1500], &[100]))?;
    let mut lines: Vec<String> = loaded.gpu.take_output().lines().map(String::from).collect();
    lines.sort();
    same(
        &lines,
        &each(500, |n| format!("{:04} in {}", 3 * n, 3 * n / 100)),
    )
}
