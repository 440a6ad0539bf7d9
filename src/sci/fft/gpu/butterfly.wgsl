// dftR, the transform of R points in registers. It calls those of R's factors.

#define FACTOR R > 4 && R % 4 == 0 ? 4 : R > 2 && R % 2 == 0 ? 2 : R > 3 && R % 3 == 0 ? 3 : 1
#define REST R / FACTOR

#for k in 0..R
const root${R}_${k} = vec2f(cos(half_pi * ${4 * k}.0 / ${R}.0), -sin(half_pi * ${4 * k}.0 / ${R}.0));
#end

fn dft${R}(v: array<vec2f, R>) -> array<vec2f, R> {
#if R == 2
  return array(v[0] + v[1], v[0] - v[1]);
#elif FACTOR > 1
  #for j in 0..REST
  let column${j} = dft${FACTOR}(array(
    #for r in 0..FACTOR
    v[${j + r * REST}],
    #end
  ));
  #end
  #for q in 0..FACTOR
  let row${q} = dft${REST}(array(
    #for j in 0..REST
      #if j * q == 0
    column${j}[${q}],
      #elif 4 * j * q == R
    -times_i(column${j}[${q}]),
      #else
    times(column${j}[${q}], root${R}_${j * q}),
      #end
    #end
  ));
  #end
  return array(
  #for k in 0..R
    row${k % FACTOR}[${k / FACTOR}],
  #end
  );
#else
  // A prime. Pairing each point with its mirror image halves the products.
  #for r in 1..R / 2 + 1
  let sum${r} = v[${r}] + v[${R - r}];
  let difference${r} = v[${r}] - v[${R - r}];
  #end
  #for q in 0..R / 2 + 1
  let even${q} = v[0]
    #for r in 1..R / 2 + 1
    + sum${r} * root${R}_${q * r % R}.x
    #end
  ;
    #if q > 0
  let odd${q} = times_i(difference1 * root${R}_${q}.y
      #for r in 2..R / 2 + 1
    + difference${r} * root${R}_${q * r % R}.y
      #end
  );
    #end
  #end
  return array(
    even0,
  #for q in 1..R
    even${min(q, R - q)} ${2 * q < R ? "+" : "-"} odd${min(q, R - q)},
  #end
  );
#end
}
