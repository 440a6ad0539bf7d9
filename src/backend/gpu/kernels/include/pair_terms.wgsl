// The terms and folds of core/semiring_kernel_args.h, four columns at a time.

alias V = vec4<T>;

#if TERM == "packed_dot"
fn dot_of_bytes(a: i32, b: i32) -> i32 {
  #if PACKED_DOT
  return dot4I8Packed(bitcast<u32>(a), bitcast<u32>(b));
  #else
  let shifts = vec4(24u, 16u, 8u, 0u);
  return dot((vec4(a) << shifts) >> vec4(24u), (vec4(b) << shifts) >> vec4(24u));
  #end
}
#elif TERM == "gap_power"
fn raised(x: V, power: f32) -> V {
  return select(pow(x, V(power)), V(), x == V());
}
#elif TERM == "relative_gap"
fn per_size(x: V, a: V, b: V) -> V {
  let size = abs(a) + abs(b);
  return select(x / size, V(), size == V());
}
#end

fn term(a: V, b: V) -> V {
#if TERM == "plus"
  return a + b;
#elif TERM == "min" || TERM == "max"
  return TERM(a, b);
#elif TERM == "differs"
  return select(V(1), V(), a == b);
#elif TERM == "gap"
  return abs(a - b);
#elif TERM == "squared_gap"
  return (a - b) * (a - b);
#elif TERM == "gap_power"
  return raised(abs(a - b), p.power);
#elif TERM == "relative_gap"
  return per_size(abs(a - b), a, b);
#elif TERM == "times"
  return a * b;
#else
  return V(dot_of_bytes(a.x, b.x), dot_of_bytes(a.y, b.y), dot_of_bytes(a.z, b.z), dot_of_bytes(a.w, b.w));
#end
}

#if PASS == "slope"
// The derivative by a.
fn slope(a: V, b: V) -> V {
  #if TERM == "plus"
  return V(1);
  #elif TERM == "min" || TERM == "max"
  return select(select(V(), V(1), term(a, b) == a), V(0.5), a == b);
  #elif TERM == "gap"
  return sign(a - b);
  #elif TERM == "squared_gap"
  return 2 * (a - b);
  #elif TERM == "gap_power"
  return p.power * raised(abs(a - b), p.power - 1) * sign(a - b);
  #else
  return per_size(sign(a - b) - term(a, b) * sign(a), a, b);
  #end
}
#end

// `beside` is a weight or a winner.
fn fold_step(total: V, a: V, beside: V, b: V, centre: V) -> V {
#if PASS == "ties"
  return total + select(V(), V(1), term(a, b) == centre);
#elif has_winners
  return total + select(V(), a * slope(centre, b), term(centre, b) == beside);
#elif PASS == "slope"
  return total + a * slope(centre, b);
#elif has_weights
  return total + beside * term(a, b);
#elif FOLD == "sum"
  return total + term(a, b);
#else
  return FOLD(term(a, b), total);  // in this order the NaN of inf - inf loses on x86 too
#end
}
