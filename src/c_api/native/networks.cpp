#include <vector>

#include "c_api/native/boundary.h"
#include "c_api/native/caller_memory.h"
#include "weft/nn/network.h"

using weft::c_api::Call;
using weft::c_api::guarded;

struct weft_network {
  weft::Device device;
  std::unique_ptr<weft::nn::Sequential> layers;
  weft::Shape output_shape;
  std::vector<float> output;
};

namespace {

weft_network* new_network(const std::shared_ptr<const weft::ByteSource>& source,
                          const weft_device* device) {
  const weft::Device home = device != nullptr ? device->device : weft::Device::cpu();
  return new weft_network{home, weft::nn::load_network(source, {home, weft::DType::f32})};
}

weft::Tensor tensor_from(Call call, const weft_array& array, const weft::Device& device) {
  if (array.type != WEFT_ARRAY_F32 && array.type != WEFT_ARRAY_I32) {
    call.refuse("{} is not a type of array", array.type);
  }
  if (array.rank < 0 || array.rank > weft::Shape::max_rank) {
    call.refuse("the rank must be from 0 to {}, not {}", weft::Shape::max_rank, array.rank);
  }
  const weft::Shape shape(call.array(array.shape, array.rank, "shape"));
  const std::span words =
      call.array(static_cast<const uint32_t*>(array.data), shape.numel(), "data");
  return weft::Tensor::from_bytes(
      std::as_bytes(words), shape,
      array.type == WEFT_ARRAY_F32 ? weft::DType::f32 : weft::DType::i32, device);
}

}  // namespace

weft_status weft_network_load(const char* path, const weft_device* device, weft_network** network) {
  return guarded(__func__, [&](Call call) {
    weft_network*& loaded = call.result(network, "network");
    const std::string_view utf8 = call.text(path, "path");
    loaded =
        new_network(weft::ByteSource::from_file(std::u8string(utf8.begin(), utf8.end())), device);
  });
}

weft_status weft_network_load_memory(const void* data, size_t size, const weft_device* device,
                                     weft_network** network) {
  return guarded(__func__, [&](Call call) {
    weft_network*& loaded = call.result(network, "network");
    const std::span bytes = call.array(static_cast<const char*>(data), size, "data");
    loaded = new_network(std::make_shared<weft::c_api::CallerMemory>("memory", bytes), device);
  });
}

weft_status weft_network_run(weft_network* network, const weft_array* input, weft_array* output) {
  return guarded(__func__, [&](Call call) {
    weft_array& result = call.required(output, "output");
    weft_network& handle = call.required(network, "network");
    const weft::NoGrad no_grad;
    const weft::Tensor y =
        (*handle.layers)(tensor_from(call, call.required(input, "input"), handle.device));
    handle.output = y.to_vector();
    handle.output_shape = y.shape();
    result = {handle.output.data(), handle.output_shape.begin(), y.rank(), WEFT_ARRAY_F32};
  });
}

void weft_network_free(weft_network* network) { weft::c_api::free_later(network); }
