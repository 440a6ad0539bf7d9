#include "fuzz/inputs.h"
#include "fuzz/targets.h"
#include "weft/text/chat_template.h"

namespace weft::fuzz {
namespace {

void run_template(std::string_view input) {
  const ChatTemplate chat(std::string(input), sample_tokenizer());
  const ChatMessage messages[] = {{"user", " Hi <s>\u00E9\u4E16\n"},
                                  {"assistant", "<think>a</think>b", R"({"calls":[{"id":1}]})"}};
  const ChatOptions options{.variables_json = R"({"x":[3,1.5,"b",null],"d":{"k":true},"n":-2})"};
  chat.encode(std::span(messages, 1), options);
  chat.encode_example(messages, options);
}

Seeds template_seeds() {
  const std::string turns =
      "{% for m in messages %}<s>{{ m.role + m['content'] }}</s>{% endfor %}"
      "{% if add_generation_prompt %}<s>assistant{% endif %}";
  Seeds seeds;
  for (const char* opening : {
           "{{- bos_token -}} {# note #}\n",
           ("{% set s = namespace(i=0) %}{% for k, v in d.items() if v %}{% set s.i = s.i + 1 %}"
            "{{ loop.index0 ~ loop.last }}{% break %}{% else %}a{% endfor %}"),
           "{% macro f(a, b=2) %}{{ a * b }}{% endmacro %}{{ f('a', b=3) }}{{ f(n) }}",
           "{{ 7 // n + 7 % n - 2 ** 3 / 1.5 }}{{ -n if n < 0 and not 1 in x else 1e3 }}",
           "{{ x[::-1] }}{{ x[1:n] }}{{ 'ab\\u00e9'[-1] }}{{ range(1, 9, 2) | list }}{{ (1, 2) }}",
           "{{ d | tojson(indent=2) }}{{ x | join(',') | upper | trim | replace('B', 'c', 1) }}",
           "{{ ' a b'.split(' ', 1)[0].lstrip().startswith('a') }}{{ d.get('k', {'a': [1]}) }}",
           "{{ [d] | selectattr('k', 'equalto', true) | map(attribute='k') | list | length }}",
           "{{ '12' | int + '1.5' | float }}{{ y | default('a') }}{{ x is not string }}",
           "{% set t %}a\nb{% endset %}{{ t | indent(2) }}{{ strftime_now('%Y') | length }}",
           "{% generation %}{{ messages[-1].content }}{% endgeneration %}</s>",
           "{% if n > 0 %}{{ raise_exception('no') }}{% elif y is defined %}a{% endif %}",
       }) {
    seeds.push_back(opening + turns);
  }
  return seeds;
}

}  // namespace

const Target template_target{"template", run_template, template_seeds};

}  // namespace weft::fuzz
