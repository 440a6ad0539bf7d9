// Attention for an empty cache reads k and v as they are. A second set of workgroups stores them in
// the cache meanwhile, which saves a dispatch.

fn fill_cache(first_row: u32, thread: u32) {
  if head % p.group_size != 0u { return; }
  let key_head = head / p.group_size;
  const octets = ${(D + 7) / 8}u;
  for (var piece = thread; piece < ROWS * octets; piece += THREADS) {
    let row = first_row + piece / octets;
    let column = piece % octets * 8u;
    let count = select(0, left(D, column), row < p.queries);
    let slot = slot_of(sequence, row);
    let key = k_load8(k_spot(row, column), count);
    let value = v_load8(v_spot(row, column), count);
    cached_keys_store8(cached_keys_at(key_head, slot, column), count, key);
    cached_values_store8(cached_values_at(key_head, slot, column), count, value);
  }
}
