// The matrix units' types. A kernel has WARPS subgroups of the widest size that the adapter may
// choose; if it chooses narrower ones, the extra subgroups repeat the work of the first.

alias Left = coop_mat${FRAGMENT}x${FRAGMENT}<f16, A>;
alias Right = coop_mat${FRAGMENT}x${FRAGMENT}<f16, B>;
alias Sums = coop_mat${FRAGMENT}x${FRAGMENT}<f32, C>;

#define THREADS WARPS * SUBGROUP_MAX
// Workgroup arrays hold vectors of four, so offsets and pitches count those.
#define FRAGMENT_QUADS FRAGMENT / 4
