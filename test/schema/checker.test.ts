import { Type } from '@sinclair/typebox';
import { expect, test } from 'vitest';
import { checker } from '../../src/schema/checker.js';
import { parseDuration } from '../../src/schema/duration.js';
import { Duration, oneOf, parseTimestamp } from '../../src/schema/scalars.js';

const closed = { additionalProperties: false };
const Message = Type.Object(
  {
    to: Type.String({ pattern: '^\\d+$' }),
    lane: Type.Optional(oneOf(['bulk', 'critical'])),
    ttl: Type.Optional(Duration),
    rate: Type.Optional(Type.Integer({ minimum: 1, expected: 'messages a second' })),
    window: Type.Optional(Type.Union([Type.Null(), Type.Object({ from: Type.String() })])),
  },
  closed,
);
const check = checker(Type.Object({ messages: Type.Array(Message) }, closed));

test('returns a valid value itself', () => {
  const value = { messages: [{ to: '1', lane: 'bulk' }] };
  expect(check(value)).toBe(value);
});

test.each([
  [{ to: undefined }, 'messages[1].to is missing. Write text.'],
  [{ to: 'a secret' }, 'messages[1].to is not valid. Write text.'],
  [{ lane: 'fast' }, 'messages[1].lane is "fast". Write one of bulk, critical.'],
  [{ rate: 0 }, 'messages[1].rate is 0. Write messages a second (from 1 up).'],
  [{ ttl: 30 }, 'messages[1].ttl is 30. Write a duration in ms, s, m, h or d, such as 30s.'],
  [{ lanes: 'bulk' }, 'messages[1].lanes is not a known key. Did you mean "lane"?'],
  [{ window: {} }, 'messages[1].window.from is missing. Write text.'],
])('explains %j', (change, message) => {
  expect(() => check({ messages: [{ to: '1' }, { to: '2', ...change }] })).toThrow(
    expect.objectContaining({ code: 'invalid_request', message }),
  );
});

test('starts paths at the given one, and names a wrong whole', () => {
  expect(() => check({}, 'body')).toThrow('body.messages is missing');
  expect(() => check([])).toThrow('The input is empty. Write an object.');
});

test('counts undefined as absent, under unknown keys too', () => {
  expect(check({ messages: [{ to: '1', ttl: undefined, other: undefined }] })).toStrictEqual({
    messages: [{ to: '1' }],
  });
});

test('stops at 100 issues', () => {
  expect(() => check({ messages: Array(5000).fill({}) })).toThrow('(And 95 more.)');
});

test('oneOf is a plain enum in JSON Schema', () => {
  expect(JSON.parse(JSON.stringify(oneOf(['a', 'b'])))).toEqual({ type: 'string', enum: ['a', 'b'] });
});

test('parses durations', () => {
  expect(['500ms', '1.5s', '2m', '72h', '30d'].map((text) => parseDuration(text))).toEqual([
    500, 1500, 120e3, 2592e5, 2592e6,
  ]);
  for (const text of ['', '30', '-1s', '1w', '999999999d']) expect(() => parseDuration(text, 'ttl')).toThrow(/^ttl is/);
});

test('parses times with an offset, on the calendar', () => {
  expect(parseTimestamp('2028-02-29T09:00:00+05:30', 'at')).toBe(Date.UTC(2028, 1, 29, 3, 30));
  expect(parseTimestamp('2028-02-29T09:00:00.123456-0300', 'at')).toBe(Date.UTC(2028, 1, 29, 12, 0, 0, 123));
  for (const text of [
    '2027-02-31T09:00:00Z',
    '2027-13-01T09:00Z',
    '2027-01-01T25:00:00Z',
    '2027-01-01T09:00:00',
    '0000-00-00t00:00z',
  ]) {
    expect(() => parseTimestamp(text, 'sendAt')).toThrow(/^sendAt is/);
  }
});
