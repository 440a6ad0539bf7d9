// Copies and casts that work on the words of the elements.
#include "backend/gpu/launchers/elements.h"
#include "core/formulas.h"
#include "core/view.h"

namespace weft::gpu {
namespace {

bool has_64_bit_parts(const Tensor& x) { return byte_size(real_dtype(x.dtype())) == 8; }

void cast_wide(Context& context, const Tensor& source, const Tensor& out) {
  std::vector<Tensor> views = {out, source};
  const auto bound = [](const Tensor& x) { return has_64_bit_parts(x) ? as_raw_bits(x) : x; };
  in_element_pieces(context, views, [&] {
    Launch launch(context, "cast_wide");
    launch.output("out", bound(views[0]))
        .input("x", bound(views[1]))
        .define("FROM", std::string(to_string(source.dtype())))
        .define("FROM_FLOAT", is_floating(source.dtype()))
        .define("FROM_SIGNED", is_signed(source.dtype()))
        .define("TO", std::string(to_string(out.dtype())))
        .define("TO_FLOAT", is_floating(out.dtype()));
    run_by_elements(launch, views[0].shape(), 1);
  });
}

void convert_tensor(Context& context, const Tensor& source, const Tensor& out) {
  const Operand input[] = {source};
  elementwise(context, Formula::copy, input, compute_dtype(source.dtype()), out);
}

}  // namespace

Tensor as_raw_bits(const Tensor& x) {
  TensorImpl raw = x.impl();
  const auto bytes = static_cast<int64_t>(byte_size(raw.dtype));
  raw.dtype = bytes == 1 ? DType::u8 : bytes == 2 ? DType::u16 : DType::u32;
  if (bytes > 4) {
    for (int axis = 0; axis < x.rank(); ++axis) raw.strides[axis] *= bytes / 4;
    raw.offset *= bytes / 4;
    raw.shape.push_back(bytes / 4);
    raw.strides.push_back(1);
  }
  return Tensor(std::make_shared<TensorImpl>(std::move(raw)));
}

bool copy_by_words(Context& context, const Tensor& source, const Tensor& out) {
  const auto part = [](const Tensor& z, int index) {
    return view::select(view::as_real(z), -1, index);
  };
  const bool from_complex = is_complex(source.dtype());
  const bool to_complex = is_complex(out.dtype());
  if (source.dtype() == out.dtype()) {
    if (is_integer(out.dtype()) && !is_signed(out.dtype()) && !has_64_bit_parts(out)) return false;
    Tensor views[] = {source, out};
    view::merge_axes(views);
    convert_tensor(context, as_raw_bits(views[0]), as_raw_bits(views[1]));
  } else if (from_complex && to_complex) {
    cast_wide(context, view::as_real(source), view::as_real(out));
  } else if (from_complex && out.dtype() != DType::boolean) {
    convert_tensor(context, part(source, 0), out);
  } else if (!has_64_bit_parts(source) && !has_64_bit_parts(out)) {
    return false;
  } else if (from_complex) {
    const Tensor parts = view::as_real(source);
    const Tensor flags = Tensor::empty(parts.shape(), DType::boolean, out.device());
    cast_wide(context, parts, flags);
    const Operand either[] = {view::select(flags, -1, 0), view::select(flags, -1, 1)};
    elementwise(context, Formula::add, either, DType::i32, out);
  } else if (to_complex) {
    const Operand zero[] = {0};
    convert_tensor(context, source, part(out, 0));
    elementwise(context, Formula::copy, zero, DType::u32, as_raw_bits(part(out, 1)));
  } else {
    cast_wide(context, source, out);
  }
  return true;
}

}  // namespace weft::gpu
