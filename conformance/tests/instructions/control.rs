//! Branches, calls, fork and join, and the instructions that stop a wave or are refused.

use gcnemu::FindingKind::{Hang, IllegalInstruction, Trap};
use gcnemu_isa_decode::Processor;

use crate::harness::{Case, Wave, has, lanes};
use crate::memory::SOME_LANES;

type Condition = fn(&Wave) -> bool;

const BRANCHES: &[(&str, Condition)] = &[
    ("s_branch", |_| true),
    ("s_cbranch_scc0", |wave| !wave.scc),
    ("s_cbranch_scc1", |wave| wave.scc),
    ("s_cbranch_vccz", |wave| wave.vcc == 0),
    ("s_cbranch_vccnz", |wave| wave.vcc != 0),
    ("s_cbranch_execz", |wave| wave.exec == 0),
    ("s_cbranch_execnz", |wave| wave.exec != 0),
    // Only a debugger makes these true.
    ("s_cbranch_cdbgsys", |_| false),
    ("s_cbranch_cdbguser", |_| false),
    ("s_cbranch_cdbgsys_or_user", |_| false),
    ("s_cbranch_cdbgsys_and_user", |_| false),
];

fn branches() -> Vec<Case> {
    let mut cases = Vec::new();
    for &(name, is_taken) in BRANCHES {
        for (scc, vcc, exec) in [
            (false, 0, 1 << 63),
            (true, 1 << 32, 0),
            (false, 1, 1),
            (true, 0, 0),
        ] {
            let code = format!("s_mov_b32 s0, 1; {name} 1f; s_mov_b32 s0, 0; 1:");
            let case = Case::new(code)
                .given(move |wave| (wave.scc, wave.vcc, wave.exec) = (scc, vcc, exec));
            cases.push(case.expect(move |wave| wave.s[0] = is_taken(wave).into()));
        }
    }
    cases.extend([
        Case::new("s_branch 0x2000; .fill 0x2000, 4, 0xbf920002; s_mov_b32 s0, 1")
            .named("an offset counts dwords, and may come to more than 16 bits")
            .expect(|wave| wave.s[0] = 1),
        Case::new(
            "s_mov_b32 s0, 0; 1: s_add_u32 s0, s0, 1; s_cmp_lt_u32 s0, 1000; s_cbranch_scc1 1b",
        )
        .expect(|wave| wave.s[0] = 1000),
        Case::new("s_branch 1; s_mov_b32 s0, 0xbf800000 + 5")
            .named("a branch may land on a literal, here `s_nop 5`"),
        Case::new("1: s_branch 1b").finds(Hang),
    ]);
    cases
}

/// As compilers lower `if`, `else` and a loop that lanes leave one by one.
fn divergence() -> Vec<Case> {
    let if_else = |condition: u64| {
        let code = "s_and_saveexec_b64 s[92:93], vcc; s_xor_b64 s[92:93], exec, s[92:93]
            s_cbranch_execz 1f; v_mov_b32 v0, 1; s_mov_b32 s0, 1
            1: s_or_saveexec_b64 s[92:93], s[92:93]; s_xor_b64 exec, exec, s[92:93]
            s_cbranch_execz 2f; v_mov_b32 v0, 2; s_mov_b32 s1, 1
            2: s_or_b64 exec, exec, s[92:93]";
        Case::new(code)
            .given(move |wave| {
                (wave.exec, wave.vcc, wave.s[0], wave.s[1]) = (SOME_LANES, condition, 0, 0)
            })
            .expect(move |wave| {
                wave.write(0, |_, lane| 2 - (condition >> lane & 1) as u32);
                wave.s[0] = (condition & SOME_LANES != 0).into();
                wave.s[1] = (!condition & SOME_LANES != 0).into();
                wave.scc = true;
            })
    };
    let mut cases = Vec::from([0, SOME_LANES, 0xffff_0000_00ff].map(if_else));
    cases.push(
        Case::new("1: v_lshrrev_b32 v0, 1, v0; v_lshlrev_b32 v1, 1, v1; v_cmpx_ne_u32 vcc, 0, v0; s_cbranch_execnz 1b")
            .given(|wave| (wave.v[0], wave.v[1]) = (lanes(|lane| 1 + lane as u32), [1; _]))
            .expect(|wave| {
                wave.v[1] = wave.v[0].map(|start| 2 << start.ilog2());
                (wave.v[0], wave.exec, wave.vcc) = ([0; _], 0, 0);
            }),
    );
    cases
}

/// Puts the address of the label `2` in s[92:93].
const ADDRESS: &str =
    "s_getpc_b64 s[92:93]; 1: s_add_u32 s92, s92, 2f - 1b; s_addc_u32 s93, s93, 0";

fn calls(processor: Processor) -> Vec<Case> {
    let call = |instruction: &str| {
        Case::new(format!(
            "{ADDRESS}; {instruction}; s_mov_b32 s1, s0; s_branch 3f
            2: s_mov_b32 s0, 7; s_setpc_b64 s[92:93]; 3:"
        ))
        .expect(|wave| wave.s[..2].fill(7))
    };
    let jump = |address: u64| {
        Case::new("s_setpc_b64 s[0:1]")
            .given(move |wave| wave.set_pair(0, address))
            .finds(IllegalInstruction)
    };
    let mut cases = vec![
        call("s_swappc_b64 s[92:93], s[92:93]"),
        Case::new("s_getpc_b64 s[92:93]; s_load_dword s0, s[92:93], 0; s_waitcnt 0")
            .named("the PC is that of the next instruction, whose bytes can be read")
            .check(|wave, last| {
                wave.s[0] = last.s[0];
                let is_scalar_load = last.s[0] >> 27 == 0b11000;
                is_scalar_load
                    .then_some(())
                    .ok_or("s0 is no scalar load".into())
            }),
        jump(0),
        jump(u64::MAX - 3),
        jump(0)
            .buffer(64)
            .given(|wave| wave.set_pair(0, wave.buffers[0].address)),
        Case::new("s_getpc_b64 s[0:1]; s_add_u32 s0, s0, 2; s_setpc_b64 s[0:1]")
            .finds(IllegalInstruction),
    ];
    if has(processor, "s_call_b64") {
        cases.push(call("s_call_b64 s[92:93], 2f"));
    }
    cases
}

/// Each side notes its lanes and its turn. The stack is in the first SGPRs.
fn fork(instruction: &str, condition: u64) -> Case {
    let code = format!(
        "{ADDRESS}; s_getreg_b32 s20, hwreg(HW_REG_MODE, 29, 3); {instruction}
        v_mov_b32 v0, 1; s_lshl_b32 s21, s21, 4; s_or_b32 s21, s21, 1; s_branch 3f
        2: v_mov_b32 v0, 2; s_lshl_b32 s21, s21, 4; s_or_b32 s21, s21, 2
        3: s_cbranch_join s20; s_mov_b64 s[2:3], 0"
    );
    Case::new(code)
        .given(move |wave| (wave.exec, wave.vcc, wave.s[21]) = (0xffff_0000_ffff, condition, 0))
        .expect(move |wave| {
            wave.write(0, |_, lane| 1 + (condition >> lane & 1) as u32);
            let (taken, others) = (wave.exec & condition, wave.exec & !condition);
            // The side with fewer lanes goes first, and the wave goes on with the other's.
            let (turns, last) = match (taken.count_ones(), others.count_ones()) {
                (_, 0) => (0x2, taken),
                (0, _) => (0x1, others),
                (taken_count, other_count) if other_count < taken_count => (0x12, taken),
                _ => (0x21, others),
            };
            if turns > 0x10 {
                wave.set_pair(0, last);
            }
            wave.set_pair(2, 0);
            (wave.exec, wave.s[20], wave.s[21], wave.scc) = (last, 0, turns, true);
        })
}

fn nested_fork() -> Case {
    let code = "s_cbranch_i_fork s[20:21], 2f; v_mov_b32 v0, 0; s_branch 4f
        2: s_getreg_b32 s92, hwreg(HW_REG_MODE, 29, 3); s_cbranch_i_fork s[22:23], 1f
        v_mov_b32 v0, 1; s_branch 3f; 1: v_mov_b32 v0, 2; 3: s_cbranch_join s92
        4: s_cbranch_join s24; s_mov_b64 s[2:3], 0; s_mov_b64 s[6:7], 0";
    Case::new(code)
        .given(|wave| wave.s[20..25].copy_from_slice(&[0xff, 0, 0x303, 0, 0]))
        .expect(|wave| {
            wave.v[0] = lanes(|lane| u32::from(lane < 8) + u32::from(lane < 2));
            wave.s[..8].copy_from_slice(&[!0xff, !0, 0, 0, 0xfc, 0, 0, 0]);
            wave.exec = !0xff;
        })
}

fn skipping(bit: u32) -> Case {
    let code = "s_setvskip s0, s1; v_mov_b32 v0, 1; v_readlane_b32 s2, v1, 0
        ds_swizzle_b32 v2, v1 offset:31; s_mov_b32 s3, 1; s_setvskip 0, 0; v_mov_b32 v3, 1";
    Case::new(code)
        .named("VSKIP skips vector instructions of every kind, and no others")
        .given(move |wave| (wave.s[0], wave.s[1]) = (1 << 20, 32 + bit))
        .expect(move |wave| {
            (wave.s[3], wave.v[3]) = (1, [1; _]);
            if bit != 20 {
                (wave.v[0], wave.s[2], wave.v[2]) = ([1; _], wave.v[1][0], wave.v[1]);
            }
        })
}

const WITHOUT_EFFECT: &[&str] = &[
    "s_nop 7",
    "s_waitcnt 0",
    "s_barrier",
    "s_sleep 2",
    "s_wakeup",
    "s_icache_inv",
    "s_incperflevel 1",
    "s_decperflevel 1",
    "s_ttracedata",
    "s_sethalt 0",
    "s_setkill 0",
    // `llvm.debugtrap` returns at once without a debugger.
    "s_trap 3",
];

const ENDINGS: &[&str] = &["s_endpgm", "s_endpgm_saved", "s_endpgm_ordered_ps_done"];
const TRAPS: &[&str] = &[
    "s_trap 1",
    "s_trap 2",
    "s_sethalt 1",
    "s_setkill 1",
    "s_sendmsghalt 1",
];
const ONLY_IN_HANDLERS: &[&str] = &["s_rfe_b64 s[0:1]", "s_rfe_restore_b64 s[0:1], s2"];
const UNSUPPORTED: &[&str] = &[
    "s_sendmsg sendmsg(MSG_INTERRUPT)",
    "s_mov_b32 ttmp1, 0",
    "exp mrt0 v0, v1, v2, v3 done",
    "v_interp_p1_f32 v0, v1, attr0.x",
    "v_interp_p2_f32 v0, v1, attr0.x",
    "v_interp_mov_f32 v0, p10, attr0.x",
    "v_interp_p1ll_f16 v0, v1, attr0.x",
    "v_interp_p1lv_f16 v0, v1, attr0.x, v2",
    "v_interp_p2_f16 v0, v1, attr0.x, v2",
];

pub fn cases(processor: Processor) -> Vec<Case> {
    let present = |lines: &'static [&'static str]| {
        let is_present = move |line: &&&str| has(processor, line.split(' ').next().unwrap_or(line));
        lines.iter().filter(is_present)
    };
    let mut cases = branches();
    cases.extend(divergence());
    cases.extend(calls(processor));
    for condition in [0, u64::MAX, 0xf, !0xf, 0xffff] {
        cases.push(fork("s_cbranch_i_fork vcc, 2f", condition));
        cases.push(fork("s_cbranch_g_fork vcc, s[92:93]", condition));
    }
    cases.extend([nested_fork(), skipping(20), skipping(19)]);
    cases.extend(present(WITHOUT_EFFECT).map(Case::new));
    cases.extend(present(ENDINGS).map(|line| Case::new(format!("{line}; s_trap 2")).ends()));
    cases.extend(present(TRAPS).map(|line| Case::new(line).finds(Trap)));
    cases.extend(present(ONLY_IN_HANDLERS).map(|line| Case::new(line).finds(IllegalInstruction)));
    cases.extend(present(UNSUPPORTED).map(|line| Case::new(line).unsupported()));
    for word in ["0xffffffff", "0xbfff0000", "0x7e01fe00"] {
        let illegal = Case::new(format!(".long {word}")).finds(IllegalInstruction);
        cases.push(illegal.reports(format!(".long {word}")));
        cases.push(
            Case::new(format!("s_branch 1f; .long {word}; 1:")).named("data in code is harmless"),
        );
    }
    cases
}
