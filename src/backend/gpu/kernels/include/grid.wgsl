// A custom kernel's grid. Its workgroups are launched as one list, which may hold a few too many.

fn is_in_grid(id: vec3u) -> bool {
  return group_index(id) < p.groups;
}

// From the built-in workgroup_id. Outside the grid, z is past its end.
fn grid_position(id: vec3u) -> vec3u {
  let index = group_index(id);
  return vec3(index % p.grid_x, index / p.grid_x % p.grid_y, index / p.grid_x / p.grid_y);
}
