//! The quantiles of the standard normal law.

// Wichura's algorithm AS 241 (Applied Statistics 37, 1988): three rational functions, each good to 16 digits.
// Answers ask for so many quantiles that the slower one of `statrs` took a tenth of their time.
type Ratio = [[f64; 8]; 2];

const MIDDLE: Ratio = [
    [
        3.3871328727963665,
        133.14166789178438,
        1971.5909503065513,
        13731.69376550946,
        45921.95393154987,
        67265.7709270087,
        33430.57558358813,
        2509.0809287301227,
    ],
    [
        1.0,
        42.31333070160091,
        687.1870074920579,
        5394.196021424751,
        21213.794301586597,
        39307.89580009271,
        28729.085735721943,
        5226.495278852854,
    ],
];
const NEAR_TAIL: Ratio = [
    [
        1.4234371107496835,
        4.630337846156546,
        5.769497221460691,
        3.6478483247632045,
        1.2704582524523684,
        0.2417807251774506,
        0.022723844989269184,
        0.0007745450142783414,
    ],
    [
        1.0,
        2.053191626637759,
        1.6763848301838038,
        0.6897673349851,
        0.14810397642748008,
        0.015198666563616457,
        0.0005475938084995345,
        1.0507500716444169e-09,
    ],
];
const FAR_TAIL: Ratio = [
    [
        6.657904643501103,
        5.463784911164114,
        1.7848265399172913,
        0.29656057182850487,
        0.026532189526576124,
        0.0012426609473880784,
        2.7115555687434876e-05,
        2.0103343992922881e-07,
    ],
    [
        1.0,
        0.599832206555888,
        0.1369298809227358,
        0.014875361290850615,
        0.0007868691311456133,
        1.8463183175100548e-05,
        1.421511758316446e-07,
        2.0442631033899397e-15,
    ],
];

fn ratio(coefficients: &Ratio, x: f64) -> f64 {
    let (square, fourth) = (x * x, x * x * (x * x));
    let [above, below] = coefficients.map(|[a, b, c, d, e, f, g, h]| {
        a + b * x + square * (c + d * x) + fourth * (e + f * x + square * (g + h * x))
    });
    above / below
}

#[inline]
pub(crate) fn normal_quantile(level: f64) -> f64 {
    let offset = level - 0.5;
    if offset.abs() <= 0.425 {
        return offset * ratio(&MIDDLE, 0.180_625 - offset * offset);
    }
    let size = match (-level.min(1.0 - level).max(0.0).ln()).sqrt() {
        _ if level.is_nan() => level,
        f64::INFINITY => f64::INFINITY,
        root @ ..=5.0 => ratio(&NEAR_TAIL, root - 1.6),
        root => ratio(&FAR_TAIL, root - 5.0),
    };
    size.copysign(offset)
}

/// The middles of `count` equally likely slices of the standard normal law.
pub(crate) fn normal_slices(count: usize) -> impl Iterator<Item = f64> {
    (0..count).map(move |slice| normal_quantile((slice as f64 + 0.5) / count as f64))
}
