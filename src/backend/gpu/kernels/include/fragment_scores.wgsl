// Statements: the dot products of the fragments KEPT0, KEPT1, … with the rows of STREAMED's tile, stored
// in the array INTO as [query][key].

#for j in 0..ACROSS
  {
    var dots = Sums();
  #for d in 0..DEPTH
    let streamed${d} = coopLoad<Right>(&${STREAMED}_tile[${j * FRAGMENT}u * ${STREAMED}_tile_pitch + ${d * FRAGMENT_OCTETS}u],
                                       ${STREAMED}_tile_pitch);
    dots = coopMultiplyAdd(${KEPT}${d}, streamed${d}, dots);
  #end
  #if BY_KEYS
    coopStore(dots, &INTO[${j * FRAGMENT * (ROWS / 4 + 1)}u + warp * FRAGMENT_QUADS], ${ROWS / 4 + 1}u);
  #else
    coopStoreT(dots, &INTO[scores_at(warp, ${j}u)], ${SCORE_PITCH}u);
  #end
  }
#end
