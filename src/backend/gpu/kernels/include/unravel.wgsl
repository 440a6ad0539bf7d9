// Statements that take the coordinates i0, i1, … over RANK axes of p.size0, p.size1, … out of the
// variable `rest`, which keeps what is left. The last advances by LAST_STEP. INDEX lists them.

#define INDEX "i0"
#for axis in 1..RANK
  #define INDEX "${INDEX}, i${axis}"
#end
#for inward in 0..RANK
  #define AXIS RANK - 1 - inward
  #define STEP inward == 0 ? LAST_STEP : 1
  let i${AXIS} = rest % ceil_div(p.size${AXIS}, STEP) * STEP;
  rest /= ceil_div(p.size${AXIS}, STEP);
#end
