// NAME(value, thread): over a team of LANES neighbouring threads (a power of two), COMBINE of `a` and
// `b` for the values before this lane's, starting from NEUTRAL, and for all of them. All of the
// workgroup's THREADS must call it together.

#define SHUFFLED min(LANES, SHUFFLE_WIDTH)

struct ${NAME}_totals {
  before: TYPE,
  all: TYPE,
}

#if LANES > SHUFFLED
var<workgroup> ${NAME}_parts: array<TYPE, ${THREADS / SHUFFLED}>;
#end

fn ${NAME}_pair(a: TYPE, b: TYPE) -> TYPE {
  return ${COMBINE};
}

fn NAME(value: TYPE, thread: u32) -> ${NAME}_totals {
  var totals = ${NAME}_totals(${NEUTRAL}, value);
  // Each step joins two neighbouring runs of lanes.
#for step in 0..log2(LANES)
  {
  #if (1 << step) < SHUFFLED
    let other = subgroupShuffleXor(totals.all, ${1 << step}u);
  #else
    workgroupBarrier();
    if thread % SHUFFLED == 0u { ${NAME}_parts[thread / SHUFFLED] = totals.all; }
    workgroupBarrier();
    let other = ${NAME}_parts[(thread ^ ${1 << step}u) / SHUFFLED];
  #end
    if (thread & ${1 << step}u) != 0u { totals.before = ${NAME}_pair(other, totals.before); }
    totals.all = ${NAME}_pair(totals.all, other);
  }
#end
  return totals;
}
