"""Small templates, each for one feature. Python's jinja2 says what they should give."""

VARIABLES = {
    "n": 7,
    "words": ["pear", "Apple", "fig", "apple"],
    "text": "  héllo, wörld 中🙂\n second\tline \u3000",
    "people": [
        {"name": "a", "age": 30, "pet": {"kind": "cat"}},
        {"name": "b", "age": 4, "pet": {"kind": "dog"}, "note": None},
    ],
    "mixed": {"z": [1, 2.5, None, True], "a": {}, "q": 'it\'s "é" <🙂>\\\n\x01\x7f', "e": []},
}

# One a line; each is printed as {{ … }}.
EXPRESSIONS = r"""
1 + 2 * 3 - 4, 2 ** 3 ** 2, -2 ** 2, 2 ** -1, +n, - n, 1_000, -n | abs, 1 + n | abs
7 / 2, 6 / 2, 7 // 2, -7 // 2, 7 // -2, 7 % 3, -7 % 3, 7 % -3, 7.5 // 2, -7.5 % 2, true + true
1.0, 1e3, 1.5e-7, 1e16, 1e15, 0.1 + 0.2, 0.0001, 123456789012345678, 3 * 1.5
1 < 2 < 3, 3 > 2 > 2, 1 == 1.0, 1 == true, 'a' < 'b', [1, 2] < [1, 3], [1] <= [1], [] == ()
0 or 'x', 1 and '', none or none, not 0, not 1 == 2, 0 and missing.x, 1 or missing.x
(1 == 1) != (2 % 2 == 0), 'a' if n > 9 else 'b' if n > 3 else 'c', ('x' if false) ~ 'y'
'a' ~ 1 ~ none ~ [1] ~ missing, 'ab' * 3, 2 * [0], 'a' * -1, [1] + [2], (1,) + (2,), 2 * 3 ~ 4
'él' in text, '' in '', 'z' in mixed, 2 in [1, 2], 'x' not in words, 1 in missing
'a' "b" 'c', '\x41\u00e9\U0001F642\101\q\'\"\\', "it's", 'both \' "', '\0\xa0\u200b\u2028é'
{'a': 1, 2: [none], 'a': 3,}, {'k': {'k': {}}}, (), (1,), [1, 2,], dict(a=1), dict([('b', 2)])
dict({'a': 1}, **{'b': 2}), range(*[1, 3]) | list, 'aa' | replace('a', *['b'], **{'count': 1})
mixed, people, True, None, [missing], namespace(a=1), {'a': 1, 'b': 2} == {'b': 2, 'a': 1}
words[0], words[-1], words[9] is defined, words.1, people.0.pet.kind, people[1]['note'], text[3]
words[1:], words[:-1], words[::-1], words[1::2], words[9:], words[-9:2], words[3:0:-2], (1, 2)[:1]
text[2:7], text[::-1], text[-3:], text[5:2], text[-1], text[1:99:4], ''[::-1]
none.x is defined, n.x is defined, mixed.items is defined, mixed['keys'] is defined
missing | length, missing | list, missing | string, missing | trim, missing == missing
text.strip(), text.lstrip(), text.rstrip(), 'xyaxy'.strip('yx'), 'éaé'.lstrip('é'), ''.strip()
text.split(), text.split(none, 1), 'a,,b'.split(','), 'a--b--c'.split('--', 1), ''.split(',')
'a,b,c'.rsplit(',', 1), ' a b  c '.rsplit(maxsplit=1), 'a\r\nb\n\nc\n'.splitlines()
text.upper(), 'ÀB'.lower(), "they're o-k".title(), 'éA b'.capitalize(), "they're o-k (x" | title
'abc'.startswith('ab'), 'abc'.endswith(('x', 'c')), 'abc'.removeprefix('a'), 'abc'.removesuffix('b')
'aXbXc'.replace('X', ''), 'aXbXc'.replace('X', '--', 1), 'éb'.replace('', '.'), 11 | replace(1, 2)
text.find('wö'), text.find('?'), text.rfind('l'), 'aaa'.count('aa'), '-'.join(words)
'12'.isdigit(), 'é'.isalpha(), 'a 1'.isalnum(), ' '.isspace(), ''.isspace(), 'a1'.islower()
'{} {{{}}}'.format(1, 'a'), '{1}{0}{k}'.format('a', 'b', k=[2]), '%s=%d%%' % ('a', 2.5)
'%s' % [1], '%r %s' | format('a', none), words.index('fig'), words.count('fig')
mixed.get('a'), mixed.get('b'), mixed.get('b', 1), mixed.keys() | list, mixed.values() | list
mixed.items() | list, mixed | items | first, missing | items | list, mixed | list, mixed | length
mixed | tojson
mixed | tojson(indent=2)
mixed | tojson(ensure_ascii=true, sort_keys=true, separators=(',', ':'))
{1: (2,), none: 1.0, true: 'x'} | tojson(indent='\t'), [1] | tojson(indent=0)
words | first, words | last, [] | first is defined, 'ab' | list, text | length, words | count
words | sort, words | sort(case_sensitive=true), words | sort(reverse=true), words | unique | list
people | sort(attribute='age') | map(attribute='name') | join('+'), words | reverse | list
{'b': 1, 'A': 2, 'c': 0} | dictsort, {'b': 1, 'A': 2} | dictsort(by='value', reverse=true)
words | min, words | max, people | max(attribute='age'), people | sum('age'), [[1]] | sum(start=[])
words | map('upper') | list, words | map('replace', 'p', '_') | list, none | map('upper') | list
people | map(attribute='pet.kind') | list, people | map(attribute='note', default='-') | list
people | selectattr('age', '>', 9) | list, people | rejectattr('note', 'defined') | list
people | selectattr('name', 'equalto', 'b') | list, people | selectattr('note') | list
range(6) | select('odd') | list, [0, 1, ''] | select | list, words | reject('in', ['fig']) | list
range(2, 5) | list, range(9, 0, -4) | list, range(0, -1, 2) | list, range(1, 8, 3) | list
missing | default('d'), none | default('d'), '' | d('d', true), missing | default, 0 | default(none)
'12' | int, ' -3.9 ' | int, 'x' | int, 'x' | int(5), none | int, 2.7 | int, '1e2' | float, 3 | float
2.5 | round, 2.675 | round(2), 2.1 | round(0, 'ceil'), 7 | round, 1250 | round(-2), -1.5 | abs
'a\n\nb\n' | indent, 'a\n\nb' | indent(2, true), 'a\n\nb' | indent('>', blank=true)
text | trim, '..a.' | trim('.'), 5 | trim
'aB' | capitalize, 'aB' | lower, people | join(',', 'age')
('<a href="x">&\'' | e) ~ ('<' | safe) ~ ('ab' | reverse)
n is number, n is integer, true is integer, 1.0 is float, n is string, mixed is mapping
true is boolean, 1 is true, false is false, none is none, n is not none, missing is undefined
'a' is iterable, n is iterable, none is iterable, mixed is sequence, missing is iterable
n is odd, n is even, n is divisibleby 7, n is divisibleby(2), n is ge 7, n is in [7], n is ne 7
none is sameas none, 0 is sameas false, 'a' is lower, 'A' is upper, range is callable
not n is string and n is defined, words | length is even, tools, documents, add_generation_prompt
strftime_now('%Y') | length, strftime_now('%d %b, %%') | length, strftime_now('%-m')[0] != '0'
"""

STATEMENTS = [
    "{% if n < 0 %}a{% elif n < 5 %}b{% elif n < 9 %}c{% else %}d{% endif %}",
    (
        "{% for w in words %}{{ loop.index, loop.index0, loop.revindex, loop.revindex0, loop.first,"
        " loop.last, loop.length, loop.previtem, loop.nextitem, loop.cycle('a', 'b') }}{% endfor %}"
    ),
    "{% for w in words if w < 'g' %}{{ w }}{{ loop.length }}{% endfor %}",
    "{% for w in missing %}a{% else %}empty{% endfor %}{% for c in 'é中' %}[{{ c }}]{% endfor %}",
    "{% for k, (a, b) in {'k': [1, 2]}.items() %}{{ k, a, b }}{% endfor %}",
    "{% for a in 1, 2 %}{% for b in 'x' %}{{ loop.index }}{% endfor %}{{ loop.index }}{% endfor %}",
    (
        "{% for i in range(9) %}{% if i is odd %}{% continue %}{% elif i > 5 %}{% break %}"
        "{% endif %}{{ i }}{% endfor %}"
    ),
    "{% set x = 1 %}{% for i in 'ab' %}{{ x }}{% set x = x + 1 %}{{ x }}{% endfor %}{{ x }}",
    "{% if true %}{% set y, z = 1, 2 %}{% endif %}{{ y + z }}",
    (
        "{% set ns = namespace({'a': 1}, total=0) %}{% for p in people %}"
        "{% set ns.total = ns.total + p.age %}{% endfor %}{{ ns.total, ns['a'], ns.b is defined }}"
    ),
    "{% set s %} a{{ n }} {% endset %}{% set t | trim | upper %} b {% endset %}[{{ s }}{{ t }}]",
    "{% filter upper | replace('A', '-') %}a{{ words[0] }}{% endfilter %}",
    "{% macro m(a, b=a + 1, c=none) %}{{ a, b, c }}{% endmacro %}{{ m(1) }}{{ m(1, c=3)[:4] }}",
    (
        "{% macro down(i) %}{{ i }}{% if i %}{{ down(i - 1) }}{% endif %}{{ later }}{% endmacro %}"
        "{% set later = '.' %}{{ down(30) }}"
    ),
    "{% macro f(u) %}{{ w, u is defined }}{% endmacro %}{% for w in 'a' %}{{ f() }}{% endfor %}",
    "{% generation %}{{ n }}{% endgeneration %}",
    "a\n  {% if true %}\n  b\n\t{% endif %}\nc  {% if true %}  \nd{% endif %}\n\n",
    "a \n {%- if true -%} \n b {{- ' c ' -}} \n {%- endif %}\n  {{ 'd' }}\n",
    "a\n  {%+ if true +%}\nb\n{% endif %}\n  {% if true %}  {% endif %}  {% if true %}{% endif %}",
    "a\n  {# {{ #}\nb {#- c -#} d {#+ e +#}\nf{##}",
    "a\r\n{% if true %}\r\nb\rc{% endif %}{{ 'd\r\ne' }}{ { }} %} {{ '}} %}' }}",
    "  {% raw %}\n{{ a }} {% if %}\n  {% endraw %}\nb {%- raw -%} c {%- endraw -%} d",
]

CASES = [f"{{{{ {line} }}}}" for line in EXPRESSIONS.strip().splitlines()] + STATEMENTS
