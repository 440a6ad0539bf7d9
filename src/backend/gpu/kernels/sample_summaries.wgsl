// Summarises a long row of logits for sample.wgsl, in parts of PART tokens, a workgroup each.

#include "include/sample_tokens.wgsl"
#include "include/logit_summary.wgsl"

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = group_index(id);
  if group >= p.groups { return; }
  row = group / p.parts;
  penalty = settings_load(settings_at(row, 5u));
  let part = group % p.parts;
  let summary = summarise(part * PART, min((part + 1u) * PART, p.vocabulary), thread);
  if thread == 0u {
    summaries_store4(summaries_at(row, part, 0u), 4,
                     vec4(bitcast<vec3u>(vec3(summary.largest, summary.total)), summary.best));
  }
}
