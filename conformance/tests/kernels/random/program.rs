//! Random statements, functions and kernels.
//!
//! Every value that a program computes is stored to a slot of its own in the output, so the first
//! slot that differs points at one line. Barriers stand only where control flow is uniform, and
//! work-items share memory only across a barrier or through atomics that commute.

use gcnemu_conformance::Random;

use super::expression::{Expressions, Variable};
use super::types::{INTEGERS, Kind, Type, UINT};

pub const KERNELS: usize = 4;
/// One whole wave and a partial one.
pub const GROUP_SIZE: usize = 80;
pub const GROUPS: usize = 4;
/// The largest type, for each work-item.
pub const SLOT_BYTES: usize = 16 * GROUP_SIZE * GROUPS;

const STATEMENTS: usize = 36;
/// At up to 16 bytes a work-item each, these fit the 32 KiB of LDS of every target.
const MAX_LOCAL_ARRAYS: usize = 16;

/// C that is valid both as OpenCL C and, with `host.h`, on the host.
pub struct Program {
    pub source: String,
    /// What each slot of the output holds.
    pub slots: Vec<Type>,
}

struct Function {
    name: String,
    result: Type,
    parameters: Vec<Type>,
}

struct Generator {
    expressions: Expressions,
    slots: Vec<Type>,
    functions: Vec<Function>,
    names: usize,
    /// The lines of the function being written, and the LDS arrays that go before them.
    body: String,
    local_arrays: Vec<String>,
    nesting: usize,
    /// Whether all work-items of a workgroup reach the next statement together.
    converged: bool,
}

pub fn generate(random: Random, flush: bool, halves: bool) -> Program {
    let mut generator = Generator {
        expressions: Expressions {
            random,
            scope: Vec::new(),
            uniform: false,
            flush,
            halves,
        },
        slots: Vec::new(),
        functions: Vec::new(),
        names: 0,
        body: String::new(),
        local_arrays: Vec::new(),
        nesting: 0,
        converged: false,
    };
    let mut code = String::new();
    code.extend((0..4).map(|_| generator.table()));
    code.extend((0..3).map(|_| generator.function()));
    code.extend((0..KERNELS).map(|index| generator.kernel(index)));
    let slots = generator.slots;
    let kernels: Vec<String> = (0..KERNELS).map(|index| format!("k{index}")).collect();
    let source = format!(
        "#define GROUP_SIZE {GROUP_SIZE}\n#define GROUPS {GROUPS}\n#define SLOT_BYTES {SLOT_BYTES}\n\
         #define SLOTS {}\n#define KERNELS {}\n{}\n{code}",
        slots.len(),
        kernels.join(", "),
        include_str!("prelude.h"),
    );
    Program { source, slots }
}

impl Generator {
    fn random(&mut self) -> &mut Random {
        &mut self.expressions.random
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn slot(&mut self, ty: Type) -> usize {
        self.slots.push(ty);
        self.slots.len() - 1
    }

    /// Adds a line, filling its holes as in `rules.txt`.
    fn line(&mut self, ty: Type, template: &str) {
        let depth = *self.random().pick(&[0, 1, 1, 1]);
        let text = self.expressions.expand(template, ty, depth);
        self.body += &format!("{}{text}\n", "    ".repeat(self.nesting + 1));
    }

    fn declare(&mut self, name: &str, ty: Type, length: Option<usize>, writable: bool) {
        let (name, uniform) = (name.to_owned(), self.expressions.uniform);
        self.expressions.scope.push(Variable {
            name,
            ty,
            length,
            uniform,
            writable,
        });
    }

    /// Writes a new variable, and stores it to the output.
    fn define(&mut self, ty: Type, template: &str) {
        let (name, slot) = (self.name("v"), self.slot(ty));
        self.line(
            ty,
            &format!("#T {name} = {template}; OUT(#T, {slot}) = {name};"),
        );
        self.declare(&name, ty, None, true);
    }

    fn expression(&mut self, ty: Type) -> String {
        let depth = *self.random().pick(&[1, 1, 2, 2, 3]);
        self.expressions.value(ty, depth)
    }

    fn table(&mut self) -> String {
        let (name, ty) = (self.name("table"), self.expressions.any_type().element());
        let length = 2 + self.random().below(30);
        let items: Vec<String> = (0..length).map(|_| self.expressions.constant(ty)).collect();
        self.expressions.uniform = true;
        self.declare(&name, ty, Some(length), false);
        self.expressions.uniform = false;
        format!("constant {ty} {name}[] = {{{}}};\n", items.join(", "))
    }

    fn function(&mut self) -> String {
        let outer = self.expressions.scope.len();
        let (name, result) = (self.name("f"), self.expressions.any_type());
        let mut head = format!("__attribute__((noinline)) static {result} {name}(CONTEXT");
        // More than 32 registers of arguments go through the stack.
        let count = *self.random().pick(&[1, 2, 4, 20]);
        let parameters: Vec<Type> = (0..count).map(|_| self.expressions.any_type()).collect();
        for &ty in &parameters {
            let parameter = self.name("p");
            head += &format!(", {ty} {parameter}");
            self.declare(&parameter, ty, None, true);
        }
        self.converged = false;
        self.statements(3);
        self.line(result, "if ($B) return $T;");
        self.statements(1);
        self.line(result, "return $T;");
        self.expressions.scope.truncate(outer);
        self.functions.push(Function {
            name,
            result,
            parameters,
        });
        format!("\n{head}) {{\n{}}}\n", std::mem::take(&mut self.body))
    }

    fn kernel(&mut self, index: usize) -> String {
        let outer = self.expressions.scope.len();
        self.converged = true;
        self.statements(STATEMENTS);
        self.expressions.scope.truncate(outer);
        let arrays = std::mem::take(&mut self.local_arrays).concat();
        let body = std::mem::take(&mut self.body);
        format!("\nkernel void k{index}(BUFFERS) {{\n    FIND_IDS;\n{arrays}{body}}}\n")
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            self.statement();
        }
    }

    fn block(&mut self) {
        let (outer, uniform) = (self.expressions.scope.len(), self.expressions.uniform);
        self.nesting += 1;
        // An assignment lets the block's result out, and gives the compiler values to merge.
        let count = self.random().below(3);
        self.statements(count);
        self.assignment();
        self.nesting -= 1;
        self.expressions.scope.truncate(outer);
        self.expressions.uniform = uniform;
    }

    fn statement(&mut self) {
        let converged = self.converged;
        self.expressions.uniform = converged && self.random().chance(30);
        let (nests, per_lane) = (self.nesting < 2, !self.expressions.uniform);
        let shares = per_lane && converged && self.local_arrays.len() < MAX_LOCAL_ARRAYS;
        match self.random().below(100) {
            0..=5 if nests => self.branch(),
            6..=9 if nests => self.repetition(),
            10..=11 if nests => self.switch(),
            12..=14 if per_lane => self.private_array(),
            15..=17 if per_lane && !self.functions.is_empty() => self.call(),
            18..=21 if shares => self.exchange(),
            22..=25 if shares => self.local_atomic(),
            26..=29 if per_lane => self.global_atomic(),
            30..=31 if per_lane => self.unaligned_store(),
            32..=39 => self.assignment(),
            _ => self.definition(),
        }
        self.converged = converged;
        self.expressions.uniform = false;
    }

    fn definition(&mut self) {
        let ty = self.expressions.any_type();
        let value = self.expression(ty);
        self.define(ty, &value);
    }

    fn assignment(&mut self) {
        let open = |v: &&Variable| v.writable && (self.converged || !v.uniform);
        let variables: Vec<Variable> = self
            .expressions
            .scope
            .iter()
            .filter(open)
            .cloned()
            .collect();
        if variables.is_empty() {
            self.expressions.uniform = false;
            return self.definition();
        }
        let variable = self.random().pick(&variables).clone();
        self.expressions.uniform = variable.uniform;
        let (place, value) = (
            self.expressions.place(&variable),
            self.expression(variable.ty),
        );
        let slot = self.slot(variable.ty);
        self.line(
            variable.ty,
            &format!("OUT(#T, {slot}) = {place} = {value};"),
        );
    }

    fn branch(&mut self) {
        self.converged &= self.expressions.uniform;
        self.line(UINT, "if ($B) {");
        self.block();
        if self.random().chance(50) {
            self.line(UINT, "} else {");
            self.block();
        }
        self.line(UINT, "}");
    }

    fn repetition(&mut self) {
        self.converged &= self.expressions.uniform;
        let (outer, i) = (self.expressions.scope.len(), self.name("i"));
        self.line(UINT, &format!("for (uint {i} = $T % 6; {i} < 7; {i}++) {{"));
        self.declare(&i, UINT, None, false);
        self.block();
        if self.random().chance(50) {
            let leave = self.random().pick(&["break", "continue"]);
            self.line(UINT, &format!("    if ($B) {leave};"));
            self.block();
        }
        self.expressions.scope.truncate(outer);
        self.line(UINT, "}");
    }

    fn switch(&mut self) {
        self.converged &= self.expressions.uniform;
        self.line(UINT, "switch ($T % 5) {");
        for label in ["case 0", "case 1: case 4", "default"] {
            self.line(UINT, &format!("{label}: {{"));
            self.block();
            let end = *self.random().pick(&["} break;", "} break;", "}"]);
            self.line(UINT, end);
        }
        self.line(UINT, "}");
    }

    /// Short arrays are indexed in registers, and long ones in scratch.
    fn private_array(&mut self) {
        let (name, ty) = (self.name("a"), self.expressions.any_type());
        let (length, section) = (*self.random().pick(&[3, 8, 12, 16, 70]), ty.section());
        let fill = format!("{name}[n] = INPUT(#T, {section}, id + n)");
        self.line(
            ty,
            &format!("#T {name}[{length}]; for (uint n = 0; n < {length}; n++) {fill};"),
        );
        self.declare(&name, ty, Some(length), true);
        let array = self
            .expressions
            .scope
            .last()
            .expect("just declared")
            .clone();
        let [written, read] = [(); 2].map(|()| self.expressions.place(&array));
        self.line(ty, &format!("{written} = $T;"));
        self.define(ty, &read);
    }

    fn call(&mut self) {
        let function = self.expressions.random.pick(&self.functions);
        let arguments = function.parameters.iter();
        let arguments: String = arguments
            .map(|&ty| format!(", {}", self.expressions.value(ty, 0)))
            .collect();
        self.define(
            function.result,
            &format!("{}(PASS_CONTEXT{arguments})", function.name),
        );
    }

    fn local_array(&mut self, ty: Type) -> String {
        let name = self.name("lds");
        self.local_arrays
            .push(format!("    LOCAL {ty} {name}[GROUP_SIZE];\n"));
        name
    }

    /// Passes values between work-items through LDS.
    fn exchange(&mut self) {
        let ty = self.expressions.any_type();
        let lds = self.local_array(ty);
        self.line(ty, &format!("{lds}[local_id] = $T;"));
        self.line(ty, "BARRIER;");
        let reads = match self.random().below(4) {
            0 if ty.kind != Kind::Float => vec![format!(
                "UNALIGNED(local, #T, (local uchar *){lds} + local_id / 2)"
            )],
            // Two reads from one base become ds_read2.
            1 => [0, 1 + self.random().below(64)]
                .map(|far| format!("{lds}[local_id % 16 + {far}]"))
                .into(),
            _ => vec![format!("{lds}[$uint % GROUP_SIZE]")],
        };
        for read in reads {
            self.define(ty, &read);
        }
        self.line(ty, "BARRIER;");
    }

    /// Applies an atomic to the work-item's own element of `array`, or to one that others use too.
    fn atomic(&mut self, ty: Type, array: &str, own: &str) {
        let commuting = ["add", "sub", "min", "max", "and", "or", "xor"];
        let operation = *self.random().pick(&commuting);
        match self.random().below(8) {
            0..=1 => self.line(
                ty,
                &format!("ATOMIC({operation}, {array} + $uint % 8, $T);"),
            ),
            2 => self.line(
                ty,
                &format!("if ($B) ATOMIC({operation}, {array} + 1, $T);"),
            ),
            3 => self.define(ty, &format!("atom_xchg({array} + {own}, $T)")),
            4 => self.define(
                ty,
                &format!("atom_cmpxchg({array} + {own}, $B ? {array}[{own}] : $T, $T)"),
            ),
            _ => self.define(ty, &format!("ATOMIC({operation}, {array} + {own}, $T)")),
        }
    }

    fn local_atomic(&mut self) {
        let ty = *self.random().pick(&INTEGERS[4..]);
        let lds = self.local_array(ty);
        self.line(ty, &format!("{lds}[local_id] = $T;"));
        self.line(ty, "BARRIER;");
        self.atomic(ty, &lds, "local_id");
        self.line(ty, "BARRIER;");
        self.define(ty, &format!("{lds}[local_id]"));
    }

    fn global_atomic(&mut self) {
        let ty = *self.random().pick(&INTEGERS[4..]);
        let slot = self.slot(ty);
        self.atomic(ty, &format!("SLOT(#T, {slot})"), "id");
    }

    fn unaligned_store(&mut self) {
        let ty = *self.random().pick(&INTEGERS[2..]);
        let slot = self.slot(ty);
        self.line(
            ty,
            &format!("UNALIGNED(global, #T, SLOT(uchar, {slot}) + id * 11) = $T;"),
        );
    }
}
