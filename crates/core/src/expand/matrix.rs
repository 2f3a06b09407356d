//! A view of numbers as a matrix, and the product of two.

use std::ops::Range;

/// Every position lies within `values`, which the product relies on.
#[derive(Clone, Copy)]
pub(super) struct Matrix<'a> {
    values: &'a [f32],
    /// Rows and columns.
    shape: [usize; 2],
    /// From one row to the next, and from one column to the next.
    steps: [usize; 2],
}

impl<'a> Matrix<'a> {
    /// Rows of `width` numbers, one after another.
    pub fn new(values: &'a [f32], width: usize) -> Matrix<'a> {
        Matrix { values, shape: [values.len() / width, width], steps: [width, 1] }
    }

    /// Only the columns in `range`.
    pub fn columns(self, range: Range<usize>) -> Matrix<'a> {
        assert!(range.end <= self.shape[1]);
        Matrix { values: &self.values[range.start * self.steps[1]..], shape: [self.shape[0], range.len()], ..self }
    }

    pub fn transposed(self) -> Matrix<'a> {
        let Matrix { shape: [rows, columns], steps: [down, across], .. } = self;
        Matrix { shape: [columns, rows], steps: [across, down], ..self }
    }

    /// The product, row after row.
    pub fn times(self, other: Matrix) -> Vec<f32> {
        let mut product = vec![0.0; self.shape[0] * other.shape[1]];
        self.add_product(other, &mut product);
        product
    }

    /// Adds the product to `sum`, which holds its rows one after another.
    #[allow(unsafe_code, reason = "the crate takes pointers")]
    pub fn add_product(self, other: Matrix, sum: &mut [f32]) {
        let ([rows, inner], columns) = (self.shape, other.shape[1]);
        assert!(inner == other.shape[0] && Some(sum.len()) == rows.checked_mul(columns));
        let ([a_down, a_across], [b_down, b_across]) =
            (self.steps.map(usize::cast_signed), other.steps.map(usize::cast_signed));
        let (a, b, c) = (self.values.as_ptr(), other.values.as_ptr(), sum.as_mut_ptr());
        let c_down = columns.cast_signed();
        // SAFETY: both factors lie within their slices, and `sum` has the product's size and is borrowed exclusively.
        unsafe {
            matrixmultiply::sgemm(
                rows, inner, columns, 1.0, a, a_down, a_across, b, b_down, b_across, 1.0, c, c_down, 1,
            );
        }
    }
}
