// The matrix units' types. A kernel has WARPS subgroups of the widest size that the adapter may
// choose; if it chooses narrower ones, the extra subgroups repeat the work of the first.

alias Left = coop_mat${FRAGMENT}x${FRAGMENT}<f16, A>;
alias Right = coop_mat${FRAGMENT}x${FRAGMENT}<f16, B>;
alias Sums = coop_mat${FRAGMENT}x${FRAGMENT}<f32, C>;

#define THREADS WARPS * SUBGROUP_MAX
// Offsets and pitches count the 16-byte entries of workgroup arrays: four f32, or eight packed f16.
#define FRAGMENT_OCTETS FRAGMENT / 8
#define FRAGMENT_QUADS FRAGMENT / 4
