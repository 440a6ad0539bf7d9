#include "text/jinja/interpreter.h"

#include <algorithm>
#include <forward_list>

#include "core/fail.h"
#include "text/jinja/builtins.h"
#include "text/jinja/operators.h"
#include "text/jinja/print.h"

namespace weft::jinja {
namespace {

using NodeKind = Node::Kind;

enum class Flow { onward, leave_loop, next_item };

struct Scope {
  Dict variables;
  const Scope* parent = nullptr;
  /// Made for the macros that are defined here, which can outlive it through a namespace.
  std::shared_ptr<const Scope*> handle;
};

void spread(const Value& value, bool by_name, Arguments& arguments) {
  if (by_name) {
    for (const auto& [name, entry] : value.dict().entries) arguments.named.set(name, entry);
  } else {
    const Value entries = iterate(value);
    for (const Value& entry : entries.items()) arguments.positional.push_back(entry);
  }
}

class Interpreter {
 public:
  Output run(const Node& root, Dict variables) {
    Scope scope{.variables = std::move(variables)};
    scope.variables.set_name(
        "namespace", Value::function([this](const Arguments& arguments) {
          return Value::name_space(&namespaces_.emplace_front(make_dict(arguments)));
        }));
    execute(root, scope, output_);
    return {std::string(output_.view()),
            {output_.spans().begin(), output_.spans().end()},
            {generated_.begin(), generated_.end()}};
  }

 private:
  Flow execute(const Node& node, Scope& scope, Text& out) {
    Budget::at_line(node.line);
    const Budget::Level level;
    const std::vector<Node>& parts = node.children;
    switch (node.kind) {
      case NodeKind::block:
        for (const Node& part : parts) {
          if (const Flow flow = execute(part, scope, out); flow != Flow::onward) return flow;
        }
        break;
      case NodeKind::branches:
        for (size_t i = 0; i < parts.size(); i += 2) {
          if (evaluate(parts[i], scope).truthy()) return execute(parts[i + 1], scope, out);
        }
        break;
      case NodeKind::loop:
        return run_loop(node, scope, out);
      case NodeKind::assignment:
        assign(parts[0], evaluate(parts[1], scope), scope);
        break;
      case NodeKind::macro:
        define_macro(node, scope);
        break;
      case NodeKind::generation:
        run_generation(parts[0], scope, out);
        break;
      case NodeKind::leave_loop:
        return Flow::leave_loop;
      case NodeKind::next_item:
        return Flow::next_item;
      case NodeKind::string:
        out.append(node.text);
        break;
      default:
        print(out, evaluate(node, scope));
    }
    return Flow::onward;
  }

  Flow execute_apart(const Node& block, const Scope& outer, Text& out) {
    Scope inner{.parent = &outer};
    return execute(block, inner, out);
  }

  void run_generation(const Node& block, const Scope& scope, Text& out) {
    const size_t begin = out.size();
    execute_apart(block, scope, out);
    if (&out == &output_) generated_.push_back({begin, out.size()});
  }

  Value items_to_visit(const Node& loop, const Scope& scope) {
    const Node& condition = loop.children[2];
    Value all = iterate(evaluate(loop.children[1], scope));
    if (condition.kind == NodeKind::boolean && condition.integer != 0) return all;
    List kept;
    for (const Value& entry : all.items()) {
      Scope inner{.parent = &scope};
      assign(loop.children[0], entry, inner);
      if (evaluate(condition, inner).truthy()) kept.push_back(entry);
    }
    return kept;
  }

  Flow run_loop(const Node& node, const Scope& scope, Text& out) {
    const Value items = items_to_visit(node, scope);
    const Value loop_name = "loop";
    bool finished_a_pass = false;  // Jinja runs the `else` block unless one has reached its end
    for (size_t i = 0; i < items.items().size(); ++i) {
      Scope inner{.parent = &scope};
      assign(node.children[0], items.items()[i], inner);
      inner.variables.set(loop_name, Value::loop(items, i));
      const Flow flow = execute(node.children[3], inner, out);
      if (flow == Flow::leave_loop) break;
      finished_a_pass |= flow == Flow::onward;
    }
    return finished_a_pass ? Flow::onward : execute_apart(node.children[4], scope, out);
  }

  void assign(const Node& target, const Value& value, Scope& scope) {
    if (target.kind == NodeKind::variable) return scope.variables.set_name(target.text, value);
    if (target.kind == NodeKind::attribute) {
      return evaluate(target.children[0], scope).members().set_name(target.text, value);
    }
    const Value parts = iterate(value);
    if (parts.items().size() != target.children.size()) {
      reject(message("{} values cannot be unpacked into {} names", parts.items().size(),
                     target.children.size()));
    }
    for (size_t i = 0; i < target.children.size(); ++i) {
      assign(target.children[i], parts.items()[i], scope);
    }
  }

  void define_macro(const Node& macro, Scope& scope) {
    if (!scope.handle) scope.handle = std::make_shared<const Scope*>(&scope);
    const auto call = [this, &macro, home = std::weak_ptr(scope.handle)](const Arguments& given) {
      if (home.expired()) reject(message("the macro '{}' has left its block", macro.text));
      return call_macro(macro, **home.lock(), given);
    };
    scope.variables.set_name(macro.text, Value::function(call));
  }

  Value call_macro(const Node& macro, const Scope& home, const Arguments& given) {
    Scope scope{.parent = &home};
    const size_t count = macro.children.size() - 1;
    size_t used = std::min(count, given.positional.size());
    for (size_t i = 0; i < count; ++i) {
      const Node& parameter = macro.children[i];
      const bool positional = i < given.positional.size();
      const Value* value = positional ? &given[i] : given.named.find_name(parameter.text);
      if (!positional && value != nullptr) ++used;
      scope.variables.set_name(parameter.text,
                               value != nullptr ? *value : evaluate(parameter.children[0], scope));
    }
    if (used != given.positional.size() + given.named.entries.size()) {
      reject(message("the macro '{}' got an argument that it does not take", macro.text));
    }
    return capture(macro.children.back(), scope);
  }

  Value capture(const Node& block, const Scope& scope) {
    Text text;
    execute_apart(block, scope, text);
    return text;
  }

  static Value look_up(std::string_view name, const Scope& innermost) {
    for (const Scope* scope = &innermost; scope != nullptr; scope = scope->parent) {
      if (const Value* found = scope->variables.find_name(name)) return *found;
    }
    const Value function = find_function(name);
    return function.defined() ? function : Value::undefined(name);
  }

  Value evaluate(const Node& node, const Scope& scope) {
    const Budget::Level level;
    const auto part = [&](size_t index) { return evaluate(node.children[index], scope); };
    switch (node.kind) {
      case NodeKind::string:
        return Text(node.text);
      case NodeKind::integer:
        return node.integer;
      case NodeKind::real:
        return node.real;
      case NodeKind::boolean:
        return node.integer != 0;
      case NodeKind::none:
        return Value::none();
      case NodeKind::undefined:
        return node.text.empty() ? Value() : Value::undefined(node.text);
      case NodeKind::variable:
        return look_up(node.text, scope);
      case NodeKind::negation:
        return !part(0).truthy();
      case NodeKind::choice:
        return part(part(0).truthy() ? 1 : 2);
      case NodeKind::capture:
        return capture(node.children[0], scope);
      case NodeKind::comparison:
        return compare(node, scope);
      case NodeKind::conjunction:
      case NodeKind::disjunction: {
        const Value left = part(0);
        return left.truthy() == (node.kind == NodeKind::disjunction) ? left : part(1);
      }
      default:
        return apply(node, evaluate_children(node, scope));
    }
  }

  bool compare(const Node& chain, const Scope& scope) {
    Value left = evaluate(chain.children[0], scope);
    for (size_t i = 1; i < chain.children.size(); ++i) {
      const Node& link = chain.children[i];
      Value right = evaluate(link.children[0], scope);
      Budget::at_line(link.line);
      if (!apply_operator(link.text, left, right).truthy()) return false;
      left = std::move(right);
    }
    return true;
  }

  Arguments evaluate_children(const Node& node, const Scope& scope) {
    Arguments values;
    values.positional.reserve(node.children.size());
    for (const Node& child : node.children) {
      if (child.kind == NodeKind::named) {
        values.named.set_name(child.text, evaluate(child.children[0], scope));
      } else if (child.kind == NodeKind::spread) {
        spread(evaluate(child.children[0], scope), child.text == "**", values);
      } else {
        values.positional.push_back(evaluate(child, scope));
      }
    }
    return values;
  }

  static Value apply(const Node& node, Arguments parts) {
    Budget::at_line(node.line);
    switch (node.kind) {
      case NodeKind::list:
        return std::move(parts.positional);
      case NodeKind::tuple:
        return {std::move(parts.positional), Value::Kind::tuple};
      case NodeKind::attribute:
        return attribute(parts[0], node.text);
      case NodeKind::item:
        return item(parts[0], parts[1]);
      case NodeKind::slice:
        return slice(parts[0], parts[1], parts[2], parts[3]);
      case NodeKind::binary:
        return apply_operator(node.text, parts[0], parts[1]);
      case NodeKind::dict: {
        Dict dict;
        for (size_t i = 0; i < parts.positional.size(); i += 2) dict.set(parts[i], parts[i + 1]);
        return dict;
      }
      default:
        break;
    }
    const Value subject = parts[0];
    parts.positional.erase(parts.positional.begin());
    if (node.kind == NodeKind::filter) return apply_filter(node.text, subject, std::move(parts));
    if (node.kind == NodeKind::test) return apply_test(node.text, subject, std::move(parts));
    return subject.call(std::move(parts));
  }

  std::forward_list<Dict, Metered<Dict>> namespaces_;
  Text output_;
  Text::Spans generated_;
};

}  // namespace

Output render(const Node& root, Dict variables) {
  return Interpreter().run(root, std::move(variables));
}

}  // namespace weft::jinja
