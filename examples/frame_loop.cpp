// Loads a model and generates inside a 60 Hz loop, as a game would, and reports the longest time
// that a frame spent in Weft.
// Usage: frame_loop [MODEL [PROMPT [DEVICE]]]
#include <weft/weft.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>

namespace {

/// Weft's share of a frame. Nothing in it waits.
class Narrator {
 public:
  Narrator(std::string model, std::string prompt, const weft::Device& device)
      : prompt_(std::move(prompt)), loading_(weft::start_loading(std::move(model), {device})) {}

  bool done() const { return done_; }

  /// The text that is new in this frame.
  std::string update() {
    if (!writing_) {
      std::optional<weft::LoadedModel> model = loading_.take();
      if (!model) return "";
      writing_ = weft::start_generating(std::move(*model), prompt_, {.max_tokens = 48});
      return prompt_;
    }
    weft::TextUpdate update = writing_->poll();
    done_ = update.finish_reason.has_value();
    return std::move(update.text.content);
  }

 private:
  std::string prompt_;
  weft::LoadJob loading_;
  std::optional<weft::TextJob> writing_;
  bool done_ = false;
};

}  // namespace

int main(int argc, char** argv) try {
  using Clock = std::chrono::steady_clock;
  constexpr auto frame_time = std::chrono::nanoseconds(1'000'000'000 / 60);

  // Opening a device blocks, so it belongs to start-up.
  const weft::Device device = weft::Device::open(argc > 3 ? argv[3] : "auto");
  weft::set_gpu_budget(device, {.milliseconds = 2});
  weft::set_cpu_threads(std::max(weft::cpu_threads() - 1, 1));  // leaves a core to the frames
  weft::set_log_level(weft::LogLevel::warning);

  std::optional<Narrator> narrator;
  Clock::duration longest{};
  int frames = 0;
  for (auto start = Clock::now(); !narrator || !narrator->done(); start += frame_time, ++frames) {
    std::this_thread::sleep_until(start);
    const auto before = Clock::now();
    if (!narrator) {
      narrator.emplace(argc > 1 ? argv[1] : "openai-community/gpt2",
                       argc > 2 ? argv[2] : "The old lighthouse keeper", device);
    }
    const std::string text = narrator->update();
    longest = std::max(longest, Clock::now() - before);
    std::cout << text << std::flush;  // an app would draw here
  }
  std::cout << "\n\n"
            << frames << " frames; the longest spent "
            << std::chrono::duration<double, std::milli>(longest).count() << " ms in Weft\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
