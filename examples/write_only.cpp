// The control that the Deep Delta Learning paper lacks: X + beta k vᵀ writes, and never erases.
// This program has all of weft's commands, and two more architectures:
//
//   write_only compare --data input.txt --out runs/control --arch baseline,ddl,write-only
#include <weft/command_line.h>
#include <weft/weft.h>

class WriteOnly : public weft::Ddl {
 public:
  WriteOnly(const weft::ModelSizes& sizes, const weft::Device& device, uint64_t seed,
            const std::string& variant)
      : Ddl(weft::DdlConfig::from(variant, sizes), device, seed) {}

  /// Nothing is erased, so the state may only grow.
  std::vector<weft::nn::NamedTensor> metrics() const override {
    return {{"state_rms", sqrt(mean(square(last_state_)))}};
  }

  std::vector<weft::nn::NamedTensor> diagnostics(const weft::Tensor& ids) const override {
    std::vector<weft::nn::NamedTensor> all = Ddl::diagnostics(ids);
    // These two describe the erasing.
    std::erase_if(all, [](const weft::nn::NamedTensor& value) {
      return value.name.starts_with("eigenvalue/") || value.name.starts_with("determinant/");
    });
    return all;
  }

 private:
  weft::Tensor update(const weft::Tensor& state, const weft::nn::DeltaTerms& terms) const override {
    const weft::Tensor write = unsqueeze(terms.beta(), -1) * terms.k();               // (B, T, d)
    weft::Tensor next = state + unsqueeze(write, -1) * unsqueeze(terms.value(), -2);  // (…, d, d_v)
    if (is_training()) last_state_ = detach(next);
    return next;
  }

  mutable weft::Tensor last_state_;
};

/// It takes the state and the settings of one of the paper's architectures.
void add_control(const std::string& name, const std::string& variant) {
  weft::register_architecture<WriteOnly>(name, weft::architecture_settings(variant), variant);
}

int main(int argc, char** argv) {
  add_control("write-only", "ddl");
  add_control("write-only-cc-ec", "ddl-cc-ec");
  return weft::run_command_line(argc, argv);
}
