//! What a launch file expects, and whether it came about.

use gcnemu::{Error, ErrorKind, FindingKind, Result};

use crate::console::plural;
use crate::data::array::{Array, Layout};
use crate::data::element::{Element, Number};
use crate::session::{Session, View};

const MISMATCHES_SHOWN: usize = 5;

pub enum Expectation {
    Buffer(BufferCheck),
    /// All that the kernels print.
    Output(String),
    Finding(FindingKind),
}

pub struct BufferCheck {
    place: String,
    buffer: usize,
    start: usize,
    wanted: Array,
    tolerance: Tolerance,
}

#[derive(Clone, Copy)]
pub struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
    pub ulps: u64,
}

impl Expectation {
    /// Describes the failure, if there is one. `fault` is what stopped the launches.
    pub fn check(&self, session: &Session, fault: Option<&Error>) -> Result<Option<String>> {
        Ok(match self {
            Expectation::Buffer(check) => check.compare(&session.view(check.buffer)?)?,
            Expectation::Output(wanted) => compare_output(&session.output, wanted),
            Expectation::Finding(_) if fault.is_some_and(|fault| self.foresees(fault)) => None,
            Expectation::Finding(kind) => Some(format!(
                "expected the finding `{}`, which did not come",
                kind.name()
            )),
        })
    }

    /// Whether the error is nothing but findings that are expected.
    pub fn all_foresee(expectations: &[Expectation], error: &Error) -> bool {
        let is_expected = |kind| {
            expectations
                .iter()
                .any(|own| matches!(own, Expectation::Finding(own) if *own == kind))
        };
        error.kind() == ErrorKind::Kernel
            && error
                .findings()
                .iter()
                .all(|finding| is_expected(finding.kind))
    }

    fn foresees(&self, error: &Error) -> bool {
        matches!(self, Expectation::Finding(kind) if error.kind() == ErrorKind::Kernel
            && error.findings().iter().any(|finding| finding.kind == *kind))
    }
}

fn compare_output(got: &str, wanted: &str) -> Option<String> {
    let (mut got, mut wanted) = (got.split_inclusive('\n'), wanted.split_inclusive('\n'));
    let show = |line: Option<&str>| line.map_or("no more".into(), |line| format!("{line:?}"));
    let (number, got, wanted) = (1..)
        .map(|number| (number, got.next(), wanted.next()))
        .find(|(_, got, wanted)| got != wanted || got.is_none())?;
    (got != wanted).then(|| {
        let (got, wanted) = (show(got), show(wanted));
        format!("the output differs at line {number}: got {got}, wanted {wanted}")
    })
}

impl BufferCheck {
    /// Without `start`, `wanted` must cover the whole buffer.
    pub fn new(
        place: String,
        buffer: usize,
        layout: &Layout,
        start: Option<usize>,
        mut wanted: Array,
        tolerance: Tolerance,
    ) -> Result<Self> {
        let refuse = |why: String| Err(Error::input(why));
        let element = layout.element;
        wanted.assume(element);
        let (found, count) = (&wanted.layout, wanted.layout.count());
        if !wanted.typed {
            return refuse(format!("{count} bytes are no whole number of {element}"));
        }
        if found.element.is_float() != element.is_float() {
            return refuse(format!(
                "a buffer of {element} cannot be compared with {}",
                found.element
            ));
        }
        let values = plural(count, "value");
        match start {
            None if count != layout.count() => {
                return Err(Error::input(format!(
                    "the buffer is {layout}, but `equals` has {values}"
                ))
                .note("to check a part, say where it begins with `start`"));
            }
            None if found.shape.len().min(layout.shape.len()) > 1
                && found.shape != layout.shape =>
            {
                return refuse(format!("the buffer is {layout}, but `equals` is {found}"));
            }
            Some(start) if start.saturating_add(count) > layout.count() => {
                return refuse(format!(
                    "{values} from {start} on run past the end of {layout}"
                ));
            }
            _ => {}
        }
        let Tolerance {
            absolute,
            relative,
            ulps,
        } = tolerance;
        if ![absolute, relative]
            .iter()
            .all(|bound| (0.0..f64::INFINITY).contains(bound))
        {
            return refuse("a tolerance must be finite and not negative".into());
        }
        if ulps > 0 && !element.is_float() {
            return refuse(format!("`ulps` is for floats, not {element}"));
        }
        let start = start.unwrap_or(0);
        Ok(BufferCheck {
            place,
            buffer,
            start,
            wanted,
            tolerance,
        })
    }

    fn compare(&self, view: &View) -> Result<Option<String>> {
        let element = view.layout().element;
        let mut count = 0usize;
        let mut first: Vec<(usize, Number, Number)> = Vec::new();
        self.wanted.pieces(|offset, piece| {
            let numbers = self.wanted.layout.element.numbers(piece);
            for (index, wanted) in (self.start + offset..).zip(numbers) {
                let got = element.load(view.bytes, index);
                if self.tolerance.accepts(element, got, wanted) {
                    continue;
                }
                count += 1;
                // A file in Fortran order does not come by rising index.
                let rank = first.partition_point(|mismatch| mismatch.0 < index);
                first.insert(rank, (index, element.number(got), wanted));
                first.truncate(MISMATCHES_SHOWN);
            }
        })?;
        let (place, name) = (&self.place, view.name);
        let total = plural(self.wanted.layout.count(), "value");
        let mut report = format!("{place}: `{name}` is wrong in {count} of {total}");
        for (index, got, wanted) in first {
            report += &format!("\n  {name}[{index}]: got {got}, wanted {wanted}");
        }
        Ok((count > 0).then_some(report))
    }
}

impl Tolerance {
    fn accepts(self, element: Element, bits: u64, wanted: Number) -> bool {
        let close = |error: f64| error <= self.absolute + self.relative * wanted.to_f64().abs();
        let got = element.number(bits);
        if let (Number::Integer(got), Number::Integer(wanted)) = (got, wanted) {
            return close(got.abs_diff(wanted) as f64);
        }
        let rounded_bits = element.round(wanted.to_f64());
        let (got, rounded) = (got.to_f64(), element.number(rounded_bits).to_f64());
        if !got.is_finite() || !rounded.is_finite() {
            return got == rounded || (got.is_nan() && rounded.is_nan());
        }
        // Floats of one sign are in the order of their bits.
        let sign = 1 << (element.bits() - 1);
        let rank = |bits: u64| i128::from(bits & !sign) * if bits & sign == 0 { 1 } else { -1 };
        rank(bits).abs_diff(rank(rounded_bits)) <= self.ulps.into()
            || close((got - wanted.to_f64()).abs())
    }
}
