import { expect, test } from 'vitest';
import { readTemplateList, templateIssues } from '../../src/whatsapp/templates.js';

const NAME = { name: 'offer', language: 'en_GB' };
const text = (name) => ({ type: 'text', text: 'x', parameter_name: name });
const link = {
  type: 'BUTTONS',
  buttons: [{ type: 'QUICK_REPLY' }, { type: 'URL', url: 'https://shop.example/{{1}}' }],
};
const button = (index, sub_type = 'url') => ({ type: 'button', sub_type, index, parameters: [text()] });

function faults(defined, given, { category = 'MARKETING', forMarketing = false } = {}) {
  const page = { data: [{ ...NAME, status: 'APPROVED', category, components: defined }] };
  const issues = templateIssues(
    { template: { components: given } },
    NAME,
    readTemplateList(page).templates,
    forMarketing,
  );
  return issues.map(({ message }) => message).join('\n');
}

test.each([
  [[{ type: 'BODY', text: '{{1}} and {{1}}' }], [{ type: 'BODY', parameters: [text()] }]],
  [[{ type: 'BODY', text: '{{a}} {{b}}' }], [{ type: 'body', parameters: [text('b'), text('a')] }]],
  [[link], [button('1')]],
  [[{ type: 'BUTTONS', buttons: [{ type: 'VOICE_CALL' }] }], [button(undefined, 'voice_call')]],
  [[{ type: 'BUTTONS', buttons: [{ type: 'OTP' }] }], [button(0)]],
  [[{ type: 'HEADER', format: 'TEXT', text: 'Sale' }], undefined],
])('%j fits %j', (defined, given) => expect(faults(defined, given)).toBe(''));

test.each([
  [[{ type: 'BODY', text: 'Hi' }], [{ type: 'body', parameters: [text()] }], 'takes no parameters'],
  [[{ type: 'BODY', text: '{{first}}' }], [{ type: 'body', parameters: [text()] }], 'a parameter named first'],
  [[{ type: 'HEADER', format: 'VIDEO' }], [{ type: 'header', parameters: [{ type: 'image' }] }], 'one video parameter'],
  [[link], [], 'url button at index 1 needs a parameter'],
  [[link], [button(0), button(1)], 'no url button at index 0'],
])('%j does not fit %j', (defined, given, fault) => expect(faults(defined, given)).toContain(fault));

test('only marketing templates go through the marketing endpoint', () => {
  expect(faults([], [], { category: 'UTILITY' })).toBe('');
  expect(faults([], [], { category: 'UTILITY', forMarketing: true })).toContain('marketingEndpoint');
});
