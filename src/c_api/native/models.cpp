// Loading models, and their tokenizers.
#include <map>

#include "c_api/native/caller_memory.h"
#include "c_api/native/handles.h"
#include "io/gguf/names.h"

using weft::c_api::Call;
using weft::c_api::guarded;

namespace {

weft::LoadJobOptions load_settings(Call call, const weft_load_options& options) {
  constexpr std::optional<weft::DType> dtypes[] = {std::nullopt, weft::DType::f32, weft::DType::f16,
                                                   weft::DType::bf16};
  if (options.weights < 0 || options.weights >= std::ssize(dtypes)) {
    call.refuse("{} is not a type of weights", options.weights);
  }
  weft::LoadJobOptions settings{.dtype = dtypes[options.weights]};
  if (options.device != nullptr) settings.device = options.device->device;
  return settings;
}

/// The library knows a GGUF file by one name, whatever its own.
std::string name_in_model(const char* name) {
  if (name == nullptr) return weft::gguf::part_in_model(1, 1);
  if (!weft::gguf::has_extension(name)) return name;
  const auto part = weft::gguf::PartName::parse(name);
  return weft::gguf::part_in_model(part ? part->number : 1, part ? part->count : 1);
}

/// A load's options. Their `release` is called when this and every copy of `lease` are gone.
struct LoadRequest {
  LoadRequest(Call from, const weft_load_options* given)
      : call(from),
        options(from.options(given)),
        lease(options.user_data, [release = options.release](void* user_data) {
          if (release != nullptr) release(user_data);
        }) {}

  weft::LoadJob start(const char* name) const {
    return weft::start_loading(call.text(name, "name"), load_settings(call, options));
  }

  weft::LoadJob start(const weft_file* files, size_t count) {
    if (count == 0) call.refuse("there are no files");
    std::map<std::string, std::shared_ptr<const weft::ByteSource>> sources;
    for (const weft_file& file : call.array(files, count, "files")) {
      const std::string name = name_in_model(file.name);
      if (sources.contains(name)) call.refuse("two files are '{}'", name);
      sources[name] = std::make_shared<weft::c_api::CallerMemory>(
          file.name != nullptr ? file.name : name,
          call.array(static_cast<const char*>(file.data), file.size, "data"), lease,
          options.borrow != 0);
    }
    lease.reset();
    return weft::start_loading(weft::ModelFiles::from_sources("memory", std::move(sources)),
                               load_settings(call, options));
  }

  Call call;
  weft_load_options options;
  std::shared_ptr<void> lease;
};

template <class... Source>
weft_status start_load(const char* function, const weft_load_options* options, weft_job** job,
                       Source... source) {
  if (job != nullptr) *job = nullptr;
  return guarded(function, [&](Call call) {
    LoadRequest request(call, options);
    weft_job*& started = call.result(job, "job");
    started = new weft_job{request.start(source...)};
  });
}

template <class... Source>
weft_status load_now(const char* function, const weft_load_options* options, weft_model** model,
                     Source... source) {
  if (model != nullptr) *model = nullptr;
  return guarded(function, [&](Call call) {
    LoadRequest request(call, options);
    weft_model*& loaded = call.result(model, "model");
    weft::LoadJob job = request.start(source...);
    job.wait();
    loaded = new weft_model{job.take().value()};
  });
}

const weft::Tokenizer& tokenizer_of(Call call, const weft_model* model, uint32_t flags) {
  if ((flags & ~uint32_t{WEFT_TOKENS_NO_SPECIAL | WEFT_TOKENS_ADD_BOS}) != 0) {
    call.refuse("the flags {:#x} hold an unknown one", flags);
  }
  const std::optional<weft::Tokenizer>& tokenizer = call.required(model, "model").loaded.tokenizer;
  if (!tokenizer) weft::fail<weft::NotFoundError>(call.function, "the model has no tokenizer");
  return *tokenizer;
}

}  // namespace

weft_status weft_model_load(const char* name, const weft_load_options* options,
                            weft_model** model) {
  return load_now(__func__, options, model, name);
}

weft_status weft_model_load_memory(const weft_file* files, size_t count,
                                   const weft_load_options* options, weft_model** model) {
  return load_now(__func__, options, model, files, count);
}

weft_status weft_model_start_load(const char* name, const weft_load_options* options,
                                  weft_job** job) {
  return start_load(__func__, options, job, name);
}

weft_status weft_model_start_load_memory(const weft_file* files, size_t count,
                                         const weft_load_options* options, weft_job** job) {
  return start_load(__func__, options, job, files, count);
}

weft_status weft_model_vocab_size(const weft_model* model, int64_t* size) {
  return guarded(__func__, [&](Call call) {
    call.required(size, "size") = call.required(model, "model").loaded.model->vocab_size();
  });
}

weft_status weft_model_context_length(const weft_model* model, int64_t* length) {
  return guarded(__func__, [&](Call call) {
    call.required(length, "length") = call.required(model, "model").loaded.model->context_length();
  });
}

void weft_model_free(weft_model* model) { weft::c_api::free_later(model); }

weft_status weft_tokenize(const weft_model* model, const char* text, size_t length, uint32_t flags,
                          int32_t* ids, size_t capacity, size_t* count) {
  return guarded(__func__, [&](Call call) {
    size_t& needed = call.required(count, "count") = 0;
    const std::span bytes = call.array(text, length, "text");
    const std::vector<int32_t> encoded =
        tokenizer_of(call, model, flags)
            .encode({bytes.data(), bytes.size()},
                    {.special_tokens = (flags & WEFT_TOKENS_NO_SPECIAL) == 0,
                     .add_bos = (flags & WEFT_TOKENS_ADD_BOS) != 0});
    call.deliver<int32_t>(encoded, ids, capacity, needed);
  });
}

weft_status weft_detokenize(const weft_model* model, const int32_t* ids, size_t count,
                            uint32_t flags, char* text, size_t capacity, size_t* length) {
  return guarded(__func__, [&](Call call) {
    size_t& needed = call.required(length, "length") = 0;
    const std::string decoded =
        tokenizer_of(call, model, flags)
            .decode(call.array(ids, count, "ids"),
                    {.special_tokens = (flags & WEFT_TOKENS_NO_SPECIAL) == 0});
    call.deliver<char>(decoded, text, capacity, needed, 1);
  });
}
