// Statements: multiplies each row of the fragments SUMS0, SUMS1, … by its threads' FACTOR. The result
// goes to head HEAD of the tensor OUT, which has COUNT rows; with no OUT, back into the fragments.

#for pass in 0..PASSES
  #define END min(OWN_DEPTH, (pass + 1) * OWN_ACROSS)
  #for d in pass * OWN_ACROSS..END
  coopStoreT(${SUMS}${d}, &scores[scores_at(warp, own_fragment(warp, ${d % OWN_ACROSS}u))], ${SCORE_PITCH}u);
  #end
  workgroupBarrier();
  #for octet in 0..OCTETS
  {
    let scaled = own_scores(thread, ${octet}u) * FACTOR;
    #if OUT == ""
    scores[own_scores_at(thread, ${octet}u)] = scaled[0];
    scores[own_scores_at(thread, ${octet}u) + 1u] = scaled[1];
    #else
    let row = work.first_row + thread / SHARERS;
    let column = ${pass * BLOCK}u + own_column(thread, ${octet}u);
    ${OUT}_store8(${OUT}_at(sequence, row, HEAD, column), select(0, left(D, column), row < COUNT), scaled);
    #end
  }
  #end
  workgroupBarrier();
  #if OUT == ""
    #for d in pass * OWN_ACROSS..END
  ${SUMS}${d} = coopLoadT<Sums>(&scores[scores_at(warp, own_fragment(warp, ${d % OWN_ACROSS}u))], ${SCORE_PITCH}u);
    #end
  workgroupBarrier();
  #end
#end
