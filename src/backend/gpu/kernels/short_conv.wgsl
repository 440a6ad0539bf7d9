// A convolution over tokens that mixes the channels of each feature.

#include "include/conv_token.wgsl"

fn input_at(spot: Spot, lag: u32, channel: u32) -> vec4f {
#if BACKWARDS
  let token = spot.token + lag;
#else
  let token = spot.token - lag;  // wraps, before the first
#end
#if has_history
  if lag > spot.token && lag <= held_tokens(spot) + spot.token {
    return history_load4(remembered_at(spot, held_tokens(spot) + token, channel), spot.count);
  }
#end
  return x_load4(x_at(spot.sequence, token, channel, spot.column), select(0, spot.count, token < p.tokens));
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let spot = find_spot(id, thread);
  if spot.count <= 0 { return; }

  // Up to four channels at a time, so that their loads are in flight together.
#define OUT_STEP OUTPUTS % 4 == 0 ? 4 : 1
#define IN_STEP INPUTS % 4 == 0 && OUT_STEP == 1 ? 4 : 1
  for (var output = 0u; output < OUTPUTS; output += OUT_STEP) {
#for o in 0..OUT_STEP
  #if has_addend
    var sum${o} = addend_load4(addend_at(spot.sequence, spot.token, output + ${o}u, spot.column), spot.count);
  #else
    var sum${o} = vec4f();
  #end
#end
    for (var input = 0u; input < INPUTS; input += IN_STEP) {
#for c in 0..IN_STEP
  #for tap in 0..TAPS
      {
        let x = input_at(spot, ${TAPS - 1 - tap}u, input + ${c}u);
    #for o in 0..OUT_STEP
        sum${o} += x * weight_load4(weight_at(output + ${o}u, input + ${c}u, ${tap}u, spot.column), spot.count);
    #end
      }
  #end
#end
    }
#for o in 0..OUT_STEP
    out_store4(out_at(spot.sequence, spot.token, output + ${o}u, spot.column), spot.count, sum${o});
#end
  }
}
