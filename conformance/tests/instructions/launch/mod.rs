//! What needs a descriptor of its own, or several waves: whole kernels, written in assembly.

mod allocation;
mod start;
mod waiting;

use gcnemu::{Buffer, BuildOptions, CodeObject, Gpu, Launch, Module};
use gcnemu_conformance::{Failed, Trial, tool_output, trial};
use gcnemu_isa_decode::{Generation, Processor};

use crate::harness::GENERATIONS;

const OUTPUT_BYTES: usize = 1 << 16;

type Test = fn(&mut Bench) -> Result<(), Failed>;

const TESTS: &[(&str, Test)] = &[
    ("first_registers", start::first_registers),
    (
        "packet_and_hidden_arguments",
        start::packet_and_hidden_arguments,
    ),
    (
        "code_that_resembles_a_header",
        start::code_that_resembles_a_header,
    ),
    ("register_limits", allocation::register_limits),
    ("error_correction", allocation::error_correction),
    ("private_memories", allocation::private_memories),
    ("barriers", waiting::barriers),
    ("global_wave_sync", waiting::global_wave_sync),
];

pub use waiting::cases;

pub fn trials() -> impl Iterator<Item = Trial> {
    TESTS.iter().flat_map(|&(name, test)| {
        GENERATIONS.iter().map(move |&processor| {
            trial(
                format!("launch::{name}::{processor}"),
                &["llvm-mc-22"],
                move || test(&mut Bench::new(processor)?),
            )
        })
    })
}

/// A GPU with one buffer, whose address kernels have in their code and so need no argument for.
struct Bench {
    processor: Processor,
    gpu: Gpu,
    output: Buffer,
}

impl Bench {
    fn new(processor: &str) -> Result<Bench, Failed> {
        let mut gpu = Gpu::new()?;
        gpu.set_threads(1);
        Ok(Bench {
            processor: Processor::named(processor).ok_or("unknown processor")?,
            output: gpu.allocate(OUTPUT_BYTES)?,
            gpu,
        })
    }

    fn since(&self, generation: Generation) -> bool {
        self.processor.generation() >= generation
    }

    /// `directives` lack `.amdhsa_`, and both they and `code` may end lines with `;`. Unless they
    /// say otherwise, the kernel has 16 VGPRs and 48 SGPRs.
    fn kernel(&self, name: &str, directives: &str, code: &str) -> String {
        let mut directives = directives.to_owned();
        if !directives.contains("next_free") {
            directives += "; next_free_vgpr 16; next_free_sgpr 48";
        }
        if self.since(Generation::Cdna2) && !directives.contains("accum_offset") {
            directives += "; accum_offset 16";
        }
        let lines = directives
            .split(';')
            .map(str::trim)
            .filter(|line| !line.is_empty());
        let directives: String = lines.map(|line| format!(".amdhsa_{line};")).collect();
        format!(
            ".rodata; .p2align 6; .amdhsa_kernel {name}; {directives} .end_amdhsa_kernel
            .text; .p2align 8; .globl {name}; .type {name}, @function; {name}: {code}; s_endpgm;"
        )
    }

    /// The code may use `output`, which describes that buffer in `s[32:35]`, and `returning`.
    fn load(&mut self, source: &str, options: &[&str]) -> Result<Module, Failed> {
        let (low, high) = (self.output.address() as u32, self.output.address() >> 32);
        let returns = if self.since(Generation::Cdna3) {
            "sc0"
        } else {
            "glc"
        };
        let source = format!(
            ".macro output
                s_mov_b32 s32, {low}; s_mov_b32 s33, {high}
                s_mov_b32 s34, {OUTPUT_BYTES}; s_mov_b32 s35, 4 << 15
            .endm
            .macro returning line:vararg; \\line {returns}; s_waitcnt 0; .endm
            {source}"
        );
        let processor = format!("-mcpu={}", self.processor);
        let fixed = ["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &processor];
        let object = tool_output(
            "llvm-mc-22",
            fixed.iter().chain(options),
            source.replace(';', "\n"),
        )?;
        Ok(self
            .gpu
            .load(&CodeObject::from_bytes(object, &BuildOptions::new())?)?)
    }

    /// The output, which starts as zeros.
    fn run(&mut self, module: &Module, name: &str, launch: Launch) -> gcnemu::Result<Vec<u32>> {
        // On several threads, how long a wave waits is up to the host.
        let limit = if self.gpu.threads() == 1 {
            50_000
        } else {
            1 << 30
        };
        self.gpu.bytes_mut(self.output)?.fill(0);
        self.gpu
            .launch(&module.kernel(name)?, &launch.max_instructions(limit))?;
        Ok(bytemuck::pod_collect_to_vec(self.gpu.bytes(self.output)?))
    }

    fn run_once(
        &mut self,
        directives: &str,
        code: &str,
        launch: Launch,
    ) -> Result<Vec<u32>, Failed> {
        let module = self.load(&self.kernel("only", directives, code), &[])?;
        Ok(self.run(&module, "only", launch)?)
    }
}

fn one_wave() -> Launch {
    Launch::workgroups(&[1], &[64])
}
