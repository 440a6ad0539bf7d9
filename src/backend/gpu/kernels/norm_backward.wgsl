// The gradient of a norm with respect to x, and perhaps the norm itself as `out`. For the gain's and
// the bias's gradients it leaves either `partials` (workgroups, 2, n), or each row's moments for
// norm_gain_backward.wgsl.

#include "include/row_moments.wgsl"
#include "include/row_octets.wgsl" X="d_out", BY_ROW=1
#if has_addend
  #include "include/row_octets.wgsl" X="addend", BY_ROW=1
#end

fn d_normalised(team: Team, n: u32) -> mat2x4f {
  return times_gain(d_out_octet(team, n), team, n);
}

#if has_partials
var<workgroup> terms: array<array<vec4f, ${2 * LANES}>, ${THREADS / LANES}>;

// Sums every team's nth octets.
fn write_partial(octet: mat2x4f, team: Team, n: u32, which: u32, group: u32, thread: u32) {
  workgroupBarrier();
  #for i in 0..2
  terms[thread / LANES][thread % LANES * 2u + ${i}u] = select(vec4f(), octet[${i}], team.columns > 0u);
  #end
  workgroupBarrier();
  if thread >= ${2 * LANES}u || group >= p.groups { return; }
  var sum = vec4f();
  #for t in 0..THREADS / LANES
  sum += terms[${t}][thread];
  #end
  let column = n * ${8 * LANES}u + 4u * thread;
  partials_store4(partials_at(group, which, column), left(p.columns, column), sum);
}
#end

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let team = join_team(id, thread);
  hold_d_out(team);
#if has_addend
  hold_addend(team);
#end
  let moments = row_moments(team, thread);

  var sums = vec2f();
  FOR_OCTETS {
    let d = d_normalised(team, n);
    sums += vec2(${CENTRED ? "sum8(d)" : "0.0"}, dot8(d, normalised(team, n, moments)));
  }
  let means = team_sum(sums, thread) / f32(p.columns);

  FOR_OCTETS {
    let along_x = normalised(team, n, moments) * means.y;
    var result = (d_normalised(team, n) - splat8(means.x) - along_x) * moments.y;
#if has_addend
    result += addend_octet(team, n);
#end
    d_x_store8(d_x_at(team.row, octet_column(team, n)), octet_count(team, n), result);
#if has_out
    var again = times_gain(normalised(team, n, moments), team, n);
  #if has_bias
    again += bias_load8(bias_at(octet_column(team, n)), octet_count(team, n));
  #end
    out_store8(out_at(team.row, octet_column(team, n)), octet_count(team, n), again);
#end
  }
#if has_partials
  #for n in 0..HELD
    #if WANTS_GAIN
  write_partial(times8(d_out_octet(team, ${n}u), normalised(team, ${n}u, moments)), team, ${n}u, 0u, group_index(id), thread);
    #end
    #if WANTS_BIAS
  write_partial(d_out_octet(team, ${n}u), team, ${n}u, 1u, group_index(id), thread);
    #end
  #end
#end
#if has_saved
  if team.start == 0u && team.columns > 0u {
    saved_store4(saved_at(team.row, 0u), 2, vec4(moments, 0.0, 0.0));
  }
#end
}
