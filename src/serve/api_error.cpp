#include "serve/api_error.h"

#include <new>

#include "weft/generate/config.h"

namespace weft::serve {
namespace {

// "[where] what" without the place, which means nothing to a client.
std::string what_of(const std::exception& error) {
  const std::string text = error.what();
  const size_t end = text.starts_with('[') ? text.find("] ") : std::string::npos;
  return end == std::string::npos ? text : text.substr(end + 2);
}

const char* type_of(int status) {
  if (status == 401) return "authentication_error";
  if (status == 403) return "permission_error";
  if (status == 429) return "rate_limit_error";
  return status < 500 ? "invalid_request_error" : "server_error";
}

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

ApiError ApiError::from(const std::exception_ptr& error, const std::string& param) {
  try {
    std::rethrow_exception(error);
  } catch (const ApiError& refusal) {
    return refusal;
  } catch (const GenerationError& refusal) {
    const bool too_long = refusal.cause() == GenerationError::Cause::context;
    return {400, what_of(refusal), param, too_long ? "context_length_exceeded" : ""};
  } catch (const InputError& refusal) {
    return {400, what_of(refusal), param};
  } catch (const OutOfMemoryError& failure) {
    return {503, what_of(failure), "", "out_of_memory"};
  } catch (const std::bad_alloc&) {
    return {503, "out of memory", "", "out_of_memory"};
  } catch (const std::exception& failure) {
    return {500, what_of(failure)};
  }
}

Json ApiError::body() const {
  return Json::object({{"error", Json::object({{"message", what()},
                                               {"type", type_of(status_)},
                                               {"param", null_if_empty(param_)},
                                               {"code", null_if_empty(code_)}})}});
}

}  // namespace weft::serve
