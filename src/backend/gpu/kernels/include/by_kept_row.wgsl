// NAME(own, thread)[i]: COMBINE of `a` and `b`, over the lanes whose query is this lane's kept row i.

fn NAME(own: f32, thread: u32) -> vec4f {
  let each = partners_numbers(own, thread);
  var a = vec4(each[0], each[1], each[2], each[3]);
#for g in 1..LANES / 4
  {
    let b = vec4(each[${4 * g}], each[${4 * g + 1}], each[${4 * g + 2}], each[${4 * g + 3}]);
    a = ${COMBINE};
  }
#end
  return a;
}
