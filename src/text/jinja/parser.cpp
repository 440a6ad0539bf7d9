#include <utility>

#include "core/fail.h"
#include "text/jinja/budget.h"
#include "text/jinja/expression_parser.h"

namespace weft::jinja {
namespace {

using NodeKind = Node::Kind;

class Parser : public ExpressionParser {
 public:
  using ExpressionParser::ExpressionParser;

  // Stops before the first of `ends`, or at the end of the source if there are none.
  Node block(Words ends) {
    const Nested nested(*this);
    Node node = make(NodeKind::block);
    while (peek().kind != Token::Kind::end) {
      const Token& token = take();
      if (token.kind == Token::Kind::data) {
        adopt(node, make(NodeKind::string, token.text));
      } else if (token.kind == Token::Kind::open_output) {
        adopt(node, values());
        close_tag();
      } else if (at(ends)) {
        return node;
      } else {
        adopt(node, statement());
        close_tag();
      }
    }
    if (!std::empty(ends)) reject(message("this block has no '{}'", *ends.begin()), node.line);
    return node;
  }

 private:
  void close_tag() { expect(Token::Kind::close, "the end of the tag"); }
  Node values() { return sequence(&Parser::expression); }

  Node body(Words ends) {
    close_tag();
    return block(ends);
  }

  // A body that `break` and `continue` cannot leave.
  Node sealed_body(std::string_view end) {
    const bool outer = std::exchange(in_loop_, false);
    Node node = body({end});
    in_loop_ = outer;
    take();
    return node;
  }

  Node statement() {
    const Token& tag = peek();
    const std::string& name = expect(Token::Kind::name, "a tag's name");
    if (name == "if") return branches();
    if (name == "for") return loop();
    if (name == "set") return assignment();
    if (name == "macro") return macro();
    if (name == "filter") return filtered_capture(filter(make(NodeKind::capture)), "endfilter");
    if (name == "generation") return wrap(NodeKind::generation, sealed_body("endgeneration"));
    if (name == "break" || name == "continue") {
      if (!in_loop_) reject(message("'{}' is outside a loop", name), tag.line);
      return make(name == "break" ? NodeKind::leave_loop : NodeKind::next_item);
    }
    if (name.starts_with("end") || name == "else" || name == "elif") {
      reject(message("'{}' does not belong here", name), tag.line);
    }
    refuse("tag", name, tag.line);
  }

  Node branches() {
    Node node = make(NodeKind::branches);
    do {
      adopt(node, values());
      adopt(node, body({"endif", "elif", "else"}));
    } while (accept("elif"));
    if (accept("else")) {
      adopt(node, constant(true));
      adopt(node, body({"endif"}));
    }
    take();
    return node;
  }

  static void check_target(const Node& target) {
    if (target.kind != NodeKind::variable && target.kind != NodeKind::tuple) {
      reject("only a name, a tuple of names or a namespace's member can be set", target.line);
    }
    for (const Node& part : target.children) check_target(part);
  }

  Node target() {
    Node node = sequence(&Parser::primary);
    check_target(node);
    return node;
  }

  Node loop() {
    Node node = wrap(NodeKind::loop, target());
    expect("in");
    adopt(node, sequence(&Parser::disjunction));
    adopt(node, accept("if") ? expression() : constant(true));
    if (at({"recursive"})) refuse("loop modifier", "recursive", node.line);
    const bool outer = std::exchange(in_loop_, true);
    adopt(node, body({"endfor", "else"}));
    in_loop_ = outer;
    adopt(node, accept("else") ? body({"endfor"}) : make(NodeKind::block));
    take();
    return node;
  }

  Node assignment() {
    Node place = target();
    if (accept(".")) {
      place = wrap(NodeKind::attribute, std::move(place), expect(Token::Kind::name, "a name"));
    }
    Node node = wrap(NodeKind::assignment, std::move(place));
    adopt(node, accept("=") ? values() : filtered_capture(make(NodeKind::capture), "endset"));
    return node;
  }

  // Reads the rest of the filters around an empty capture, and then its body.
  Node filtered_capture(Node node, std::string_view end) {
    while (accept("|")) node = filter(std::move(node));
    fill_capture(node, sealed_body(end));
    return node;
  }

  static void fill_capture(Node& node, Node content) {
    if (node.kind == NodeKind::capture) return adopt(node, std::move(content));
    fill_capture(node.children.front(), std::move(content));
    node.depth = std::max(node.depth, node.children.front().depth + 1);
  }

  Node macro() {
    Node node = make(NodeKind::macro, expect(Token::Kind::name, "a name"));
    expect("(");
    while (next_in_list(")", node.children.empty())) {
      const std::string& name = expect(Token::Kind::name, "a parameter");
      adopt(node, wrap(NodeKind::named,
                       accept("=") ? expression() : make(NodeKind::undefined, name), name));
    }
    adopt(node, sealed_body("endmacro"));
    return node;
  }

  bool in_loop_ = false;
};

}  // namespace

Node parse(std::string_view source) { return Parser(tokenize(source)).block({}); }

}  // namespace weft::jinja
