// NAME[o][i]: quad x + o * ACROSS of resident row 4y + i, a weighted sum of the rows of STREAMED.

var<private> NAME: array<mat4x4f, OWNED>;
var<workgroup> ${NAME}_weights: array<vec4f, ${BLOCK * (DOWN + 1)}>;

// weights[j][i] is for streamed row 4x + j and resident row 4y + i. A barrier must follow.
fn share_${NAME}_weights(y: u32, x: u32, weights: mat4x4f) {
#for j in 0..4
  ${NAME}_weights[(${j * ACROSS}u + x) * ${DOWN + 1}u + y] = weights[${j}];
#end
}

fn add_to_${NAME}(y: u32, x: u32) {
#define UNROLLED UNROLL ? 4 : 1
  for (var slot = 0u; slot < BLOCK; slot += UNROLLED) {
#for u in 0..UNROLLED
    {
      let weights = ${NAME}_weights[(slot + ${u}u) * ${DOWN + 1}u + y];
  #for o in 0..OWNED
      let row${o} = ${STREAMED}_tile[(slot + ${u}u) * PITCH + min(x + ${o * ACROSS}u, ${QUADS - 1}u)];
    #for i in 0..4
      NAME[${o}][${i}] = fma(vec4(weights[${i}]), row${o}, NAME[${o}][${i}]);
    #end
  #end
    }
#end
  }
}

// Writes the sums, times a factor for each row, to the tensor OUT, which has `rows` rows.
fn write_${NAME}(first_row: u32, rows: u32, of_head: u32, x: u32, factors: vec4f) {
#for o in 0..OWNED
  #for i in 0..4
  {
    let column = 4u * (x + ${o * ACROSS}u);
    let count = select(0, left(D, column), first_row + ${i}u < rows);
    ${OUT}_store4(${OUT}_at(sequence, first_row + ${i}u, of_head, column), count, NAME[${o}][${i}] * factors[${i}]);
  }
  #end
#end
}
