// The cache slot of a position. Whatever the page table holds, it is inside the cache.
fn slot_of(of_sequence: u32, position: u32) -> u32 {
  let page = page_table_load(page_table_at(of_sequence, min(position / PAGE_SIZE, p.pages - 1u)));
  return min(u32(max(page, 0)) * PAGE_SIZE + position % PAGE_SIZE, p.slots - 1u);
}
