//! Figures with their sample size and 95% confidence interval.

use std::fmt;

use serde::{Deserialize, Serialize};

const Z: f64 = 1.96;

/// A figure, with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The figure itself.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// How many observations it rests on.
    pub samples: usize,
}

#[doc(hidden)]
impl Estimate {
    /// A share, with Wilson's interval, which stays honest at 0 of 5 and 5 of 5. `None` without samples.
    pub fn share(count: usize, samples: usize) -> Option<Estimate> {
        let n = (samples > 0).then_some(samples as f64)?;
        let value = count as f64 / n;
        let centre = value + Z * Z / (2.0 * n);
        let spread = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt();
        let bound = |edge: f64| (edge / (1.0 + Z * Z / n)).clamp(0.0, 1.0);
        Some(Estimate { value, low: bound(centre - spread), high: bound(centre + spread), samples })
    }

    pub fn share_of(outcomes: impl IntoIterator<Item = bool>) -> Option<Estimate> {
        let (count, samples) = outcomes.into_iter().fold((0, 0), |(count, n), yes| (count + usize::from(yes), n + 1));
        Estimate::share(count, samples)
    }

    /// A mean of values that cannot be negative, with the normal interval.
    pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<Estimate> {
        let values: Vec<f64> = values.into_iter().collect();
        let n = (!values.is_empty()).then_some(values.len() as f64)?;
        let value = values.iter().sum::<f64>() / n;
        let variance = values.iter().map(|each| (each - value).powi(2)).sum::<f64>() / (n - 1.0).max(1.0);
        let spread = Z * (variance / n).sqrt();
        Some(Estimate { value, low: (value - spread).max(0.0), high: value + spread, samples: values.len() })
    }

    /// The same figure on another linear scale.
    pub fn map(self, convert: impl Fn(f64) -> f64) -> Estimate {
        let (a, b) = (convert(self.low), convert(self.high));
        Estimate { value: convert(self.value), low: a.min(b), high: a.max(b), samples: self.samples }
    }
}

/// As a percentage.
impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Estimate { value, low, high, samples } = self.map(|share| 100.0 * share);
        write!(f, "{value:5.1}%  ({low:.1} to {high:.1}, n={samples})")
    }
}

#[cfg(test)]
mod tests {
    use super::Estimate;

    #[test]
    fn wilson_interval_matches_the_textbook() {
        assert_eq!(Estimate::share(81, 263).unwrap().to_string(), " 30.8%  (25.5 to 36.6, n=263)");
        assert_eq!(Estimate::share(0, 20).unwrap().to_string(), "  0.0%  (0.0 to 16.1, n=20)");
        assert_eq!(Estimate::share(0, 0), None);
    }
}
