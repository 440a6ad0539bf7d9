// NAME[o][i]: quad lane + o * LANES of kept row i, a weighted sum of the rows of STREAMED.

var<private> NAME: array<mat4x4f, OWNED>;

fn add_to_${NAME}(run: u32, own_weights: vec4f, thread: u32) {
  let weights = partners_items(own_weights, thread);
  for (var first = 0u; first < OWNED; first += UNROLLED) {
#for j in 0..LANES
  #for o in 0..UNROLLED
    let streamed${o}_${j} = ${STREAMED}_streamed(run, ${j}u, first + ${o}u);
    #for i in 0..4
      #define WEIGHT BY_KEYS ? "weights[${j}][${i}]" : "weights[${j / 4 * 4 + i}][${j % 4}]"
      #define SUM "${NAME}[first + ${o}u][${i}]"
    SUM = fma(vec4(WEIGHT), streamed${o}_${j}, SUM);
    #end
  #end
#end
  }
}

fn scale_${NAME}(factors: vec4f) {
  for (var first = 0u; first < OWNED; first += UNROLLED) {
#for o in 0..UNROLLED
  #for i in 0..4
    NAME[first + ${o}u][${i}] *= factors[${i}];
  #end
#end
  }
}

// Writes the sums to the tensor OUT, which has `rows` rows.
fn write_${NAME}(rows: u32, of_head: u32) {
  for (var first = 0u; first < OWNED; first += UNROLLED) {
#for o in 0..UNROLLED
    let column${o} = 4u * (lane + (first + ${o}u) * LANES);
  #for i in 0..4
    ${OUT}_store4(${OUT}_at(sequence, kept_row(${i}u), of_head, column${o}),
                  select(0, left(D, column${o}), kept_row(${i}u) < rows), NAME[first + ${o}u][${i}]);
  #end
#end
  }
}
