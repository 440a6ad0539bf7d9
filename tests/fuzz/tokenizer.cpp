#include "fuzz/inputs.h"
#include "fuzz/targets.h"

namespace weft::fuzz {
namespace {

void run_tokenizer(std::string_view input) {
  Parts parts = split_parts(input);
  exercise(Tokenizer::load(*as_files(parts)), parts["text"]);
}

constexpr const char* byte_level_json = R"json({"normalizer":{"type":"NFC"},
"added_tokens":[{"id":7,"content":"<s>","special":true,"lstrip":true,"rstrip":true},
 {"id":8,"content":"cat","single_word":true,"normalized":true}],
"pre_tokenizer":{"type":"Sequence","pretokenizers":[{"type":"Digits","individual_digits":true},
 {"type":"Split","pattern":{"Regex":"(?i:'s)|\\p{L}+|[^\\s\\d]{1,3}|\\s+(?!\\S)"},
  "behavior":"Isolated","invert":false},
 {"type":"ByteLevel","add_prefix_space":false,"use_regex":false}]},
"post_processor":{"type":"TemplateProcessing","single":[{"SpecialToken":{"id":"<s>"}},
 {"Sequence":{}}],"special_tokens":{"<s>":{"ids":[7]}}},"decoder":{"type":"ByteLevel"},
"model":{"type":"BPE","ignore_merges":true,"merges":["t h",["th","e"]],
 "vocab":{"t":0,"h":1,"e":2,"th":3,"the":4,"\u0120":5,"a":6}}})json";

constexpr const char* metaspace_json = R"({"pre_tokenizer":{"type":"Metaspace",
 "replacement":"\u2581","prepend_scheme":"first","split":false},
"decoder":{"type":"Sequence","decoders":[{"type":"Replace","pattern":{"String":"\u2581"},
 "content":" "},{"type":"ByteFallback"},{"type":"Fuse"},
 {"type":"Strip","content":" ","start":1,"stop":0}]},
"model":{"type":"BPE","byte_fallback":true,"fuse_unk":true,"unk_token":"<unk>",
 "vocab":{"<unk>":0,"<s>":1,"\u2581":2,"t":3,"\u2581t":4,"<0x0A>":5},"merges":["\u2581 t"]}})";

constexpr const char* llama_settings = R"({"tokenizer_class":"LlamaTokenizer","legacy":true,
"add_bos_token":true,"bos_token":"<s>","additional_special_tokens":["hat"],
"added_tokens_decoder":{"1":{"content":"<s>","special":true}},
"chat_template":[{"name":"default","template":"a"}]})";

Seeds tokenizer_seeds() {
  Seeds seeds;
  const auto add = [&](Parts parts) {
    parts["text"] = sample_text;
    seeds.push_back(join_parts(parts));
  };
  add(written_folder([](const auto& folder) { sample_tokenizer().save(folder); }));
  add({{"tokenizer.json", byte_level_json}});
  add({{"tokenizer.json", metaspace_json}});
  add({{"tokenizer.json", metaspace_json}, {"tokenizer_config.json", llama_settings}});
  add({{"tokenizer.model", sample_sentencepiece()}});
  add({{"tokenizer.model", sample_sentencepiece()}, {"tokenizer_config.json", llama_settings}});
  add({{"vocab.json", R"({"t":0,"h":1,"e":2,"th":3,"the":4,"<|endoftext|>":5})"},
       {"merges.txt", "#version: 0.2\nt h\r\nth e\n"},
       {"added_tokens.json", R"({"<s>":6})"},
       {"special_tokens_map.json", R"({"pad_token":{"content":"</s>","lstrip":true}})"}});
  return seeds;
}

}  // namespace

const Target tokenizer_target{"tokenizer", run_tokenizer, tokenizer_seeds};

}  // namespace weft::fuzz
