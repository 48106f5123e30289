import { expect, test } from 'vitest';
import { NUMBER, rig, template } from './rig.js';

const define = (name, text, rest = {}, ...parts) => ({
  name,
  language: 'en_GB',
  components: [{ type: 'BODY', text }, ...parts],
  ...rest,
});
const buttons = [{ type: 'QUICK_REPLY' }, { type: 'URL', url: 'https://example.com/{{1}}' }];
const templates = [
  define('parcel', 'Hi {{1}}, parcel {{2}}', { category: 'UTILITY' }),
  define('parcel_named', 'Hi {{given_name}}'),
  define('offer', 'Sale', {}, { type: 'HEADER', format: 'IMAGE' }, { type: 'BUTTONS', buttons }),
  define('code', 'Your code', { category: 'AUTHENTICATION' }),
  define('old', 'Gone', { status: 'DISABLED' }),
  define('theirs', 'Hi', { wabaId: '9' }),
];

const text = (value, name) => ({ type: 'text', text: value, parameter_name: name });
const body = (...parameters) => ({ type: 'body', parameters });
const header = { type: 'header', parameters: [{ type: 'image', image: { id: '1' } }] };
const urlButton = (index) => ({ type: 'button', sub_type: 'url', index, parameters: [text('a')] });

test.each([
  ['positional parameters', template('parcel', [body(text('A'), text('7'))]), undefined],
  ['named parameters', template('parcel_named', [body(text('A', 'given_name'))]), undefined],
  ['a header and a button', template('offer', [header, urlButton('1')]), undefined],
  ['an unknown name', template('nothing'), 132001],
  ['another language', template('code', [], 'de'), 132001],
  ['another account’s template', template('theirs'), 132001],
  ['a disabled template', template('old'), 132016],
  ['too few parameters', template('parcel', [body(text('A'))]), 132000],
  ['a wrong parameter name', template('parcel_named', [body(text('A', 'name'))]), 100],
  ['an over-long body', template('parcel', [body(text('A'.repeat(1024)), text('7'))]), 132005],
  ['no media header', template('offer', [urlButton(1)]), 132012],
  ['the wrong button', template('offer', [header, urlButton(0)]), 132018],
  ['an unfilled button', template('offer', [header]), 131008],
  ['a login code to a user id', { ...template('code'), to: undefined, recipient: 'GB.1' }, 131062],
])('template check: %s', async (_, fields, code) => {
  const { send } = await rig({ templates, filledBodyLimit: 1024 });
  expect((await send(fields)).code).toBe(code);
});

test('the marketing endpoint takes marketing templates only', async () => {
  const { mock, send } = await rig({ templates });
  for (const fields of [template('offer', [header, urlButton(1)]), template('code'), {}]) {
    await send(fields, `${NUMBER}/marketing_messages`);
  }
  expect(mock.requests.map((entry) => entry.errorCode)).toEqual([undefined, 134100, 134100]);
});

test('templates are listed by name, a page at a time, with their current status', async () => {
  const { mock, call } = await rig({ templates });
  await mock.templateEvent({ wabaId: '1', name: 'parcel_named', language: 'en-GB', event: 'PAUSED' });
  const first = (await call('1/message_templates?name=parcel&limit=1')).body;
  const second = (await call(first.paging.next.slice(mock.baseUrl.length + 1))).body;
  expect([...first.data, ...second.data]).toMatchObject([
    { name: 'parcel', status: 'APPROVED', parameter_format: 'POSITIONAL' },
    { name: 'parcel_named', status: 'PAUSED', parameter_format: 'NAMED' },
  ]);
  expect(second.paging.next).toBeUndefined();
});
