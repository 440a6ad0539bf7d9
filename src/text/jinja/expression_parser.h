#pragma once

#include <initializer_list>

#include "text/jinja/lexer.h"
#include "text/jinja/syntax.h"

namespace weft::jinja {

/// Walks through tokens, and reads expressions from them with Jinja's precedence.
class ExpressionParser {
 public:
  using Words = std::initializer_list<std::string_view>;

  explicit ExpressionParser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

 protected:
  /// One level of brackets or blocks.
  class Nested {
   public:
    explicit Nested(ExpressionParser& parser);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --nesting_; }

   private:
    int& nesting_;
  };

  const Token& peek(size_t ahead = 0) const;
  const Token& take();
  /// Whether the token is one of these names or symbols.
  bool at(Words words, size_t ahead = 0) const;
  bool accept(std::string_view word);
  void expect(std::string_view word);
  const std::string& expect(Token::Kind kind, std::string_view what);
  [[noreturn]] void reject_token(std::string_view expected) const;

  /// A node on the line of the last token taken.
  Node make(Node::Kind kind, std::string_view text = "") const;
  Node wrap(Node::Kind kind, Node child, std::string_view text = "") const;
  static void adopt(Node& parent, Node child);
  Node constant(bool value) const;

  Node expression();
  /// Without `a if b else c`.
  Node disjunction();
  Node primary();
  /// One of what `read` reads, or a tuple of several between commas.
  Node sequence(Node (ExpressionParser::*read)());
  Node filter(Node subject);
  /// Steps to the next item between commas; false, and past `close`, if there is none.
  bool next_in_list(std::string_view close, bool first);

 private:
  Node join(Node::Kind kind, Node left, Node right, std::string_view symbol = "") const;
  Node conjunction();
  Node negation();
  Node comparison();
  Node arithmetic(size_t level);
  Node unary(bool with_filters);
  Node number();
  Node bracketed(Node::Kind kind, std::string_view close);
  Node postfixes(Node node);
  Node subscript(Node object);
  Node test(Node subject);
  Node with_arguments(Node call);

  std::vector<Token> tokens_;
  size_t next_ = 0;
  int nesting_ = 0;
};

}  // namespace weft::jinja
