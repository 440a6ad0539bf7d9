// What all the attention kernels share: where rows are, which keys a query sees, and dropout.
// Tensors are (B, rows, heads, D). With lengths, k and v are the cache, as one batch of slots.

#include "include/dropout.wgsl"
#include "include/octets.wgsl"

// What the workgroup is working on.
var<private> sequence: u32;
var<private> head: u32;
var<private> keys: u32;

fn count_keys(of_sequence: u32) -> u32 {
#if has_lengths
  return min(u32(max(lengths_load(lengths_at(of_sequence)), 0)) + p.queries, p.keys);
#else
  return p.keys;
#end
}

#if has_page_table
  #include "include/pages.wgsl"
#end

// q_row_quad(row, column), q_row_octet and so on read this head; rows past the end are zero.
#for n in 0..(has_d_out ? 4 : 3)
  #define X n == 0 ? "q" : n == 1 ? "k" : n == 2 ? "v" : "d_out"
  #define BY_KEY n == 1 || n == 2
fn ${X}_spot(row: u32, column: u32) -> u32 {
  #if !BY_KEY
  return ${X}_at(sequence, row, head, column);
  #elif has_lengths
  return ${X}_at(0u, slot_of(sequence, row), head / p.group_size, column);
  #else
  return ${X}_at(sequence, row, head / p.group_size, column);
  #end
}

fn ${X}_row_quad(row: u32, column: u32) -> vec4f {
  return ${X}_load4(${X}_spot(row, column), select(0, left(D, column), row < ${BY_KEY ? "keys" : "p.queries"}));
}

fn ${X}_row_octet(row: u32, column: u32) -> vec4u {
  return ${X}_halves(${X}_spot(row, column), select(0, left(D, column), row < ${BY_KEY ? "keys" : "p.queries"}));
}
#end

// One past the last key that any query before `query_end` sees, of `key_count`.
fn key_end(query_end: u32, key_count: u32) -> u32 {
#if CAUSAL
  return u32(max(i32(min(query_end, p.queries) + key_count) - i32(p.queries), 0));
#else
  return key_count;
#end
}

// The first query that sees `key`.
fn first_query(key: u32) -> u32 {
  return ${CAUSAL ? "u32(max(i32(key + p.queries) - i32(p.keys), 0))" : "0u"};
}

// `scores` of a query for four keys from `key` on, with `filler` for those that it does not see.
fn if_visible(scores: vec4f, query: u32, key: u32, filler: f32) -> vec4f {
  var result = select(vec4(filler), scores, first_lanes(left(key_end(query + 1u, keys), key)));
#if has_key_mask
  let mask = key_mask_load4(key_mask_at(sequence, key), left(keys, key));
  result = select(result, vec4(filler), mask == vec4(0));
#end
  return result;
}

// Dropout's factors for a query and the eight keys around `key`.
fn kept8(query: u32, key: u32) -> mat2x4f {
  return dropout_factors(key / 8u, ((p.first_sequence + sequence) * p.heads + head) * p.queries + query);
}

fn kept4(query: u32, key: u32) -> vec4f {
  let factors = kept8(query, key);
  return select(factors[0], factors[1], key % 8u != 0u);
}

struct Work {
  sequence: u32,
  head: u32,
  // Of the workgroup's ROWS resident rows: queries or, under BY_KEYS, keys.
  first_row: u32,
  keys: u32,
}

// Any more workgroups are those of fill_cache.wgsl.
fn attending_groups() -> u32 {
  return p.groups / ${has_cached_keys ? 2 : 1}u;
}

// Also sets the private copies. Loop bounds must come from the result, which is known to be uniform.
fn choose_work(group: u32) -> Work {
  let heads = ${BY_KEYS ? "p.heads / p.group_size" : "p.heads"};
  let tiles = ceil_div(${BY_KEYS ? "p.keys" : "p.queries"}, ROWS);
  let each_tile = attending_groups() / tiles;
  // Under a causal mask tiles differ in length, and the long ones should start first.
  let tile = ${BY_KEYS ? "group / each_tile" : "tiles - 1u - group / each_tile"};
  let which = group % each_tile / heads;
  let work = Work(which, group % heads * ${BY_KEYS ? "p.group_size" : "1u"}, tile * ROWS, count_keys(which));
  sequence = work.sequence;
  head = work.head;
  keys = work.keys;
  return work;
}
