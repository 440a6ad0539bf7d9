// The functions of core/formulas.h for T, which is i32 or u32. Each name ends in SUFFIX, so that
// one kernel can hold them for several types.

fn is_nan${SUFFIX}(x: T) -> bool {
  return false;
}

fn negated${SUFFIX}(x: T) -> T {
  return T(0) - x;
}

fn larger${SUFFIX}(x: T, y: T) -> T {
  return max(x, y);
}

fn smaller${SUFFIX}(x: T, y: T) -> T {
  return min(x, y);
}

// Unsigned, so that the most negative integer has one.
fn integer_size${SUFFIX}(x: T) -> u32 {
  return select(u32(x), 0u - u32(x), x < T(0));
}

// Sizes are divided, because drivers differ on negative operands.
fn truncated_quotient${SUFFIX}(x: T, y: T) -> T {
  let size = integer_size${SUFFIX}(x) / max(integer_size${SUFFIX}(y), 1u);
  return select(T(select(size, 0u - size, (x < T(0)) != (y < T(0)))), T(0), y == T(0));
}

fn floor_quotient${SUFFIX}(x: T, y: T) -> T {
  let quotient = truncated_quotient${SUFFIX}(x, y);
  return quotient - T(y != T(0) && quotient * y != x && (x < T(0)) != (y < T(0)));
}

fn truncated_remainder${SUFFIX}(x: T, y: T) -> T {
  return select(x - truncated_quotient${SUFFIX}(x, y) * y, T(0), y == T(0));
}

fn floor_remainder${SUFFIX}(x: T, y: T) -> T {
  return select(x - floor_quotient${SUFFIX}(x, y) * y, T(0), y == T(0));
}

// A negative exponent gives the quotient, rounded towards zero.
fn power${SUFFIX}(base: T, exponent: T) -> T {
  var result = T(exponent >= T(0) || integer_size${SUFFIX}(base) == 1u);
  var square = base;
  for (var rest = integer_size${SUFFIX}(exponent); rest != 0u; rest >>= 1u) {
    result *= select(T(1), square, (rest & 1u) != 0u);
    square *= square;
  }
  return result;
}

fn shifted_left${SUFFIX}(x: T, count: T) -> T {
  return select(T(0), x << (u32(count) & 31u), u32(count) < 32u);
}

fn shifted_right${SUFFIX}(x: T, count: T) -> T {
  return select(T(0) - T(x < T(0)), x >> (u32(count) & 31u), u32(count) < 32u);
}

fn greatest_divisor${SUFFIX}(x: T, y: T) -> T {
  var pair = vec2(integer_size${SUFFIX}(x), integer_size${SUFFIX}(y));
  while pair.y != 0u { pair = vec2(pair.y, pair.x % pair.y); }
  return T(pair.x);
}

fn least_multiple${SUFFIX}(x: T, y: T) -> T {
  let divisor = max(u32(greatest_divisor${SUFFIX}(x, y)), 1u);
  return T(integer_size${SUFFIX}(x) / divisor * integer_size${SUFFIX}(y));
}
