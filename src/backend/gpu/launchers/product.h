// What the launchers of matrix products share.
#pragma once

#include "backend/gpu/launchers/common.h"
#include "core/formulas.h"

namespace weft::gpu {

/// The tensors of a product, with the axes g (batch), m, n and k.
inline std::vector<Labelled> all_tensors(MatmulArgs& args) {
  return {{&args.out, "gmn"},      {&args.bias, "n"},
          {&args.residual, "gmn"}, {&args.pre_activation, "gmn"},
          {&args.a, "gmk"},        {&args.b, "gkn"}};
}

/// The axes that may be cut. A gate pairs columns from both halves of b.
inline std::string_view axes_to_cut(const MatmulArgs& args) { return args.gated ? "gm" : "gmn"; }

/// What kernels/include/epilogue.wgsl needs. `pairs_columns` orders b's columns for a gate, which
/// this launch or a later one applies.
inline Launch& add_epilogue(Launch& launch, const MatmulArgs& args, Vectors vectors,
                            bool pairs_columns) {
  return launch.input("bias", args.bias, vectors)
      .input("residual", args.residual, vectors)
      .output("pre_activation", args.pre_activation, vectors)
      .output("out", args.out, args.gated ? Vectors() : vectors)
      .define("ACTIVATION",
              std::string(formula_info(activation_formula(args.activation)).expression))
      .define("GATED", args.gated)
      .define("PAIRED", pairs_columns)
      .integer("m", args.out.size(1))
      .integer("n", args.b.size(2));
}

bool suits_matvec(const Context& context, const MatmulArgs& args);
/// Whether matvec() can apply the norm itself.
bool matvec_takes_norm(const MatmulArgs& args);
void matvec(Context& context, MatmulArgs args);

}  // namespace weft::gpu
