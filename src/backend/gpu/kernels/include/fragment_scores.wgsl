// Statements: the dot products of the fragments KEPT0, KEPT1, … with the rows of STREAMED's tile, stored
// in the array INTO as [query][key].

#for j in 0..OWN_ACROSS
  {
    let across = own_fragment(warp, ${j}u);
    var dots = Sums();
  #for d in 0..DEPTH
    let streamed${d} = coopLoad<Right>(&${STREAMED}_tile[across * FRAGMENT * ${STREAMED}_tile_pitch + ${d * FRAGMENT_OCTETS}u],
                                       ${STREAMED}_tile_pitch);
    dots = coopMultiplyAdd(${KEPT}${d}, streamed${d}, dots);
  #end
  #if BY_KEYS
    coopStore(dots, &INTO[across * ${FRAGMENT * (ROWS / 4 + 1)}u + warp / ABREAST * FRAGMENT_QUADS], ${ROWS / 4 + 1}u);
  #else
    coopStoreT(dots, &INTO[scores_at(warp, across)], ${SCORE_PITCH}u);
  #end
  }
#end
