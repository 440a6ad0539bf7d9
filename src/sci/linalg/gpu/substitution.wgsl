// b = a⁻¹ b for a triangle of at most 256 rows. Each thread holds one unknown of one column of b.

#include "linalg/gpu/number.wgsl"
#include "linalg/gpu/matrix.wgsl" NAME="a", WRITTEN=0
#include "linalg/gpu/matrix.wgsl" NAME="b", WRITTEN=1

var<workgroup> solved: array<Number, 256>;

// The row whose unknown is found in that turn.
fn row_of(turn: u32) -> u32 { return select(p.rows - 1u - turn, turn, p.lower != 0u); }

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let teams = 256u / p.rows;
  let system = group_index(id) * teams + thread / p.rows;
  let present = thread / p.rows < teams && system / p.columns < p.batch;
  let matrix = min(system / p.columns, p.batch - 1u);
  let column = system % p.columns;
  let own_turn = thread % p.rows;
  let row = row_of(own_turn);

  var x = b_get(matrix, row, column);
  for (var turn = 0u; turn < p.rows; turn++) {
    let entry = a_get(matrix, row, row_of(turn));
    if turn == own_turn {
      if p.unit == 0u { x = over(x, entry); }
      solved[thread] = x;
    }
    workgroupBarrier();
    if turn < own_turn { x -= times(entry, solved[thread - own_turn + turn]); }
  }
  if present { b_set(matrix, row, column, x); }
}
