#include "core/view.h"
#include "sci/gpu/launch.h"
#include "sci/sparse/kernels.h"

namespace weft::sparse {

void TwoFourProduct::on_gpu(gpu::Context& context) const {
  // Each pass takes whole words of places: as many as x's binding and a thread's loop allow.
  const auto word_bytes = static_cast<int64_t>(byte_size(x.dtype(), 32 * x.size(1)));
  const int64_t words_a_pass = std::clamp<int64_t>(
      static_cast<int64_t>(context.binding_bytes() - 512) / word_bytes, 1, 1024);
  for (int64_t word = 0; word < places.size(1); word += words_a_pass) {
    const int64_t words = std::min(words_a_pass, places.size(1) - word);
    const int64_t k = std::min(32 * words, x.size(0) - 32 * word);
    Tensor own_values = view::narrow(values, 1, 16 * word, k / 2);
    Tensor own_places = view::narrow(places, 1, word, words);
    Tensor own_x = view::narrow(x, 0, 32 * word, k);
    Tensor own_y = y;
    const auto run = [&](const gpu::Origin&) {
      const int64_t m = own_y.size(0), n = own_y.size(1);
      const bool narrow = n <= 4;
      sci::launch(context, narrow ? "sparse/gpu/two_four_rows" : "sparse/gpu/two_four_tiles")
          .input("values", own_values, gpu::quads)
          .input("places", own_places)
          .input("x", own_x, gpu::quads)
          .output("y", own_y, gpu::quads)
          .integer("m", m)
          .integer("n", n)
          .integer("k", k)
          .integer("adds", word > 0 ? 1 : 0)
          .flops(static_cast<double>(m * n * k))
          .sizes({m, n, k})
          .run(narrow ? ceil_div(m, 8) : ceil_div(m, 64) * ceil_div(n, 64));
    };
    gpu::in_pieces(context,
                   {{&own_values, "mh"}, {&own_places, "mw"}, {&own_x, "kn"}, {&own_y, "mn"}}, "mn",
                   run, static_cast<double>(y.numel() * k));
  }
}

}  // namespace weft::sparse
