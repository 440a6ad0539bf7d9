// What the kernels that multiply a tile share. pattern.h says what a tile is.

#include "sparse/gpu/numbers.wgsl" NAME="values", WRITES=0
#include "sparse/gpu/numbers.wgsl" NAME="x", WRITES=0
#include "sparse/gpu/numbers.wgsl" NAME="y", WRITES=1
#include "sparse/gpu/numbers.wgsl" NAME="carries", WRITES=1

// It finishes the rows before last_row, and carries over what it holds of that one.
struct Tile {
  number: u32,
  first_row: u32,
  last_row: u32,
  first_entry: u32,
  end_entry: u32,
}

fn tile_of(number: u32) -> Tile {
  let first_row = u32(first_rows_load(p.first_rows_offset + number));
  let last_row = u32(first_rows_load(p.first_rows_offset + number + 1u));
  let end = min((number + 1u) * STEPS, p.total_steps);
  return Tile(number, first_row, last_row, number * STEPS - first_row, end - last_row);
}

// The entries of a row that lie in the tile, as the first and the end.
fn span_of(tile: Tile, row: u32) -> vec2u {
  let rows = min(vec2(row, row + 1u), vec2(tile.last_row)) - p.first_row + p.starts_offset;
  let first = max(u32(starts_load(rows.x)), tile.first_entry);
  return vec2(first, select(u32(starts_load(rows.y)), tile.end_entry, row >= tile.last_row));
}

// `at` counts from p.first_entry.
fn column_of(at: u32) -> u32 {
  return u32(columns_load(p.columns_offset + at)) - p.first_column;
}

// Zero for a column that this pass does not hold. It has no branch, so loads can overlap.
fn term_of(value: NUMBER, column: u32, lane: u32) -> NUMBER {
  let held = column < p.column_count;
  let other = x_get(select(0u, column, held) * p.width + lane);
#if NUMBER == "vec2f"
  let product = value.x * other + value.y * vec2(-other.y, other.x);
#else
  let product = value * other;
#end
  return select(NUMBER(), product, held);
}

fn deliver(tile: Tile, row: u32, lane: u32, sum: NUMBER) {
  var total = sum;
  if row < tile.last_row {
    let at = (row - p.first_row) * p.width + lane;
    if p.first_column > 0u { total += y_get(at); }
    y_put(at, total);
  } else {
    let at = tile.number * p.width + lane;
    if p.first_column > 0u { total += carries_get(at); }
    carries_put(at, total);
  }
}
