// NAME(value, thread): COMBINE of `a` and `b`, over a team of LANES neighbouring threads (a power of
// two). Every lane gets the result. All of the workgroup's THREADS must call it together.

// Only shuffles within the narrowest possible subgroup are used, so its real width does not matter.
#define SHUFFLED min(LANES, SHUFFLE_WIDTH)
#define PARTS LANES / SHUFFLED

#if PARTS > 1
var<workgroup> ${NAME}_parts: array<TYPE, ${THREADS / SHUFFLED}>;
#end

fn ${NAME}_pair(a: TYPE, b: TYPE) -> TYPE {
  return ${COMBINE};
}

fn NAME(value: TYPE, thread: u32) -> TYPE {
  var v = value;
#for step in 0..log2(SHUFFLED)
  v = ${NAME}_pair(v, subgroupShuffleXor(v, ${1 << step}u));
#end
#if PARTS > 1
  let first = thread / LANES * PARTS;
  workgroupBarrier();
  if thread % SHUFFLED == 0u { ${NAME}_parts[thread / SHUFFLED] = v; }
  workgroupBarrier();
  #if PARTS > 16
  let lane = thread % LANES;
  if lane < 16u {
    v = ${NAME}_parts[first + lane];
    #for i in 1..PARTS / 16
    v = ${NAME}_pair(v, ${NAME}_parts[first + lane + ${16 * i}u]);
    #end
    ${NAME}_parts[first + lane] = v;
  }
  workgroupBarrier();
  #end
  v = ${NAME}_parts[first];
  #for i in 1..min(PARTS, 16)
  v = ${NAME}_pair(v, ${NAME}_parts[first + ${i}u]);
  #end
#end
  return v;
}
