//! Where the elements of matrices are, by the formulas and tables of chapter 7 of the CDNA4 manual.
//!
//! Up to gfx942, all of this agrees with AMD's Matrix Instruction Calculator, which is followed in
//! the two places where the manual differs from it.

/// An item, which is a value's number among those of its lane, and the lane.
pub type Place = (usize, usize);

#[derive(Clone, Copy)]
pub struct Shape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub blocks: usize,
}

impl Shape {
    /// `A[block, index, k]` or `B[block, k, index]`, with elements of this many bits.
    pub fn input(self, bits: usize, block: usize, index: usize, k: usize) -> Place {
        let k_l = self.k / (64 / (self.m * self.blocks));
        if k_l * bits == 256 {
            // The second four registers hold the second half of K.
            let half = Shape {
                k: self.k / 2,
                ..self
            };
            let (item, lane) = half.input(bits, block, index, k % half.k);
            return (item + k / half.k * k_l / 2, lane);
        }
        (k % k_l, index + self.m * (block + self.blocks * (k / k_l)))
    }

    /// The shape in which a sparse A and its indices are stored.
    pub fn compressed(self) -> Shape {
        let k = self.k / 2;
        Shape { k, ..self }
    }

    /// `C[block, i, j]` or `D[block, i, j]`.
    pub fn output(self, bits: usize, block: usize, i: usize, j: usize) -> Place {
        if (bits, self.m) == (64, 4) {
            // The manual's formula would exchange the parts of `i` and `block`.
            return (0, 16 * i + 4 * block + j);
        }
        let h = if bits == 64 { 1 } else { 4 };
        let b_i = 64usize.div_ceil(self.n * self.m / h);
        let m_i = 64 / b_i / self.n;
        let g = self.m / (h * m_i);
        (
            i % h + h * (i / (h * m_i) + g * (block / b_i)),
            j + self.n * (i / h % m_i + m_i * (block % b_i)),
        )
    }
}

/// The block of A that `block` is multiplied with. The manual has one source for the whole wave.
pub fn broadcast_block(block: usize, cbsz: usize, abid: usize) -> usize {
    (block >> cbsz << cbsz) + abid
}

/// The lane that is read in place of `lane` of B.
pub fn permuted_lane(lane: usize, blgp: usize) -> usize {
    [
        lane,
        lane % 32,
        lane % 32 + 32,
        (lane + 16) % 64,
        lane % 16,
        lane % 16 + 16,
        lane % 16 + 32,
        lane % 16 + 48,
    ][blgp]
}
