// Trains an ancestor on several texts, tunes one member on each, and shows who leads the council.
// Usage: council [FILE FILE...]. Without files it makes up three small texts.
#include <weft/weft.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>

namespace {

struct Text {
  std::string name, content;
};

std::vector<Text> made_up_texts() {
  const std::string days[] = {"monday", "tuesday", "wednesday", "thursday", "friday"};
  const std::string words[] = {"RED", "GREEN", "BLUE", "GOLD", "BLACK", "WHITE"};
  std::vector<Text> texts = {{"counting"}, {"days"}, {"colours"}};
  std::mt19937 random(1);
  for (int line = 0; line < 300; ++line) {
    const auto first = random() % 4;
    for (auto n = first; n < first + 6; ++n) texts[0].content += std::to_string(n) + ", ";
    texts[0].content += "go\n";
    texts[1].content += "after " + days[first] + " comes " + days[first + 1] + "\n";
    const std::string& word = words[random() % 6];
    texts[2].content.append(word).append(" IS ").append(word).append("!\n");
  }
  return texts;
}

Text read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {path, weft::TextTraining::decode({std::istreambuf_iterator<char>(file), {}})};
}

void finish(weft::TextTraining& training, const std::string& name) {
  weft::StepMetrics last;
  while (!training.done()) last = training.step();
  std::cout << name << ": held-out loss " << *last.val_loss << " after " << last.step << " steps\n"
            << std::flush;
}

/// Prints a continuation, and under each character the letter of the member that weighed most.
void show(const weft::Council& council, const weft::Tokenizer& tokenizer, const Text& source) {
  std::vector<int32_t> prompt = tokenizer.encode(source.content);
  prompt.resize(8);
  const auto printable = [&](int32_t id) {
    const std::string_view character = tokenizer.token_bytes(id);
    return static_cast<unsigned char>(character[0]) < ' ' ? "/" : std::string(character);
  };
  std::string text, leaders(prompt.size(), ' ');
  for (const int32_t id : prompt) text += printable(id);

  const weft::GenerationConfig config{
      .max_tokens = 64, .sampling = weft::Sampling{.temperature = 0.7}, .seed = 0};
  std::vector<float> shares(council.members().size());
  for (weft::CouncilGenerator writer(council, prompt, config); !writer.done();) {
    const weft::CouncilToken token = writer.step();
    text += printable(token.step.token_id);
    leaders +=
        static_cast<char>('A' + (std::ranges::max_element(token.weights) - token.weights.begin()));
    for (size_t i = 0; i < shares.size(); ++i) shares[i] += token.weights[i] / config.max_tokens;
  }
  std::cout << "\nFrom the start of " << source.name << "\n"
            << text << "\n"
            << leaders << "\nmean weights:";
  for (const float share : shares) std::cout << " " << share;
  std::cout << "\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 2 || argc > 27) {
    std::cerr << "usage: " << argv[0] << " [FILE FILE...], with 2 to 26 text files\n";
    return 2;
  }
  std::vector<Text> texts = argc == 1 ? made_up_texts() : std::vector<Text>();
  for (int i = 1; i < argc; ++i) texts.push_back(read_text(argv[i]));
  std::cout.precision(2);

  // The ancestor sees every text, so it has a token for every character.
  std::string everything;
  for (const Text& text : texts) everything += text.content;
  weft::TextTraining ancestor(everything, {.steps = argc == 1 ? 500 : 1000},
                              weft::Device::automatic());
  finish(ancestor, "ancestor");

  const weft::TrainConfig tuning{.freeze = {{"embeddings"}}, .steps = argc == 1 ? 150 : 300};
  std::vector<std::shared_ptr<weft::Transformer>> models;
  std::vector<weft::CouncilMember> members;
  for (const Text& text : texts) {
    weft::TextTraining member(text.content, tuning, *ancestor.model(), ancestor.tokenizer());
    finish(member, static_cast<char>('A' + members.size()) + (" = " + text.name));
    members.push_back({text.name, models.emplace_back(member.model()).get()});
  }

  const weft::Council council(members);
  for (const Text& text : texts) show(council, ancestor.tokenizer(), text);
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
