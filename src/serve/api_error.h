#pragma once

#include <exception>
#include <string>

#include "io/json.h"
#include "weft/error.h"

namespace weft::serve {

/// A refusal, as OpenAI's error body tells it.
class ApiError : public Error {
 public:
  /// `param` is the field at fault, and `code` a name for programs. Either may be empty.
  ApiError(int status, const std::string& what, std::string param = "", std::string code = "")
      : Error(what), status_(status), param_(std::move(param)), code_(std::move(code)) {}

  /// Bad input becomes 400, blaming `param`, and any other failure 500 or 503.
  static ApiError from(const std::exception_ptr& error, const std::string& param = "");

  int status() const { return status_; }
  Json body() const;

 private:
  int status_;
  std::string param_, code_;
};

}  // namespace weft::serve
