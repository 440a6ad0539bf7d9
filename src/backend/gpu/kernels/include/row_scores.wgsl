// NAME(run, thread): this lane's four dot products of rows of KEPT and of STREAMED.

var<private> ${KEPT}_kept: array<mat4x4f, OWNED>;

fn keep_${KEPT}() {
  for (var first = 0u; first < OWNED; first += UNROLLED) {
#for o in 0..UNROLLED
  #for i in 0..4
    ${KEPT}_kept[first + ${o}u][${i}] =
        ${KEPT}_row_quad(kept_row(${i}u), 4u * (lane + (first + ${o}u) * LANES));
  #end
#end
  }
}

fn NAME(run: u32, thread: u32) -> vec4f {
  var dots: Items;
  for (var first = 0u; first < OWNED; first += UNROLLED) {
#for o in 0..UNROLLED
    let kept${o} = ${KEPT}_kept[first + ${o}u];
  #for j in 0..LANES
    let streamed${o}_${j} = ${STREAMED}_streamed(run, ${j}u, first + ${o}u);
    #for c in 0..4
      #for i in 0..4
        #define DOT BY_KEYS ? "dots[${j}][${i}]" : "dots[${j / 4 * 4 + i}][${j % 4}]"
    DOT = fma(kept${o}[${i}][${c}], streamed${o}_${j}[${c}], DOT);
      #end
    #end
  #end
#end
  }
  return sum_from_partners(dots, thread);
}
