//! Lays out a chart in SVG coordinates.

const LEFT: f64 = 70.0;
const RIGHT: f64 = 720.0;
const TOP: f64 = 16.0;
const BOTTOM: f64 = 250.0;

/// From data to one coordinate.
#[derive(Clone, Copy, Default)]
pub(super) struct Scale {
    low: f64,
    high: f64,
    step: f64,
}

impl Scale {
    /// The smallest scale with round steps, none finer than `finest`, that holds the values.
    pub fn around(values: impl IntoIterator<Item = f64>, finest: f64) -> Scale {
        let (low, high) = values.into_iter().fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
        let (low, high) = if low > high { (0.0, 0.0) } else { (low, high) };
        let rough = ((high - low) / 7.0).max(finest);
        let unit = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|n| n * unit).into_iter().find(|step| *step >= rough).unwrap_or(10.0 * unit);
        let (low, high) = ((low / step).floor() * step, (high / step).ceil() * step);
        Scale { low, high: high.max(low + step), step }
    }

    /// `count` slots side by side; slot `n` is centred on the value `n`.
    pub fn slots(count: usize) -> Scale {
        Scale { low: -0.5, high: count.max(1) as f64 - 0.5, step: count.div_ceil(6).max(1) as f64 }
    }

    fn ticks(self) -> impl Iterator<Item = f64> {
        let first = (self.low / self.step - 1e-6).ceil();
        (0..20).map(move |n| (first + f64::from(n)) * self.step).take_while(move |tick| *tick <= self.high + 1e-6)
    }

    fn place(self, value: f64, from: f64, to: f64) -> f64 {
        (10.0 * (from + (to - from) * (value - self.low) / (self.high - self.low))).round() / 10.0
    }
}

pub(super) struct Axis<'a> {
    pub title: &'static str,
    pub scale: Scale,
    pub label: &'a dyn Fn(f64) -> String,
}

pub(super) struct Shape {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub class: &'static str,
    pub tip: String,
}

#[derive(Default)]
pub(super) struct Plot {
    scales: (Scale, Scale),
    pub x_title: &'static str,
    pub y_title: &'static str,
    pub x_ticks: Vec<(f64, String)>,
    pub y_ticks: Vec<(f64, String)>,
    /// The `points` of a polyline.
    pub line: String,
    pub dots: Vec<Shape>,
    pub columns: Vec<Shape>,
    /// Classes with their meanings.
    pub legend: Vec<(&'static str, &'static str)>,
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Plot {
        // Adding zero turns a negative zero into a plain one.
        let ticks = |axis: &Axis, from, to| {
            axis.scale.ticks().map(|tick| (axis.scale.place(tick, from, to), (axis.label)(tick + 0.0))).collect()
        };
        Plot {
            scales: (x.scale, y.scale),
            x_title: x.title,
            y_title: y.title,
            x_ticks: ticks(&x, LEFT, RIGHT),
            y_ticks: ticks(&y, BOTTOM, TOP),
            ..Plot::default()
        }
    }

    fn place(&self, x: f64, y: f64) -> (f64, f64) {
        (self.scales.0.place(x, LEFT, RIGHT), self.scales.1.place(y, BOTTOM, TOP))
    }

    /// Extends the line to a point.
    pub fn line_to(&mut self, x: f64, y: f64, tip: String) {
        let place = self.place(x, y);
        self.line += &format!("{},{} ", place.0, place.1);
        self.dot(x, y, 3.0, "point", tip);
    }

    pub fn dot(&mut self, x: f64, y: f64, radius: f64, class: &'static str, tip: String) {
        let (x, y) = self.place(x, y);
        self.dots.push(Shape { x, y, width: radius, height: radius, class, tip });
    }

    /// One piece of the column in a slot.
    pub fn column(&mut self, slot: usize, (from, to): (f64, f64), class: &'static str, tip: String) {
        let (centre, y) = self.place(slot as f64, to);
        let (next, base) = self.place(slot as f64 + 1.0, from);
        let width = (0.8 * (next - centre)).min(60.0).round();
        self.columns.push(Shape { x: (centre - width / 2.0).round(), y, width, height: base - y, class, tip });
    }
}
