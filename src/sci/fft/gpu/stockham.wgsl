// The kernel StockhamPass. A workgroup transforms LINES lines of LENGTH points, TEAM threads to a
// line, in STAGES stages of the same algorithm. Neighbouring threads take neighbouring lines
// ("across") or neighbouring butterflies of one line, whichever are neighbours in memory.

#include "fft/gpu/roots.wgsl"
#include "fft/gpu/signals.wgsl"

#for radix in 1..32
  #define USED 0
  #for stage in 0..STAGES
    #define USED USED || RADIX${stage} % radix == 0
  #end
  #if USED
    #include "fft/gpu/butterfly.wgsl" R=radix
  #end
#end

var<workgroup> staged: array<f32, ${(LINES * LENGTH + 31) / 32 * 32}>;

fn slot(line: u32, point: u32, line_stride: u32, point_stride: u32, down: u32, up: u32) -> u32 {
  let word = line * line_stride + point * point_stride;
  return word ^ (((word >> down) << up) & 31u);
}

@compute @workgroup_size(${LINES * TEAM})
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }

#define DONE 1
#for stage in 0..STAGES
  #define R RADIX${stage}
  #define COUNT LENGTH / R
  #define ROUNDS (COUNT + TEAM - 1) / TEAM
  #define ACROSS stage > 0 && stage == STAGES - 1 ? WRITES_ACROSS : READS_ACROSS
  let line${stage} = ${ACROSS ? "thread % " : "thread / "}${ACROSS ? LINES : TEAM}u;
  let j${stage} = ${ACROSS ? "thread / " : "thread % "}${ACROSS ? LINES : TEAM}u;
  // A thread with no butterfly in a round repeats the last, and writes nothing.
  #for m in 0..ROUNDS
  let butterfly${stage}_${m} = min(j${stage} + ${m * TEAM}u, ${COUNT - 1}u);
  #end

  #if stage == 0
  let source = locate(group * LINES + line0);
    #for m in 0..ROUNDS
      #for r in 0..R
  let point0_${m}_${r} = read_point(source, butterfly0_${m} + ${r * COUNT}u);
      #end
    #end
  #else
    #include "fft/gpu/exchange.wgsl" NAME="part${stage}_", FROM=stage - 1, TO=stage, HELD=RADIX${stage - 1}, WANTED=R, BEFORE=DONE / RADIX${stage - 1}, WRITER_ACROSS=READS_ACROSS, READER_ACROSS=ACROSS, MIRROR=0
  #end

  #for m in 0..ROUNDS
    #define AT "${stage}_${m}"
    // Point r turns by first + r step. Only the powers of two among those roots are evaluated.
    #if stage > 0
      #define STEP "butterfly${AT} % ${DONE}u"
      #define CIRCLE "${DONE * R}u, half_pi / ${DONE * R}.0"
    #elif TURNED
      #define STEP "source.phase * ${COUNT}u"
      #define CIRCLE "p.circle, p.circle_step"
  let turn${AT}_0 = root(source.phase * butterfly${AT}, CIRCLE);
    #end
    #for r in 1..(stage > 0 || TURNED ? R : 1)
      #define BIT 1 << log2(r)
      #if r == BIT
  let power${AT}_${r} = root(STEP * ${r}u, CIRCLE);
      #end
      #if r == BIT && stage > 0
  let turn${AT}_${r} = power${AT}_${r};
      #else
  let turn${AT}_${r} = times(power${AT}_${BIT}, turn${AT}_${r - BIT});
      #end
    #end
  let term${AT} = dft${R}(array(
    #for r in 0..R
      #define VALUE stage > 0 ? "vec2(part${AT}_${r}_0, part${AT}_${r}_1)" : "point${AT}_${r}"
      #if stage > 0 ? r > 0 : TURNED
    times(VALUE, turn${AT}_${r}),
      #else
    VALUE,
      #end
    #end
  ));
  #end
  #define DONE DONE * R
#end

#define LAST STAGES - 1
#if SINK == "twisted"
  #include "fft/gpu/exchange.wgsl" NAME="mirror", FROM=LAST, TO=LAST, HELD=R, WANTED=R, BEFORE=COUNT, WRITER_ACROSS=0, READER_ACROSS=0, MIRROR=1
#end
  let sink = locate(group * LINES + line${LAST});
#for m in 0..ROUNDS
  if j${LAST} + ${m * TEAM}u < COUNT {
  #for r in 0..R
    {
      let k = butterfly${LAST}_${m} + ${r * COUNT}u;
      let term = term${LAST}_${m}[${r}];
    #if SINK == "twisted"
      write_term(sink, k, twist(term, vec2(mirror${m}_${r}_0, mirror${m}_${r}_1), half_turn(k)));
      #if m == 0 && r == 0
      if k == 0u { write_term(sink, LENGTH, vec2(2.0 * (term.x - term.y), 0.0)); }
      #end
    #else
      write_term(sink, k, term);
    #end
    }
  #end
  }
#end
}
