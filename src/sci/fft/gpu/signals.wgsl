// Where a line of a StockhamPass lies, and what its Source and Sink do.

struct Line {
  exists: bool,
  source: u32,  // the signal's start in x
  first_read: u32,
  sink: u32,
  first_written: u32,
  phase: u32,
}

// A line past the end reads the last one's points and writes nothing.
fn locate(wanted: u32) -> Line {
  let number = min(wanted, p.lines - 1u);
#if READS_ACROSS
  let i = number % p.inner;
  let j = number / p.inner % p.per_signal;
  let outer = number / p.inner / p.per_signal;
  let phase = ${TURNED ? "j % p.done" : "0u"};
  return Line(wanted < p.lines, x_at(outer, 0u, i), j, out_at(outer, 0u, i), (j - phase) * LENGTH + phase, phase);
#else
  return Line(wanted < p.lines, x_at(number, 0u, 0u), 0u, out_at(number, 0u, 0u), 0u, 0u);
#end
}

fn stored_point(line: Line, point: u32) -> vec2f {
  let value = x_load(line.source + point * p.x_stride1);
#if SOURCE == "real"
  return vec2(value, 0.0);
#else
  return vec2(value.x, value.y * p.input_sign);
#end
}

fn half_turn(k: u32) -> vec2f {
  return root(k, ${2 * LENGTH}u, half_pi / ${2 * LENGTH}.0);
}

// Without branches, so that a thread's reads are all in flight together.
fn read_point(line: Line, r: u32) -> vec2f {
  let wanted = line.first_read + r * p.per_signal;
  let point = ${has_before ? "min(wanted, p.present - 1u)" : "wanted"};
#if SOURCE == "mirrored"
  let stored = stored_point(line, min(point, p.period - point));
  let value = select(stored, conjugate(stored), 2u * point > p.period);
#elif SOURCE == "twisted"
  let parts = vec2(1.0, f32(r != 0u));
  let value = twist(stored_point(line, r) * parts, stored_point(line, LENGTH - r) * parts, half_turn(r));
#else
  let value = stored_point(line, point);
#end
#if has_before
  return select(vec2f(), times(value, before_load(before_at(point))), wanted == point);
#else
  return value;
#end
}

fn write_term(line: Line, r: u32, term: vec2f) {
  let point = line.first_written + r * p.done;
  if !line.exists || point >= p.kept { return; }
#if has_after
  let value = times(conjugate(term), after_load(after_at(point)));
#else
  let value = term;
#end
  let scaled = value * vec2(p.real_scale, p.imaginary_scale);
  out_store(line.sink + point * p.out_stride1, scaled${SINK == "real" ? ".x" : ""});
}
