#include "text/jinja/expression_parser.h"

#include <algorithm>

#include "core/fail.h"
#include "text/jinja/budget.h"

namespace weft::jinja {
namespace {

using NodeKind = Node::Kind;

// From the loosest to the tightest.
constexpr std::pair<std::string_view, size_t> operator_levels[] = {
    {"+", 0}, {"-", 0}, {"~", 1}, {"*", 2}, {"/", 2}, {"//", 2}, {"%", 2}, {"**", 3}};
constexpr size_t operator_level_count = 4;

}  // namespace

ExpressionParser::Nested::Nested(ExpressionParser& parser) : nesting_(parser.nesting_) {
  if (++nesting_ > max_nesting) {
    reject(message("it is nested more than {} levels deep", max_nesting), parser.peek().line);
  }
}

const Token& ExpressionParser::peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& ExpressionParser::take() {
  const Token& token = peek();
  if (token.kind != Token::Kind::end) ++next_;
  return token;
}

bool ExpressionParser::at(Words words, size_t ahead) const {
  const Token& token = peek(ahead);
  return (token.kind == Token::Kind::name || token.kind == Token::Kind::symbol) &&
         std::ranges::find(words, token.text) != words.end();
}

bool ExpressionParser::accept(std::string_view word) { return at({word}) && (take(), true); }

void ExpressionParser::expect(std::string_view word) {
  if (!accept(word)) reject_token(message("'{}'", word));
}

const std::string& ExpressionParser::expect(Token::Kind kind, std::string_view what) {
  if (peek().kind != kind) reject_token(what);
  return take().text;
}

void ExpressionParser::reject_token(std::string_view expected) const {
  reject(message("expected {}, not '{}'", expected, peek().text), peek().line);
}

Node ExpressionParser::make(NodeKind kind, std::string_view text) const {
  return {.kind = kind, .line = tokens_[next_ > 0 ? next_ - 1 : 0].line, .text = std::string(text)};
}

Node ExpressionParser::wrap(NodeKind kind, Node child, std::string_view text) const {
  Node node = make(kind, text);
  adopt(node, std::move(child));
  return node;
}

Node ExpressionParser::join(NodeKind kind, Node left, Node right, std::string_view symbol) const {
  Node node = wrap(kind, std::move(left), symbol);
  adopt(node, std::move(right));
  return node;
}

void ExpressionParser::adopt(Node& parent, Node child) {
  if (child.depth >= max_tree_depth) {
    reject(message("an expression chains more than {} operations", max_tree_depth), child.line);
  }
  parent.depth = std::max(parent.depth, child.depth + 1);
  parent.children.push_back(std::move(child));
}

Node ExpressionParser::constant(bool value) const {
  Node node = make(NodeKind::boolean);
  node.integer = value ? 1 : 0;
  return node;
}

bool ExpressionParser::next_in_list(std::string_view close, bool first) {
  if (!first && !at({close}) && !accept(",")) reject_token(message("',' or '{}'", close));
  return !accept(close);
}

Node ExpressionParser::sequence(Node (ExpressionParser::*read)()) {
  Node first = (this->*read)();
  if (!at({","})) return first;
  Node tuple = wrap(NodeKind::tuple, std::move(first));
  while (accept(",") && peek().kind != Token::Kind::close && !at({")", "in", "="})) {
    adopt(tuple, (this->*read)());
  }
  return tuple;
}

Node ExpressionParser::expression() {
  const Nested nested(*this);
  Node node = disjunction();
  while (accept("if")) {
    node = join(NodeKind::choice, disjunction(), std::move(node));
    adopt(node, accept("else") ? expression() : make(NodeKind::undefined));
  }
  return node;
}

Node ExpressionParser::disjunction() {
  Node node = conjunction();
  while (accept("or")) node = join(NodeKind::disjunction, std::move(node), conjunction());
  return node;
}

Node ExpressionParser::conjunction() {
  Node node = negation();
  while (accept("and")) node = join(NodeKind::conjunction, std::move(node), negation());
  return node;
}

Node ExpressionParser::negation() {
  if (!accept("not")) return comparison();
  const Nested nested(*this);
  return wrap(NodeKind::negation, negation());
}

// The operands and operators of `a < b < c` become the children a, (< b) and (< c).
Node ExpressionParser::comparison() {
  const auto at_operator = [&] {
    return at({"==", "!=", "<", "<=", ">", ">=", "in"}) || (at({"not"}) && at({"in"}, 1));
  };
  Node first = arithmetic(0);
  if (!at_operator()) return first;
  Node chain = wrap(NodeKind::comparison, std::move(first));
  while (at_operator()) {
    const std::string symbol = accept("not") ? "not " + take().text : take().text;
    adopt(chain, wrap(NodeKind::named, arithmetic(0), symbol));
  }
  return chain;
}

Node ExpressionParser::arithmetic(size_t level) {
  if (level == operator_level_count) return unary(true);
  Node node = arithmetic(level + 1);
  while (std::ranges::any_of(operator_levels, [&](const auto& entry) {
    return entry.second == level && at({entry.first});
  })) {
    const std::string& symbol = take().text;
    node = join(NodeKind::binary, std::move(node), arithmetic(level + 1), symbol);
  }
  return node;
}

Node ExpressionParser::unary(bool with_filters) {
  Node node;
  if (at({"-", "+"})) {
    const Nested nested(*this);
    const std::string& sign = take().text;
    Node zero = make(NodeKind::integer);
    node = join(NodeKind::binary, std::move(zero), unary(false), sign);
  } else {
    node = postfixes(primary());
  }
  while (with_filters && at({"|", "is"})) {
    node = take().text == "|" ? filter(std::move(node)) : test(std::move(node));
  }
  return node;
}

Node ExpressionParser::primary() {
  if (accept("true") || accept("True")) return constant(true);
  if (accept("false") || accept("False")) return constant(false);
  if (accept("none") || accept("None")) return make(NodeKind::none);
  if (accept("[")) return bracketed(NodeKind::list, "]");
  if (accept("{")) return bracketed(NodeKind::dict, "}");
  if (accept("(")) {
    Node node = at({")"}) ? make(NodeKind::tuple) : sequence(&ExpressionParser::expression);
    expect(")");
    return node;
  }
  if (peek().kind == Token::Kind::number) return number();
  if (peek().kind != Token::Kind::string) {
    return make(NodeKind::variable, expect(Token::Kind::name, "an expression"));
  }
  Node node = make(NodeKind::string);
  while (peek().kind == Token::Kind::string) node.text += take().text;
  return node;
}

Node ExpressionParser::number() {
  const std::string& digits = take().text;
  const bool whole = digits.find_first_of(".eE") == std::string::npos;
  Node node = make(whole ? NodeKind::integer : NodeKind::real);
  const std::optional<int64_t> integer = parse_integer(digits);
  const std::optional<double> real = parse_real(digits);
  if (whole ? !integer : !real) reject(message("the number {} is too large", digits), node.line);
  node.integer = integer.value_or(0);
  node.real = real.value_or(0);
  return node;
}

Node ExpressionParser::bracketed(NodeKind kind, std::string_view close) {
  Node node = make(kind);
  while (next_in_list(close, node.children.empty())) {
    adopt(node, expression());
    if (kind != NodeKind::dict) continue;
    expect(":");
    adopt(node, expression());
  }
  return node;
}

Node ExpressionParser::postfixes(Node node) {
  while (at({".", "[", "("})) {
    if (accept("(")) {
      node = with_arguments(wrap(NodeKind::call, std::move(node)));
    } else if (take().text == "[") {
      node = subscript(std::move(node));
    } else if (peek().kind == Token::Kind::number) {
      node = join(NodeKind::item, std::move(node), number());
    } else {
      node = wrap(NodeKind::attribute, std::move(node), expect(Token::Kind::name, "a name"));
    }
  }
  return node;
}

Node ExpressionParser::subscript(Node object) {
  const auto bound = [&] { return at({":", "]"}) ? make(NodeKind::none) : expression(); };
  Node node =
      join(NodeKind::item, std::move(object), at({":"}) ? make(NodeKind::none) : expression());
  if (accept(":")) {
    node.kind = NodeKind::slice;
    adopt(node, bound());
    adopt(node, accept(":") ? bound() : make(NodeKind::none));
  }
  expect("]");
  return node;
}

Node ExpressionParser::filter(Node subject) {
  Node node = wrap(NodeKind::filter, std::move(subject), expect(Token::Kind::name, "a filter"));
  if (accept("(")) return with_arguments(std::move(node));
  return node;
}

Node ExpressionParser::test(Node subject) {
  const bool negated = accept("not");
  Node node = wrap(NodeKind::test, std::move(subject), expect(Token::Kind::name, "a test"));
  const Token::Kind next = peek().kind;
  if (accept("(")) {
    node = with_arguments(std::move(node));
  } else if (next == Token::Kind::symbol
                 ? at({"[", "{"})
                 : next != Token::Kind::close && !at({"and", "or", "if", "else"})) {
    adopt(node, postfixes(primary()));  // as in `is divisibleby 3`
  }
  if (negated) return wrap(NodeKind::negation, std::move(node));
  return node;
}

Node ExpressionParser::with_arguments(Node call) {
  while (next_in_list(")", call.children.size() == 1)) {
    if (at({"*", "**"})) {
      const std::string& stars = take().text;
      adopt(call, wrap(NodeKind::spread, expression(), stars));
    } else if (peek().kind == Token::Kind::name && at({"="}, 1)) {
      const std::string& name = take().text;
      take();
      adopt(call, wrap(NodeKind::named, expression(), name));
    } else {
      adopt(call, expression());
    }
  }
  return call;
}

}  // namespace weft::jinja
