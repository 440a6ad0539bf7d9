// An unsigned key that sorts as an element's raw bits should; core/order_kernel_args.h has the format.

fn key_of(bits: u32) -> u32 {
#if FLOAT_KEYS
  let magnitude = bits & (p.sign - 1u);
  let key = select(p.sign + magnitude, p.sign - magnitude, bits >= p.sign);
  return select(key, 0xFFFFFFFFu, magnitude > p.largest_magnitude) ^ p.flip;
#else
  return bits ^ p.sign ^ p.flip;
#end
}
