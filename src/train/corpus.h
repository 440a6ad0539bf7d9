// The documents in text files, JSON Lines and folders, read in pieces.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::train {

struct Conversation;

/// Receives UTF-8, in chunks that may end inside a character. No document is empty.
struct DocumentSink {
  std::function<void(std::string_view chunk)> add;
  std::function<void()> end_document;
  /// Optional. Without it, a conversation arrives as a document.
  std::function<void(const Conversation&)> add_conversation;
};

class Corpus {
 public:
  /// Lists the files and reads them once. A text file is one document, and so is a JSON record,
  /// which is a string, or has a string or a conversation in `text_field`, or else has "messages".
  /// Throws NotFoundError, or FormatError, also for text among conversations.
  Corpus(const std::vector<std::string>& paths, std::string text_field);

  void read(const DocumentSink& sink) const;

  /// The SHA-256 of the documents, whatever the files' names, encodings and formats.
  const std::string& digest() const { return digest_; }
  /// Whether the documents are conversations.
  bool is_chat() const { return is_chat_; }
  uint64_t bytes() const { return bytes_; }
  int64_t documents() const { return documents_; }

 private:
  void add_folder(const std::filesystem::path& folder);
  /// Keeps `place` at the file and line that the sink is receiving.
  void read_file(const std::filesystem::path& path, const DocumentSink& sink,
                 std::string& place) const;
  void survey();

  std::vector<std::filesystem::path> files_;
  std::string text_field_;
  std::string digest_;
  uint64_t bytes_ = 0;
  int64_t documents_ = 0;
  bool is_chat_ = false;
};

}  // namespace weft::train
