// The words of one draw, from the tensor `key`, by Philox or else by THREEFRY.

#include "include/philox.wgsl"

#if THREEFRY
// The GPU's copy of threefry.h.
fn mix_words(x: vec4u, turns: vec2u) -> vec4u {
  let sums = x.xz + x.yw;
  let turned = ((x.yw << turns) | (x.yw >> (32u - turns))) ^ sums;
  return vec4(sums.x, turned.y, sums.y, turned.x);
}

fn threefry(counter: vec4u, key: vec4u) -> vec4u {
  var x = counter + key;
  var schedule = key;
  var spare = 0x1BD11BDAu ^ key.x ^ key.y ^ key.z ^ key.w;
  #for injection in 1..6
    #if injection % 2 == 1
  x = mix_words(mix_words(mix_words(mix_words(x, vec2(10u, 26u)), vec2(11u, 21u)), vec2(13u, 27u)), vec2(23u, 5u));
    #else
  x = mix_words(mix_words(mix_words(mix_words(x, vec2(6u, 20u)), vec2(17u, 11u)), vec2(25u, 10u)), vec2(18u, 20u));
    #end
  {
    let oldest = schedule.x;
    schedule = vec4(schedule.yzw, spare);
    spare = oldest;
  }
  x += schedule + vec4(0u, 0u, 0u, ${injection}u);
  #end
  return x;
}
#end

var<private> place: u32;
var<private> words_used: u32;
var<private> unused_words: vec4u;

fn start_draw(at: u32) {
  place = at;
  words_used = 0u;
}

fn block_of_words(number: u32) -> vec4u {
  let key = key_load4(key_at(0u), 4);
  return ${THREEFRY ? "threefry(vec4(place, number, 0u, 0u), key)" : "philox(place, number, key)"};
}

// Up to four words, in the first lanes. One call for all that a step needs keeps the code small.
fn next_words(count: u32) -> vec4u {
  let spent = words_used % 4u;
  var fresh = unused_words;
  if spent == 0u || spent + count > 4u { fresh = block_of_words(ceil_div(words_used, 4u)); }
  var words = fresh;
  if spent == 1u { words = vec4(unused_words.yzw, fresh.x); }
  if spent == 2u { words = vec4(unused_words.zw, fresh.xy); }
  if spent == 3u { words = vec4(unused_words.w, fresh.xyz); }
  unused_words = fresh;
  words_used += count;
  return words;
}
