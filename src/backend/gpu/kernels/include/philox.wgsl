// The GPU's copy of core/philox.h.

fn high_product(a: u32, b: u32) -> u32 {
#if HAS_U64
  return u32((u64(a) * u64(b)) >> 32u);
#else
  let cross = (a >> 16u) * (b & 0xFFFFu) + (((a & 0xFFFFu) * (b & 0xFFFFu)) >> 16u);
  let middle = (a & 0xFFFFu) * (b >> 16u) + (cross & 0xFFFFu);
  return (a >> 16u) * (b >> 16u) + (cross >> 16u) + (middle >> 16u);
#end
}

fn philox(counter0: u32, counter1: u32, key: vec4u) -> vec4u {
  var x = vec4(counter0, counter1, key.zw);
  var k = key.xy;
#for round in 0..10
  x = vec4(high_product(x.z, 0xCD9E8D57u) ^ x.y ^ k.x, x.z * 0xCD9E8D57u,
           high_product(x.x, 0xD2511F53u) ^ x.w ^ k.y, x.x * 0xD2511F53u);
  k += vec2(0x9E3779B9u, 0xBB67AE85u);
#end
  return x;
}

fn unit_uniform(words: vec4u) -> vec4f {
  return vec4f(words >> vec4(8u)) * (1.0 / 16777216.0);
}
