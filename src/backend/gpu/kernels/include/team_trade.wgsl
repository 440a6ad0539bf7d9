// Trades among a team of LANES threads, which lie SPREAD apart. A lane's partner n is the lane whose
// index differs by XOR n. All of the workgroup's THREADS must trade together.

alias Items = array<vec4f, LANES>;

#define SHUFFLES SPREAD * LANES <= SHUFFLE_WIDTH
#if !SHUFFLES
var<workgroup> traded: array<vec4f, ${(LANES - 1) * THREADS}>;
#end

// The sum of each partner n's item n.
fn sum_from_partners(items: Items, thread: u32) -> vec4f {
#if !SHUFFLES
  workgroupBarrier();
  #for n in 1..LANES
  traded[${(n - 1) * THREADS}u + thread] = items[${n}];
  #end
  workgroupBarrier();
#end
  var sum = items[0];
#for n in 1..LANES
  #if SHUFFLES
  sum += subgroupShuffleXor(items[${n}], ${n * SPREAD}u);
  #else
  sum += traded[${(n - 1) * THREADS}u + (thread ^ ${n * SPREAD}u)];
  #end
#end
  return sum;
}

// Each partner's value.
#for wide in 0..2
  #define TYPE wide ? "vec4f" : "f32"
fn partners_${wide ? "items" : "numbers"}(own: TYPE, thread: u32) -> array<TYPE, LANES> {
  #if !SHUFFLES
  workgroupBarrier();
  traded[thread] = vec4(own);
  workgroupBarrier();
  #end
  return array(own,
  #for n in 1..LANES
    #if SHUFFLES
    subgroupShuffleXor(own, ${n * SPREAD}u),
    #else
    traded[thread ^ ${n * SPREAD}u]${wide ? "" : ".x"},
    #end
  #end
  );
}
#end
