#include "train/corpus.h"

#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <utility>

#include "core/fail.h"
#include "io/digest.h"
#include "io/json.h"
#include "io/platform.h"
#include "io/text_file.h"
#include "train/conversations.h"

namespace weft::train {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view blanks = " \t\r\n";

/// A file's text as UTF-8, a block at a time. zlib passes on a file that is not gzip as it is.
class TextReader {
 public:
  explicit TextReader(const fs::path& path)
      : name_(path.string()),
        file_(gzdopen(platform::File(path, platform::File::Mode::read).release_for_reading(), "rb"),
              gzclose) {
    if (!file_) fail<IoError>(name_, "cannot read");
  }

  /// Empty at the end.
  std::string next() {
    std::string block(block_bytes, '\0');
    const int count = gzread(file_.get(), block.data(), block_bytes);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO)
      fail<IoError>(name_, "cannot read: {}", std::generic_category().message(errno));
    if (status != Z_OK) fail<FormatError>(name_, "the gzip data is damaged or cut short");
    block.resize(count);
    return count == 0 ? decoder_.finish() : decoder_.push(block);
  }

 private:
  static constexpr unsigned block_bytes = 64 << 10;

  std::string name_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  TextDecoder decoder_;
};

bool looks_binary(const fs::path& path) {
  return TextReader(path).next().find('\0') != std::string::npos;
}

bool holds_records(const fs::path& path) {
  std::string name = path.filename().string();
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.ends_with(".jsonl") || name.ends_with(".ndjson") || name.ends_with(".json");
}

void read_conversation(const Conversation& conversation, const DocumentSink& sink) {
  if (sink.add_conversation) return sink.add_conversation(conversation);
  sink.add(conversation.text());
  sink.end_document();
}

void read_record(const Json& record, const std::string& field, const DocumentSink& sink) {
  if (record.is_object() && record[field].is_array()) {
    return read_conversation({record, record[field]}, sink);
  }
  if (record.is_object() && record[field].is_null() && !record["messages"].is_null()) {
    return read_conversation({record, record["messages"]}, sink);
  }
  if (record.is_object() && !record.contains(field)) {
    std::string keys;
    for (const auto& [key, value] : record.members()) {
      if (keys.size() < 200) keys += message("{}'{}'", keys.empty() ? "" : ", ", key.substr(0, 40));
    }
    record.reject(
        message("has no field '{}' or 'messages' (it has {}); name the text's with --text-field",
                field, keys.empty() ? "none" : keys));
  }
  const Json text = record.is_object() ? record[field] : record;
  if (text.is_null() || text.as_string().empty()) return;
  sink.add(text.as_string());
  sink.end_document();
}

void check_record_size(size_t bytes, const fs::path& path) {
  if (bytes <= Json::max_bytes) return;
  fail<FormatError>(path.string(), "a JSON value is over the limit of {}; use JSON Lines",
                    format_bytes(Json::max_bytes));
}

void read_lines(TextReader& reader, std::string block, const fs::path& path,
                const std::function<void(const Json&)>& on_record) {
  std::string line;
  int64_t number = 1;
  const auto end_line = [&] {
    if (line.find_first_not_of(blanks) != std::string::npos) {
      on_record(Json::parse(line, message("{} line {}", path, number)));
    }
    line.clear();
  };
  for (; !block.empty(); block = reader.next()) {
    // A string cannot hold a raw CR, so one is a line end, alone or before LF.
    const auto is_line_end = [](char c) { return c == '\n' || c == '\r'; };
    for (auto at = block.begin(); at != block.end();) {
      const auto end = std::find_if(at, block.end(), is_line_end);
      check_record_size(line.size() + (end - at), path);
      line.append(at, end);
      if (end == block.end()) break;
      end_line();
      number += *end == '\n' ? 1 : 0;
      at = end + 1;
    }
  }
  end_line();
}

/// JSON Lines, or one array of records.
void read_records(const fs::path& path, const std::function<void(const Json&)>& on_record) {
  TextReader reader(path);
  std::string text = reader.next();
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string::npos || text[first] != '[') {
    return read_lines(reader, std::move(text), path, on_record);
  }
  for (std::string block; !(block = reader.next()).empty(); text += block) {
    check_record_size(text.size() + block.size(), path);
  }
  const Json records = Json::parse(text, path.string());
  for (const Json& record : records.items()) on_record(record);
}

}  // namespace

Corpus::Corpus(const std::vector<std::string>& paths, std::string text_field)
    : text_field_(std::move(text_field)) {
  for (const std::string& path : paths) {
    std::error_code ignored;  // opening the file says what is wrong
    const fs::file_status status = fs::status(path, ignored);
    if (fs::is_directory(status)) {
      add_folder(path);
    } else if (path == "-" || (fs::exists(status) && !fs::is_regular_file(status))) {
      fail<ArgumentError>(path, "a corpus is read more than once; save the stream to a file");
    } else if (looks_binary(path)) {
      fail<FormatError>(path, "this is not text: it has zero bytes");
    } else {
      files_.emplace_back(path);
    }
  }
  survey();
  if (documents_ == 0) fail<FormatError>(paths.empty() ? "data" : paths[0], "there is no text");
}

void Corpus::add_folder(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), {});
  if (error) fail<NotFoundError>(folder.string(), "cannot read: {}", error.message());
  std::ranges::sort(entries, {}, &fs::directory_entry::path);
  for (const fs::directory_entry& entry : entries) {
    const fs::path& path = entry.path();
    if (path.filename().string().starts_with('.')) continue;
    if (entry.is_directory(error)) {
      // A link could lead in a circle, and a run must not train on its own output.
      if (!entry.is_symlink(error) && !fs::exists(path / "run.json", error)) add_folder(path);
    } else if (!entry.is_regular_file(error) || looks_binary(path)) {
      warn("skipped {}, which is not a text file", path);
    } else {
      files_.push_back(path);
    }
  }
}

void Corpus::read_file(const fs::path& path, const DocumentSink& sink, std::string& place) const {
  if (holds_records(path)) {
    return read_records(path, [&](const Json& record) {
      place = place_of(record);
      read_record(record, text_field_, sink);
    });
  }
  place = path.string();
  TextReader reader(path);
  bool is_empty = true;
  for (std::string block; !(block = reader.next()).empty(); is_empty = false) sink.add(block);
  if (!is_empty) sink.end_document();
}

void Corpus::read(const DocumentSink& sink) const {
  std::string place;
  for (const fs::path& path : files_) read_file(path, sink, place);
}

void Corpus::survey() {
  Digest digest;
  std::string place;
  for (const fs::path& path : files_) {
    std::string unchecked;
    bool is_utf8 = true;
    const auto add = [&](std::string_view chunk) {
      digest.add(chunk);
      bytes_ += chunk.size();
      unchecked += chunk;
      const size_t whole = unchecked.size() - incomplete_utf8_suffix(unchecked);
      is_utf8 = is_utf8 && is_valid_utf8(std::string_view(unchecked).substr(0, whole));
      unchecked.erase(0, whole);
    };
    const auto end_document = [&] {
      digest.add(message("\xFF{}\xFF", bytes_));
      ++documents_;
    };
    const auto expect_kind = [&](bool is_chat) {
      if (std::exchange(is_chat_, is_chat) == is_chat || documents_ == 0) return;
      fail<FormatError>(place, "{} cannot follow {} in one run",
                        is_chat ? "a conversation" : "plain text",
                        is_chat ? "plain text" : "conversations");
    };
    const auto end_text = [&] {
      expect_kind(false);
      end_document();
    };
    const auto add_conversation = [&](const Conversation& conversation) {
      expect_kind(true);
      read_conversation(conversation, {add, end_document});
    };
    read_file(path, {add, end_text, add_conversation}, place);
    if (!is_utf8 || !unchecked.empty()) {
      warn("{} is not UTF-8; its bytes are used as they are", path);
    }
  }
  digest_ = digest.finish();
}

}  // namespace weft::train
