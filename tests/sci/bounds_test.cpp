// The kernels of sci stay inside their tensors, whatever they are given to index with.
#include "support/checked_gpu.h"
#include "support/devices.h"
#include "support/tensors.h"
#include "weft/sci.h"

namespace weft::test {
namespace {

class SciBounds : public DeviceTest {};
// The checked device is its own, so one run serves.
WEFT_ON_FORMS(SciBounds, std::vector<std::string>(gpu_forms().empty() ? 0 : 1, "full"));

TEST_P(SciBounds, PivotsPlacesAndSparseIndices) {
  const Device gpu = checked_gpu();
  const Tensor x = random_tensor({8, 8}, 1, gpu), wild = wild_indices({8}, gpu);
  EXPECT_NO_THROW(linalg::lu_solve({x, wild}, x));

  const sparse::TwoFourMatrix halved(slice(x, 1, 0, 4), cast(reshape(wild, {8, 1}), DType::u32));
  EXPECT_NO_THROW(sparse::matmul(halved, x));
  EXPECT_NO_THROW(sparse::matmul(halved, select(x, 0, 0)));

  const Tensor values = select(x, 0, 0), tame = arange(8, DType::i32, gpu);
  EXPECT_THROW(sparse::Matrix::coo(values, tame, wild, {8, 8}), IndexError);
  EXPECT_THROW(sparse::Matrix::csr(values, tame, wild, {7, 8}), InputError);
}

}  // namespace
}  // namespace weft::test
