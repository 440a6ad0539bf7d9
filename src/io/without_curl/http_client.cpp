// Stands in for hub/http.cpp in a build with WEFT_CURL=OFF.
#include "core/fail.h"
#include "io/hub/http.h"
#include "io/hub/settings.h"

namespace weft::hub {
namespace {

[[noreturn]] void refuse_request() { fail<UnsupportedError>("hub", "{}", download_ban()); }

}  // namespace

bool HttpClient::is_available() { return false; }

HttpClient::HttpClient(std::string, std::string, std::chrono::seconds) { refuse_request(); }

HttpResponse HttpClient::head(std::string_view, const std::string&) { refuse_request(); }

HttpResponse HttpClient::get(std::string_view, uint64_t, const BodySink&) { refuse_request(); }

}  // namespace weft::hub
