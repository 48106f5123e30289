import { expect, test } from 'vitest';
import { inspectContent, replaceMediaIds } from '../../src/whatsapp/content.js';
import { mediaTypeOf } from '../../src/whatsapp/media.js';

const message = (type, part) => ({ type, [type]: part });
const template = (...components) => message('template', { name: 'sale', language: { code: 'en-gb' }, components });
const body = (text) => ({ type: 'BODY', parameters: [{ type: 'text', text }] });
const header = (id) => ({ type: 'header', parameters: [message('image', { id })] });
const interactive = (type, action) => message('interactive', { type, body: { text: 'Pick' }, action });
const rows = (count) => ({ rows: Array(count).fill({ id: 'a', title: 'A' }) });
const nested = (levels) => (levels === 0 ? 1 : [nested(levels - 1)]);

test.each([
  [message('text', { body: '👍'.repeat(4096), preview_url: true }), 'text'],
  [{ text: { body: 'Meta assumes the type' } }, 'text'],
  [message('image', { link: 'https://example.com/a.png', caption: '' }), 'media'],
  [message('audio', { id: 700000000000002, voice: true }), 'media'],
  [message('location', { latitude: 0, longitude: '-1.55' }), 'text'],
  [message('contacts', [{ name: { formatted_name: 'Depot' } }]), 'text'],
  [message('reaction', { message_id: 'wamid.1', emoji: '' }), 'text'],
  [interactive('button', { buttons: [message('reply', { id: 'k', title: 'Keep' })] }), 'text'],
  [interactive('list', { button: 'Open', sections: [rows(10)] }), 'text'],
  [message('interactive', { type: 'catalog_message' }), 'text'],
  [template(body(7731), body('four    spaces'), { type: 'button', sub_type: 'url', index: 0 }), 'text'],
  [interactive('button', JSON.stringify({ buttons: [message('reply', { id: 'k', title: 'Keep' })] })), 'text'],
  [template({ type: 'button', sub_type: 'voice_call', parameters: [{ type: 'ttl_minutes' }] }), 'text'],
  [{ ...message('text', { body: 'Hi' }), context: { message_id: 'wamid.1' }, category: 'utility' }, 'text'],
  [message('constructor', nested(31)), 'text'],
])('takes message %#', (content, workClass) => {
  expect(inspectContent(content, 'content')).toMatchObject({ workClass, mediaIds: [] });
});

test.each([
  [undefined, 'content is missing'],
  [{}, 'content.type is needed'],
  [{ ...message('text', { body: 'Hi' }), to: '1' }, 'content.to is an addressing field'],
  ...['status', 'message_id', 'access_token', 'method', 'messaging_account_id', 'Access.Token', 'batch[0]'].map(
    (key) => [{ ...message('text', { body: 'Hi' }), [key]: '1' }, `content.${key} is a parameter of the call`],
  ),
  [interactive('button', '{"buttons":[]}'), 'buttons has 0 items'],
  [interactive('button', 'not JSON'), 'action has the wrong type'],
  [template({ type: 'button', sub_type: 'url' }), 'index is missing'],
  [message('text', 'Hi'), 'content.text has the wrong type. Write an object such as { body }.'],
  [message('text', { body: 'a'.repeat(4097) }), 'content.text.body is longer than the 4096'],
  [message('video', {}), 'content.video has neither an id nor a link'],
  [message('sticker', { id: '1', link: 'https://example.com' }), 'has both an id and a link'],
  [message('template', { name: 'sale', language: 'en' }), 'content.template.language has the wrong type'],
  [template(body('a\nb')), 'content.template.components[0].parameters[0].text has a line break'],
  [template(body('a\tb')), 'a tab'],
  [template(body('a     b')), 'five spaces'],
  [template(body('')), 'text is empty'],
  [interactive('button', { buttons: Array(4).fill({}) }), 'buttons has 4 items'],
  [interactive('list', { button: 'Open', sections: [rows(6), rows(5)] }), 'has 11 rows in all'],
  [message('future', nested(32)), 'nested more than 32'],
  [message('future', 1n), 'BigInt'],
])('refuses message %#', (content, problem) => {
  expect(() => inspectContent(content, 'content')).toThrow(problem);
});

test('finds and replaces our media ids in headers and cards, and nowhere else', () => {
  const carousel = (a, b) =>
    template(header(a), body('med_a'), {
      type: 'carousel',
      cards: [a, b, '7'].map((id) => ({ components: [header(id)] })),
    });
  const content = carousel('med_a', 'med_b');
  expect(inspectContent(content, 'content')).toEqual({
    template: { name: 'sale', language: 'en_GB' },
    workClass: 'media',
    mediaIds: ['med_a', 'med_b'],
  });
  const providerIds = new Map(Object.entries({ med_a: '1', med_b: '2' }));
  expect(JSON.parse(replaceMediaIds(JSON.stringify(content), providerIds))).toEqual(carousel('1', '2'));
});

test('a gif header is an attachment like any other', () => {
  const content = template({ type: 'header', parameters: [message('gif', { id: 'med_a' })] });
  expect(inspectContent(content, 'content').mediaIds).toEqual(['med_a']);
});

test('knows the size limit of each media type', () => {
  expect(['Image/PNG', 'audio/ogg; codecs=opus', 'image/gif'].map((header) => mediaTypeOf(header)?.limitBytes)).toEqual(
    [5 * 2 ** 20, 16 * 2 ** 20, undefined],
  );
});
