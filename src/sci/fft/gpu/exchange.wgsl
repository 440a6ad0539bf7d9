// Hands the terms of the stage before to the threads that want them, as NAMEm_r_part: first
// the real parts and then the imaginary ones, which halves the workgroup memory.
//
// A thread holds termN_M for the rounds M of stage N = FROM, whose radix is HELD and whose
// predecessors' radices multiply to BEFORE. It gets the points of butterflies of radix WANTED, or
// with MIRROR the images of those.

// Whether neighbours in `staged` belong to neighbouring lines, or else to one line.
#define INTERLEAVED WRITER_ACROSS && READER_ACROSS
// Writers that are neighbours touch runs of RUN words, BLOCK apart. The swizzle moves those runs
// to different banks.
#define RUN INTERLEAVED ? BEFORE * LINES : WRITER_ACROSS && BEFORE > 1 ? max(1, 32 / LINES) : BEFORE
#define BLOCK INTERLEAVED ? RUN * HELD : WRITER_ACROSS ? LENGTH : RUN * HELD
#define SWIZZLE RUN < 32 && BLOCK % 4 == 0 ? "${max(5, log2(BLOCK))}u, ${log2(RUN)}u" : "31u, 0u"
#define STRIDES INTERLEAVED ? "1u, ${LINES}u" : "${LENGTH}u, 1u"
#define GIVEN LENGTH / HELD
#define TAKEN LENGTH / WANTED

#for part in 0..2
  #if part > 0 || FROM > 0
  workgroupBarrier();
  #end
  #for m in 0..(GIVEN + TEAM - 1) / TEAM
  if j${FROM} + ${m * TEAM}u < GIVEN {
    let j = j${FROM} + ${m * TEAM}u;
    let first = j / BEFORE * ${BEFORE * HELD}u + j % BEFORE;
    #for r in 0..HELD
    staged[slot(line${FROM}, first + ${r * BEFORE}u, STRIDES, SWIZZLE)] = term${FROM}_${m}[${r}][${part}];
    #end
  }
  #end
  workgroupBarrier();
  #for m in 0..(TAKEN + TEAM - 1) / TEAM
    #for r in 0..WANTED
      #define POINT "butterfly${TO}_${m} + ${r * TAKEN}u"
      #define PLACE MIRROR ? "(${LENGTH}u - (${POINT})) % ${LENGTH}u" : POINT
  let ${NAME}${m}_${r}_${part} = staged[slot(line${TO}, PLACE, STRIDES, SWIZZLE)];
    #end
  #end
#end
