// NAME(y, x)[i][j]: the dot product of row 4y + i of RESIDENT and row 4x + j of STREAMED.

fn NAME(y: u32, x: u32) -> mat4x4f {
  var dots = mat4x4f();
#define UNROLLED UNROLL && QUADS % 4 == 0 ? 4 : 1
  for (var quad = 0u; quad < QUADS; quad += UNROLLED) {
#for u in 0..UNROLLED
    {
      let resident = ${RESIDENT}_block(y, quad + ${u}u);
      let streamed = transpose(${STREAMED}_block(x, quad + ${u}u));
  #for lane in 0..4
    #for i in 0..4
      dots[${i}] = fma(vec4(resident[${i}][${lane}]), streamed[${lane}], dots[${i}]);
    #end
  #end
    }
#end
  }
  return dots;
}
