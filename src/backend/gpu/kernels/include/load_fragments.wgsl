// Statements: reads the workgroup's rows of the tensor X into the fragments X0, X1, …

#for pass in 0..PASSES
  #for octet in 0..OCTETS
  set_own_weights(thread, ${octet}u, ${X}_row_octet(work.first_row + thread / SHARERS,
                                                   ${pass * BLOCK}u + own_column(thread, ${octet}u)));
  #end
  workgroupBarrier();
  #for d in pass * ACROSS..min(DEPTH, (pass + 1) * ACROSS)
  let ${X}${d} = coopLoadT<Left>(&weights[weights_at(warp, ${d % ACROSS}u)], ${WEIGHT_PITCH}u);
  #end
  workgroupBarrier();
#end
