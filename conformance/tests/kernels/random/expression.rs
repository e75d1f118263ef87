//! Random expressions, grown from the lines of `rules.txt`.

use std::sync::LazyLock;

use gcnemu_conformance::Random;

use super::types::{FLOATS, INTEGERS, Kind, Type, UINT, VECTORS};

struct Rule {
    condition: bool,
    types: Vec<Type>,
    template: String,
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let lines = include_str!("rules.txt").lines();
    let rules = lines.filter(|line| !line.is_empty() && !line.starts_with("//"));
    rules.map(parse_rule).collect()
});

fn parse_rule(line: &str) -> Rule {
    let (head, body) = line.split_once(" | ").expect("a rule has a bar");
    let class = |name: &str| -> Vec<Type> {
        let (types, kinds): (_, &[Kind]) = match name {
            "?" => return Vec::new(),
            "i" => (INTEGERS, &[Kind::Signed, Kind::Unsigned]),
            "s" => (INTEGERS, &[Kind::Signed]),
            "u" => (INTEGERS, &[Kind::Unsigned]),
            "f" => (FLOATS, &[Kind::Float]),
            "vi" => (VECTORS, &[Kind::Signed, Kind::Unsigned]),
            "vf" => (VECTORS, &[Kind::Float]),
            _ => return vec![Type::named(name).expect("a rule names known types")],
        };
        types
            .iter()
            .filter(|ty| kinds.contains(&ty.kind))
            .copied()
            .collect()
    };
    Rule {
        condition: head.starts_with('?'),
        types: head.split(' ').flat_map(class).collect(),
        template: match body.contains(';') {
            true => format!("({{ {body}; }})"),
            false => body.to_owned(),
        },
    }
}

/// A variable, a private array or a constant table.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    /// The number of elements, if it is an array.
    pub length: Option<usize>,
    /// Whether it is the same for all work-items of a workgroup.
    pub uniform: bool,
    pub writable: bool,
}

/// Makes expressions without side effects over the variables in scope.
pub struct Expressions {
    pub random: Random,
    pub scope: Vec<Variable>,
    /// Whether the expression must be the same for a whole workgroup, and so use the scalar ALU.
    pub uniform: bool,
    /// Whether the GPU flushes f32 denormals, so that tiny values must be kept out.
    pub flush: bool,
    /// Without 16-bit instructions, LLVM computes halves in excess precision.
    pub halves: bool,
}

impl Expressions {
    pub fn any_type(&mut self) -> Type {
        // The scalar ALU has only 32-bit and 64-bit integers.
        let wide = &INTEGERS[4..];
        let groups = match self.uniform {
            true => [wide, wide, wide, wide, INTEGERS, FLOATS, VECTORS],
            false => [wide, INTEGERS, INTEGERS, FLOATS, FLOATS, VECTORS, VECTORS],
        };
        let group = *self.random.pick(&groups);
        self.one_of(group)
    }

    fn one_of(&mut self, types: &[Type]) -> Type {
        let is_half = |ty: &&Type| ty.element() == FLOATS[0];
        let allowed = Vec::from_iter(types.iter().filter(|ty| self.halves || !is_half(ty)));
        **self.random.pick(&allowed)
    }

    pub fn value(&mut self, ty: Type, depth: usize) -> String {
        let text = match self.rule(false, ty) {
            Some(template) if depth > 0 => self.expand(template, ty, depth - 1),
            _ => self.leaf(ty),
        };
        match self.flush && ty.kind == Kind::Float && ty.bits == 32 {
            true => format!("tame(({ty})({text}))"),
            false => format!("(({ty})({text}))"),
        }
    }

    /// An expression that is 0 or 1.
    pub fn condition(&mut self, depth: usize) -> String {
        loop {
            let ty = self.any_type();
            if let Some(template) = self.rule(true, ty) {
                return format!("(!!({}))", self.expand(template, ty, depth));
            }
        }
    }

    fn rule(&mut self, condition: bool, ty: Type) -> Option<&'static str> {
        let fits = |rule: &&Rule| {
            rule.condition == condition
                && rule.types.contains(&ty)
                && (self.halves || !rule.template.contains("half"))
        };
        let rules: Vec<&'static Rule> = RULES.iter().filter(fits).collect();
        (!rules.is_empty()).then(|| self.random.pick(&rules).template.as_str())
    }

    /// Fills the holes of a template, whose syntax `rules.txt` describes.
    pub fn expand(&mut self, template: &str, ty: Type, depth: usize) -> String {
        let (mut text, mut rest) = (String::new(), template);
        while let Some(start) = rest.find(['$', '#']) {
            let tail = &rest[start + 1..];
            let end = tail
                .find(|c: char| !c.is_ascii_alphanumeric())
                .unwrap_or(tail.len());
            text += &rest[..start];
            text += &match rest[start..].starts_with('$') {
                true => self.operand(&tail[..end], ty, depth),
                false => self.token(&tail[..end], ty),
            };
            rest = &tail[end..];
        }
        text + rest
    }

    fn operand(&mut self, hole: &str, ty: Type, depth: usize) -> String {
        let depth = if self.random.chance(35) { 0 } else { depth };
        // Uniform parts of a per-lane expression become SGPR operands.
        let outer = self.uniform;
        self.uniform |= self.random.chance(10);
        let text = match hole {
            "B" => self.condition(depth.saturating_sub(1)),
            _ => {
                let ty = self.type_of(hole, ty);
                self.value(ty, depth)
            }
        };
        self.uniform = outer;
        text
    }

    fn type_of(&mut self, hole: &str, ty: Type) -> Type {
        match hole {
            "T" => ty,
            "T2" => Type { lanes: 2, ..ty },
            "T4" => Type { lanes: 4, ..ty },
            "U" => ty.with_kind(Kind::Unsigned),
            "S" => ty.with_kind(Kind::Signed),
            "E" => ty.element(),
            "W" => Type {
                bits: ty.bits.max(32),
                ..UINT
            },
            "I" => *self.random.pick(INTEGERS),
            "F" => self.one_of(FLOATS),
            name => Type::named(name).unwrap_or_else(|| panic!("unknown hole {name}")),
        }
    }

    fn token(&mut self, hole: &str, ty: Type) -> String {
        match hole {
            "N" => ty.bits.to_string(),
            "C" => self.constant(ty.element()),
            "K" => self.random.below(ty.bits).to_string(),
            "D" => self.random.pick(&[2, 3, 7, 10, 16, 60, 127]).to_string(),
            "L" => self.random.below(ty.lanes).to_string(),
            _ => self.type_of(hole, ty).to_string(),
        }
    }

    /// An inline constant of the hardware, or a literal.
    pub fn constant(&mut self, ty: Type) -> String {
        if ty.kind == Kind::Float {
            let digits = [
                "0.0",
                "0.5",
                "1.0",
                "2.0",
                "4.0",
                "0.15915494309189532",
                "3.0",
                "0.1",
                "1000.25",
            ];
            let sign = self.random.pick(&["", "-"]);
            return format!("({ty}){sign}{}", self.random.pick(&digits));
        }
        match self.random.below(4) {
            0 => format!("({ty}){}", self.random.below(81) as i32 - 16),
            1 => format!("({ty}){}", self.random.u32() as i16),
            _ => format!("({ty}){:#x}ul", ty.draw(&mut self.random)),
        }
    }

    fn leaf(&mut self, ty: Type) -> String {
        let usable = |v: &&Variable| v.ty == ty && (v.uniform || !self.uniform);
        let variables: Vec<Variable> = self.scope.iter().filter(usable).cloned().collect();
        if !variables.is_empty() && self.random.chance(55) {
            let variable = self.random.pick(&variables).clone();
            return self.place(&variable);
        }
        let (section, skip) = (ty.section(), self.random.below(256));
        match self.random.below(20) {
            0 => self.constant(ty.element()),
            _ if self.uniform => format!("TABLE({ty}, {section}, group + {skip})"),
            1 => format!("INPUT({ty}, {section}, {})", self.leaf(UINT)),
            2 => format!("TABLE({ty}, {section}, id * 7 + {skip})"),
            3 if ty.kind != Kind::Float => {
                format!("UNALIGNED(global, {ty}, in + {section} + id * 3)")
            }
            _ => format!("INPUT({ty}, {section}, id + {skip})"),
        }
    }

    /// The variable, or an element of it chosen at run time.
    pub fn place(&mut self, variable: &Variable) -> String {
        let Some(length) = variable.length else {
            return variable.name.clone();
        };
        let outer = self.uniform;
        self.uniform |= self.random.chance(40);
        let index = self.leaf(UINT);
        self.uniform = outer;
        format!("{}[{index} % {length}]", variable.name)
    }
}
