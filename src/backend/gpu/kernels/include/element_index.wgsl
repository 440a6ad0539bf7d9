// Lines for the start of `main`, over views of one shape and RANK. They return if the thread has no
// work, and else give it the indices i0, i1 and so on, from which it takes RUN neighbours on the
// last axis, of which `count` exist.

  var rest = group_index(id) * 256u + thread;
  if rest >= p.items { return; }

#define INDEX "i0"
#define LATER_INDICES ""
#for axis in 1..RANK
  #define INDEX "${INDEX}, i${axis}"
  #define LATER_INDICES "${LATER_INDICES}, i${axis}"
#end
#for inward in 0..RANK
  #define AXIS RANK - 1 - inward
  #define STEP inward == 0 ? RUN : 1
  #if AXIS == 0
  let i0 = rest * STEP;
  #else
  let i${AXIS} = rest % ceil_div(p.size${AXIS}, STEP) * STEP;
  rest /= ceil_div(p.size${AXIS}, STEP);
  #end
#end
  let count = left(p.size${RANK - 1}, i${RANK - 1});
