import { expect, test } from 'vitest';
import { previewOf } from '../../src/whatsapp/preview.js';

test('a template is worded from its definition, and a cell that looks like a placeholder stays text', () => {
  const defined = [
    { type: 'HEADER', format: 'DOCUMENT' },
    { type: 'BODY', text: '{{first}}, pay {{ sum }} by {{day}}' },
    {
      type: 'BUTTONS',
      buttons: [{ type: 'URL', text: 'Pay', url: 'https://shop.example/{{1}}' }, { type: 'COPY_CODE' }],
    },
  ];
  const components = [
    { type: 'header', parameters: [{ type: 'document', document: { id: '1', filename: 'Bill.pdf' } }] },
    {
      type: 'body',
      parameters: [
        { type: 'currency', parameter_name: 'sum', currency: { fallback_value: '£5' } },
        { type: 'text', parameter_name: 'first', text: '$& {{sum}}' },
      ],
    },
    { type: 'button', index: '1', parameters: [{ type: 'coupon_code', coupon_code: 'MAY' }] },
    { type: 'button', index: 0, parameters: [{ type: 'text', text: 'b7' }] },
  ];
  const content = { type: 'template', template: { components } };
  expect(previewOf(content)).toBeNull();
  expect(previewOf(content, defined)).toEqual({
    header: { format: 'document', text: 'Bill.pdf', link: null },
    body: '$& {{sum}}, pay £5 by {{day}}',
    footer: null,
    buttons: [
      { type: 'url', text: 'Pay', detail: 'https://shop.example/b7' },
      { type: 'copy_code', text: 'Copy code', detail: 'MAY' },
    ],
  });
});

test.each([
  [{ text: { body: 'Hi' } }, { header: null, body: 'Hi' }],
  [
    { type: 'image', image: { link: 'https://shop.example/a.png', caption: 'New' } },
    { header: { format: 'image', link: 'https://shop.example/a.png' }, body: 'New' },
  ],
  [
    {
      type: 'interactive',
      interactive: {
        type: 'button',
        header: { type: 'text', text: 'Top' },
        body: { text: 'Well?' },
        action: { buttons: [{ reply: { title: 'Yes' } }] },
      },
    },
    { header: { text: 'Top' }, body: 'Well?', buttons: [{ type: 'quick_reply', text: 'Yes' }] },
  ],
])('other messages carry their own wording: %#', (content, expected) => {
  expect(previewOf(content)).toMatchObject(expected);
});
