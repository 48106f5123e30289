import fc from 'fast-check';
import { expect, test } from 'vitest';
import { columnsOf, compileContent, compileInPlace, parameterColumnsOf } from '../../src/core/fill.js';

const offer = {
  type: 'template',
  template: {
    name: 'offer',
    language: { code: '{{language}}' },
    components: [
      { type: 'header', parameters: [{ type: 'image', image: { link: 'https://example.com/{{picture}}.png' } }] },
      { type: 'body', parameters: [{ type: 'text', parameter_name: 'who', text: '{{ first name }} ({{language}})' }] },
    ],
  },
};

test('lists each column once, in order', () => {
  expect(columnsOf(offer)).toEqual(['language', 'picture', 'first name']);
  expect(columnsOf({ '{{key}}': 'a {{ }} b {{}} {c}', count: 1, none: null })).toEqual([]);
});

test('lists the columns of text parameters apart', () => {
  expect(parameterColumnsOf(offer)).toEqual(['first name', 'language']);
  expect(parameterColumnsOf({ type: 'text', text: { body: '{{name}}' } })).toEqual([]);
});

test('a value stays text, whatever it holds', () => {
  const fill = compileContent({ body: 'Hi "{{a}}"\n{{b}}{{a}}', list: [1, '{{b}}', true] });
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('{{b}}', '","to":"1', '\\', '$&'));
  fc.assert(
    fc.property(text, text, (a, b) => {
      expect(JSON.parse(fill([a, b]))).toEqual({ body: `Hi "${a}"\n${b}${a}`, list: [1, b, true] });
    }),
    { seed: 1 },
  );
});

test('content with no columns comes out as it went in', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (content) => {
      fc.pre(columnsOf(content).length === 0);
      expect(compileContent(content)([])).toBe(JSON.stringify(content));
    }),
    { seed: 1 },
  );
});

test('filling in place gives what filling as JSON does, row after row', () => {
  const content = { type: 'text', list: ['{{a}}', { deep: '{{ b }} and "{{a}}"', plain: 'x', n: 1, none: null }] };
  const [asJson, inPlace] = [compileContent(content), compileInPlace(content)];
  for (const values of [
    ['{{b}}', '"\\'],
    ['Zoë', '$&'],
  ])
    expect(inPlace(values)).toEqual(JSON.parse(asJson(values)));
  expect(content.list[0]).toBe('{{a}}');
});
