fn real(a: u32) -> f32 { return bitcast<f32>(a); }
fn bits(x: f32) -> u32 { return bitcast<u32>(x); }
fn mask(is_true: bool) -> u32 { return select(0u, 0xffffffffu, is_true); }
fn lesser(x: f32, y: f32) -> f32 { return select(y, x, x < y); }
fn greater(x: f32, y: f32) -> f32 { return select(y, x, x > y); }
fn is_finite(a: u32) -> bool { return (a & 0x7f800000u) != 0x7f800000u; }

fn unit_range(a: u32) -> u32 { return bits(lesser(greater(real(a), 0.0), 1.0)); }

fn to_int(a: u32) -> u32 {
    let whole = select(bitcast<u32>(i32(real(a))), 0x7fffffffu, real(a) >= 2147483648.0);
    return select(whole, 0u, (a & 0x7fffffffu) > 0x7f800000u);
}

// `x`, by way of its bits. If the driver cannot tell that `zero` is zero, it must round `x` here,
// and cannot merge the operation that made it with the next.
fn rounded(x: f32, zero: u32) -> f32 { return real(bits(x) ^ zero); }

fn exponent_field(a: u32) -> u32 { return (a >> 23u) & 0xffu; }
fn significand(a: u32) -> u32 { return (a & 0x7fffffu) | 0x800000u; }
fn is_normal_exponent(field: u32) -> bool { return field - 1u < 254u; }

// The quotient, correctly rounded. The driver's is an estimate that the remainder corrects. The
// remainder is small, so it is right although its terms overflow.
fn exact_quotient(a: u32, b: u32) -> u32 {
    let divisor = significand(b);
    let shift = u32(significand(a) < divisor);
    let dividend = significand(a) << shift;
    let estimate = u32(f32(dividend) / f32(divisor) * 8388608.0);
    let error = f32(bitcast<i32>((dividend << 23u) - estimate * divisor)) / f32(divisor);
    let below = estimate + bitcast<u32>(i32(floor(error)));
    let remainder = bitcast<i32>((dividend << 23u) - below * divisor);
    let nearest = below + u32(2 * remainder > i32(divisor));
    let exponent = exponent_field(a) + 127u - exponent_field(b) - shift;
    let is_normal = is_normal_exponent(exponent_field(a)) & is_normal_exponent(exponent_field(b))
        & is_normal_exponent(exponent);
    let quotient = ((a ^ b) & 0x80000000u) | (((exponent - 1u) << 23u) + nearest);
    return select(bits(real(a) / real(b)), quotient, is_normal);
}

// The square root, correctly rounded in the same way.
fn exact_root(a: u32) -> u32 {
    let square = significand(a) << (~exponent_field(a) & 1u);
    let estimate = u32(sqrt(f32(square) * 8388608.0));
    let error = f32(bitcast<i32>((square << 23u) - estimate * estimate)) / f32(2u * estimate);
    let below = estimate + bitcast<u32>(i32(floor(error)));
    let nearest = below + u32(bitcast<i32>((square << 23u) - below * below) > i32(below));
    let root = (((exponent_field(a) + 125u) >> 1u) << 23u) + nearest;
    return select(bits(sqrt(real(a))), root, is_normal_exponent(a >> 23u));
}
