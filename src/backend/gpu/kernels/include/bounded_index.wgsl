// A negative index counts from the end, and one that is then outside the axis is clamped.
fn bounded_index(index: i32, size: u32) -> u32 {
  return u32(clamp(select(index, index + i32(size), index < 0), 0, i32(size) - 1));
}
