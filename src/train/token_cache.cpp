// The file is a header, the ids, and then their count, which is not known until the end.
#include "train/token_cache.h"

#include <algorithm>
#include <chrono>
#include <future>

#include "core/fail.h"
#include "io/atomic_file.h"
#include "io/digest.h"
#include "io/text_file.h"
#include "text/hf/format.h"
#include "text/tokenizer_impl.h"
#include "weft/device.h"

namespace weft::train {
namespace {

namespace fs = std::filesystem;
using Ids = std::vector<int32_t>;

constexpr size_t piece_bytes = 256 << 10;

struct Header {
  char magic[8] = {'W', 'E', 'F', 'T', 'T', 'O', 'K', 'S'};
  uint32_t version = 1;
  uint32_t id_bytes = 0;

  bool operator==(const Header&) const = default;
};

Header header_for(const Tokenizer& tokenizer) {
  return {.id_bytes = tokenizer.vocab_size() <= 1 << 16 ? 2U : 4U};
}

std::optional<int32_t> separator_of(const Tokenizer& tokenizer) {
  const std::optional<int32_t> end = tokenizer.special_ids().eos;
  return end ? end : tokenizer.find("\n");
}

/// A place near the end of `text` where cutting it changes no token, whatever the tokenizer's
/// rules. Inside a word of hundreds of bytes there may be none, and any character's start has to
/// do.
size_t find_cut(std::string_view text, const Tokenizer& tokenizer) {
  constexpr size_t margin = 256;
  const auto character_start = [&](size_t at) {
    return at - incomplete_utf8_suffix(text.substr(0, at));
  };
  const size_t end = character_start(text.size());
  const size_t start = character_start(end - 3 * margin);
  const Ids whole = tokenizer.encode(text.substr(start, end - start));
  size_t cut = character_start(end - margin);
  for (; cut > start + margin; cut = character_start(cut - 1)) {
    Ids joined = tokenizer.encode(text.substr(start, cut - start));
    const Ids right = tokenizer.encode(text.substr(cut, end - cut), {.continuation = true});
    joined.insert(joined.end(), right.begin(), right.end());
    if (joined == whole) break;
  }
  return cut;
}

/// Encodes documents on all threads, holding one piece of text for each.
class CacheWriter {
 public:
  CacheWriter(const fs::path& path, const Tokenizer& tokenizer)
      : file_(path), tokenizer_(tokenizer), header_(header_for(tokenizer)) {
    file_.write(std::as_bytes(std::span(&header_, 1)));
  }

  void add(std::string_view chunk) {
    for (; !chunk.empty(); chunk.remove_prefix(std::min(chunk.size(), piece_bytes))) {
      text_ += chunk.substr(0, piece_bytes);
      if (text_.size() >= piece_bytes) enqueue(find_cut(text_, tokenizer_));
    }
  }

  void end_document() {
    enqueue(text_.size());
    follows_document_ = true;
    continues_document_ = false;
  }

  void commit() {
    flush();
    file_.write(std::as_bytes(std::span(&count_, 1)));
    file_.commit();
  }

 private:
  struct Piece {
    bool follows_document;
    bool continues_document;
    std::string text;
  };
  struct Job {
    std::vector<Piece> pieces;
    size_t bytes = 0;
  };

  void enqueue(size_t bytes) {
    if (jobs_.empty() || jobs_.back().bytes >= piece_bytes / 2) {
      if (std::ssize(jobs_) >= cpu_threads()) flush();
      jobs_.emplace_back();
    }
    jobs_.back().pieces.push_back({std::exchange(follows_document_, false),
                                   std::exchange(continues_document_, true),
                                   text_.substr(0, bytes)});
    jobs_.back().bytes += bytes;
    text_.erase(0, bytes);
  }

  Ids encode(const Job& job) const {
    const std::optional<int32_t> separator = separator_of(tokenizer_);
    Ids ids;
    for (const Piece& piece : job.pieces) {
      if (piece.follows_document && separator) ids.push_back(*separator);
      const Ids more = tokenizer_.encode(piece.text, {.continuation = piece.continues_document});
      ids.insert(ids.end(), more.begin(), more.end());
    }
    return ids;
  }

  void flush() {
    std::vector<std::future<Ids>> results;
    for (const Job& job : jobs_) {
      const auto policy = results.empty() ? std::launch::deferred : std::launch::async;
      results.push_back(std::async(policy, [this, &job] { return encode(job); }));
    }
    for (std::future<Ids>& result : results) write(result.get());
    jobs_.clear();
  }

  void write(const Ids& ids) {
    count_ += ids.size();
    if (header_.id_bytes == sizeof(int32_t)) return file_.write(std::as_bytes(std::span(ids)));
    const std::vector<uint16_t> narrow(ids.begin(), ids.end());
    file_.write(std::as_bytes(std::span(narrow)));
  }

  AtomicFile file_;
  const Tokenizer& tokenizer_;
  Header header_;
  std::string text_;  // of this document, not yet in a job
  bool follows_document_ = false;
  bool continues_document_ = false;
  std::vector<Job> jobs_;
  uint64_t count_ = 0;
};

std::optional<TokenData> open_cache(const fs::path& path, const Header& expected) {
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return std::nullopt;
  const std::shared_ptr<const ByteSource> source = ByteSource::from_file(path);
  Header header;
  uint64_t count = 0;
  if (source->size() < sizeof header + sizeof count) return std::nullopt;
  source->read(0, std::as_writable_bytes(std::span(&header, 1)));
  source->read(source->size() - sizeof count, std::as_writable_bytes(std::span(&count, 1)));
  const uint64_t bytes = source->size() - sizeof header - sizeof count;
  if (header != expected || bytes / header.id_bytes != count) return std::nullopt;
  return TokenData(source, sizeof header, static_cast<int64_t>(count), header.id_bytes);
}

/// A build that was killed leaves its temporary file, which may be large. A live one keeps writing.
void remove_abandoned_builds(const fs::path& folder) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (AtomicFile::is_temporary(entry.path()) && entry.last_write_time(ignored) < long_ago) {
      fs::remove(entry.path(), ignored);
    }
  }
}

}  // namespace

TokenData cached_tokens(const Corpus& corpus, const Tokenizer& tokenizer, const fs::path& folder) {
  const Header header = header_for(tokenizer);
  Digest key;
  key.add(
      message("{} {} {} ", header.version, corpus.digest(), separator_of(tokenizer).value_or(-1)));
  key.add(text::hf::pipeline(tokenizer.impl().spec).dump());
  const fs::path path = folder / (key.finish().substr(0, 32) + ".tokens");
  if (std::optional<TokenData> tokens = open_cache(path, header)) return *tokens;

  log_message(LogLevel::info, message("tokenising {} into {}", format_bytes(corpus.bytes()), path));
  std::error_code ignored;  // the writer says what is wrong with the folder
  fs::create_directories(folder, ignored);
  remove_abandoned_builds(folder);
  CacheWriter writer(path, tokenizer);
  corpus.read({[&](std::string_view chunk) { writer.add(chunk); }, [&] { writer.end_document(); }});
  writer.commit();
  if (std::optional<TokenData> tokens = open_cache(path, header)) return *tokens;
  fail<IoError>(path.string(), "the file changed while it was being written");
}

}  // namespace weft::train
