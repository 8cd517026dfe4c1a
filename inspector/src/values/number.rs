//! Spelling numbers, and reading them back bit for bit.

use slotworld::Data;

/// The shortest text that reads back as this number. A NaN other than the usual one shows its bits, since peers can
/// diverge in nothing else.
pub(super) fn spell_float(value: f64, is_f32: bool) -> String {
    match (is_f32, value as f32) {
        (true, narrow) if narrow.is_nan() && narrow.to_bits() != f32::NAN.to_bits() => {
            format!("NaN({:#x})", narrow.to_bits())
        }
        (true, narrow) => format!("{narrow:?}"),
        _ if value.is_nan() && value.to_bits() != f64::NAN.to_bits() => {
            format!("NaN({:#x})", value.to_bits())
        }
        _ => format!("{value:?}"),
    }
}

/// `None` also for a finite number that is too large, which `parse` would turn into an infinity.
pub(super) fn parse_float(text: &str, is_f32: bool) -> Option<f64> {
    if let Some(digits) = text.strip_prefix("NaN(0x").and_then(|rest| rest.strip_suffix(')')) {
        let bits = u64::from_str_radix(digits, 16).ok()?;
        let value = if is_f32 { f32::from_bits(bits.try_into().ok()?).into() } else { f64::from_bits(bits) };
        return value.is_nan().then_some(value);
    }
    let value: f64 = if is_f32 { text.parse::<f32>().ok()?.into() } else { text.parse().ok()? };
    (value.is_finite() || !text.contains(|it: char| it.is_ascii_digit())).then_some(value)
}

pub(super) fn parse_integer(text: &str) -> Option<Data> {
    text.parse().map(Data::Integer).or_else(|_| text.parse().map(Data::LargeInteger)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_read_back_bit_for_bit() {
        let odd_nan = f64::from_bits(0xfff8_0000_0000_0001);
        for value in [0.1, -0.0, 1e300, 5e-324, f64::NEG_INFINITY, f64::NAN, odd_nan] {
            assert_eq!(parse_float(&spell_float(value, false), false).unwrap().to_bits(), value.to_bits());
        }
        for value in [0.1, 7.038531e-26, f32::MAX, f32::INFINITY, f32::NAN, f32::from_bits(0xffc0_0001)] {
            let read = parse_float(&spell_float(value.into(), true), true).unwrap();
            assert_eq!((read as f32).to_bits(), value.to_bits());
        }
    }

    #[test]
    fn what_is_no_float_of_the_type_is_refused() {
        for text in ["1e39", "1,5", "", "NaN(0x1)", "NaN(0x7ff8000000000001)"] {
            assert_eq!(parse_float(text, true), None, "{text}");
        }
        assert_eq!(parse_float("1e999", false), None);
    }
}
