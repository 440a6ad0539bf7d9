// Statements: adds the rows of STREAMED's tile, weighted by the [query][key] array FROM, to the
// fragments SUMS0, SUMS1, …

#for j in 0..ACROSS
  {
  #if BY_KEYS
    let by = coopLoad<Left>(&FROM[${j * FRAGMENT * (ROWS / 8 + 1)}u + warp / ABREAST * FRAGMENT_OCTETS], ${ROWS / 8 + 1}u);
  #else
    let by = coopLoadT<Left>(&FROM[weights_at(warp, ${j}u)], ${WEIGHT_PITCH}u);
  #end
  #for d in 0..OWN_DEPTH
    let at${d} = ${j * FRAGMENT}u * ${STREAMED}_tile_pitch + own_fragment(warp, ${d}u) * FRAGMENT_OCTETS;
    let streamed${d} = coopLoadT<Right>(&${STREAMED}_tile[at${d}], ${STREAMED}_tile_pitch);
    ${SUMS}${d} = coopMultiplyAdd(by, streamed${d}, ${SUMS}${d});
  #end
  }
#end
