#include "c_api/native/handles.h"

using weft::c_api::Call;
using weft::c_api::guarded;

namespace {

constexpr weft_update failed_update{.done = 1, .text = "", .reasoning = ""};

int32_t finish_for_c(const weft::TextUpdate& update) {
  if (!update.finish_reason) return WEFT_FINISH_NONE;
  if (update.cancelled) return WEFT_FINISH_CANCELLED;
  if (update.finish_reason == weft::FinishReason::length) return WEFT_FINISH_LENGTH;
  return update.finish_reason == weft::FinishReason::eos ? WEFT_FINISH_EOS : WEFT_FINISH_STOP;
}

weft_update look_at(weft_job& handle, weft::TextJob& job, bool block) {
  handle.text = block ? job.next() : job.poll();
  const auto& [reasoning, content] = handle.text.text;
  return {.done = handle.text.finish_reason.has_value(),
          .finish_reason = finish_for_c(handle.text),
          .text = content.c_str(),
          .text_length = content.size(),
          .reasoning = reasoning.c_str(),
          .reasoning_length = reasoning.size(),
          .tokens = handle.text.tokens.data(),
          .token_count = handle.text.tokens.size()};
}

weft_update look_at(weft_job& handle, weft::LoadJob& job, bool block) {
  if (block) job.wait();
  const bool done = job.done();
  if (std::optional<weft::LoadedModel> loaded = done ? job.take() : std::nullopt) {
    handle.model = std::make_unique<weft_model>(weft_model{std::move(*loaded)});
    handle.has_loaded = true;
  }
  const weft::LoadProgress progress = job.progress();
  return {.done = done,
          .finish_reason = done && !handle.has_loaded ? WEFT_FINISH_CANCELLED : WEFT_FINISH_NONE,
          .text = "",
          .reasoning = "",
          .progress = progress.loaded,
          .downloaded_bytes = progress.downloaded_bytes};
}

void look(Call call, weft_job* job, const weft_update** update, bool block) {
  call.required(update, "update") = &failed_update;
  weft_job& handle = call.required(job, "job");
  handle.update = std::visit([&](auto& work) { return look_at(handle, work, block); }, handle.job);
  *update = &handle.update;
}

}  // namespace

weft_status weft_job_poll(weft_job* job, const weft_update** update) {
  return guarded(__func__, [&](Call call) { look(call, job, update, false); });
}

weft_status weft_job_wait(weft_job* job, const weft_update** update) {
  return guarded(__func__, [&](Call call) { look(call, job, update, true); });
}

weft_status weft_job_cancel(weft_job* job) {
  return guarded(__func__, [&](Call call) {
    std::visit([](const weft::Job& work) { work.cancel(); }, call.required(job, "job").job);
  });
}

weft_status weft_job_take_model(weft_job* job, weft_model** model) {
  return guarded(__func__, [&](Call call) {
    weft_model*& taken = call.result(model, "model");
    weft_job& handle = call.required(job, "job");
    auto* const load = std::get_if<weft::LoadJob>(&handle.job);
    if (load == nullptr) call.refuse("the job is not a load");
    if (!look_at(handle, *load, false).done) call.refuse("the load is not done");
    if (!handle.has_loaded) call.refuse("the load was cancelled");
    if (!handle.model) call.refuse("the model has been taken");
    taken = handle.model.release();
  });
}

void weft_job_free(weft_job* job) {
  if (job == nullptr) return;
  weft_model_free(job->model.release());
  delete job;
}
