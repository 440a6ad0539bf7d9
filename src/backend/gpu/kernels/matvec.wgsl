// A product with few rows, bound by reading b (given as (batch, N, K)). A team of LANES threads
// holds one row of a in registers, normalises it there under NORM, and makes COLUMNS results.
// Nothing loops, so every load is in flight at once.

#include "include/epilogue.wgsl"
#include "include/octets.wgsl"
#define SUMS COLUMNS == 1 ? "f32" : "vec${COLUMNS}f"
#include "include/team_reduce.wgsl" NAME="team_sums", TYPE=SUMS, COMBINE="a + b"
#if NORM
  #include "include/team_reduce.wgsl" NAME="team_sum", TYPE="f32", COMBINE="a + b"
#end

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  // Rows vary fastest, so that they find b in the cache.
  let row = group % p.m;
  let batch = group / p.m / p.column_groups;
  let column = (group / p.m % p.column_groups * ${THREADS / LANES}u + thread / LANES) * COLUMNS;
  let results = min(left(p.n, column), COLUMNS);

#for chunk in 0..CHUNKS
  let k${chunk} = (thread % LANES + ${chunk * LANES}u) * 8u;
  #if EXACT || chunk < CHUNKS - 1
  let count${chunk} = 8;
  #else
  let count${chunk} = left(p.k, k${chunk});
  #end
  #for j in 0..COLUMNS
  let b${chunk}_${j} = b_load8(b_at(batch, b_row(column + ${j}u), k${chunk}), count${chunk});
  #end
  var a${chunk} = a_load8(a_at(batch, row, k${chunk}), count${chunk});
  #if has_norm_gain
  let gain${chunk} = norm_gain_load8(norm_gain_at(k${chunk}), count${chunk});
  #end
  #if has_norm_bias
  let bias${chunk} = norm_bias_load8(norm_bias_at(k${chunk}), count${chunk});
  #end
#end
  let addends = load_addends(batch, row, column, results);

#if NORM
  #if CENTRED
  var total = 0.0;
    #for chunk in 0..CHUNKS
  total += sum8(a${chunk});
    #end
  let mean = team_sum(total, thread) / f32(p.k);
    #for chunk in 0..CHUNKS
  a${chunk} = keep8(a${chunk} - splat8(mean), count${chunk}, 0.0);
    #end
  #end
  var squares = 0.0;
  #for chunk in 0..CHUNKS
  squares += dot8(a${chunk}, a${chunk});
  #end
  let scale = inverseSqrt(team_sum(squares, thread) / f32(p.k) + p.epsilon);
  #for chunk in 0..CHUNKS
  a${chunk} *= scale;
    #if has_norm_gain
  a${chunk} = times8(a${chunk}, gain${chunk});
    #end
    #if has_norm_bias
  a${chunk} += bias${chunk};
    #end
  #end
#end

  var sums = vec4f();
#for j in 0..COLUMNS
  var lanes${j} = vec4f();
  #for chunk in 0..CHUNKS
  lanes${j} = fma(a${chunk}[0], b${chunk}_${j}[0], fma(a${chunk}[1], b${chunk}_${j}[1], lanes${j}));
  #end
  sums[${j}] = sum_of(lanes${j});
#end
#if COLUMNS == 1
  sums.x = team_sums(sums.x, thread);
#elif COLUMNS == 2
  sums = team_sums(sums.xy, thread).xyxy;
#else
  sums = team_sums(sums, thread);
#end
  if thread % LANES == 0u { finish(batch, row, column, results, sums, addends); }
}
