#include "call.h"

#include <algorithm>

#include "host.h"

namespace weft::web {
namespace {

class HostSource final : public ByteSource {
 public:
  explicit HostSource(const Json& source)
      : ByteSource(source["name"].as_string(), source["size"].as<uint64_t>()),
        id_(source["id"].as<int32_t>()) {}
  ~HostSource() override { weft_host_release(id_); }

 private:
  void read_range(uint64_t offset, std::span<std::byte> destination) const override {
    if (!weft_host_read(id_, static_cast<double>(offset), destination.data(), destination.size())) {
      fail<NotFoundError>(name(), "cannot read the file; it may have been changed or deleted");
    }
  }

  int32_t id_;
};

}  // namespace

void post(const Json& message) {
  const std::string text = message.dump();
  weft_host_post(text.data(), text.size());
}

Call::Call(int32_t id, const Json& request) : id_(id), arguments_(request["args"]) {
  const Json sources = request["sources"];
  for (const Json& source : sources.items()) {
    sources_.push_back(std::make_shared<HostSource>(source));
  }
}

std::shared_ptr<const ByteSource> Call::bytes(const Json& argument) const {
  return sources_.at(argument["$source"].as<uint32_t>());
}

void Call::emit(Json item) const { post(Json::object({{"id", id_}, {"item", std::move(item)}})); }

Json Call::attach(std::span<const std::byte> bytes) const { return attach_as("u8", bytes); }

Json Call::attach(std::span<const float> values) const {
  return attach_as("f32", std::as_bytes(values));
}

Json Call::attach_as(std::string_view type, std::span<const std::byte> bytes) const {
  return Json::object(
      {{"$array", weft_host_attach(id_, bytes.data(), bytes.size())}, {"type", type}});
}

std::suspend_always Call::until(std::function<bool()> ready) {
  ready_ = std::move(ready);
  return {};
}

Call::Reading Call::read(const Tensor& tensor) {
  auto readback = std::make_shared<Readback>(tensor);
  tensor.device().flush();
  return {until([readback] { return readback->ready(); }), readback};
}

bool Call::may_resume() {
  if (std::ranges::any_of(used_, &Object::closed)) throw ClosedError();
  if (ready_ && !ready_()) return false;
  ready_ = nullptr;
  return true;
}

}  // namespace weft::web
