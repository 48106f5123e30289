import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ERROR_TABLE, mayRetryLater, outcomeOfError } from '../../src/whatsapp/errors.js';
import { readReply } from '../../src/whatsapp/reply.js';

const reply = (status, body, headers = {}) =>
  readReply(status, typeof body === 'string' ? body : JSON.stringify(body), (name) => headers[name], '+5531998765432');
const success = (wa_id) => ({
  contacts: [{ wa_id }],
  messages: [{ id: 'wamid.1', message_status: 'held_for_quality_assessment' }],
});
const usage = (fields) => ({ 'x-business-use-case-usage': JSON.stringify({ 1: [{ type: 'whatsapp', ...fields }] }) });

test('learns an alias only when the reply has a new one', () => {
  expect(reply(200, success('5531998765432'))).toStrictEqual({
    kind: 'accepted',
    providerId: 'wamid.1',
    heldByProvider: true,
  });
  expect(reply(200, success('553198765432')).aliases).toEqual(['5531998765432', '553198765432']);
});

test.each([
  [usage({ call_count: 99 }), undefined],
  [usage({ call_count: 100 }), 60_000],
  [usage({ call_count: 100, estimated_time_to_regain_access: 5 }), 300_000],
  [usage({ call_count: 100, type: 'whatsapp_business_management' }), undefined],
  [{ 'x-app-usage': '{"total_time":120}' }, 60_000],
  [{ 'x-app-usage': 'not JSON' }, undefined],
])('pauses the account after %j for %s ms', (headers, pauseAccountMs) => {
  expect(reply(200, success(), headers).pauseAccountMs).toBe(pauseAccountMs);
});

test.each([
  [{ 'retry-after': '7' }, 7000],
  [{ 'retry-after': 'Tue, 01 Jan 2030 00:00:30 GMT', date: 'Tue, 01 Jan 2030 00:00:00 GMT' }, 30_000],
  [{ 'retry-after': '9999999' }, 3_600_000],
  [{ 'retry-after': 'soon' }, undefined],
  [usage({ estimated_time_to_regain_access: 2 }), 120_000],
])('obeys %j', (headers, retryAfterMs) => {
  expect(reply(400, { error: { code: 80007 } }, headers).retryAfterMs).toBe(retryAfterMs);
});

test.each([
  [200, '{}', { kind: 'unknown' }],
  [502, '<html>', { kind: 'unknown' }],
  [504, { error: { code: 504 } }, { kind: 'unknown' }],
  [429, '', { kind: 'throttled', scope: 'number' }],
  [301, '', { kind: 'held', scope: 'number', cause: 'bad_endpoint' }],
  [404, 'null', { kind: 'held', cause: 'bad_endpoint' }],
  [413, '<html>', { kind: 'rejected', reason: 'too_large' }],
])('reads HTTP %i %j, which is not from Meta', (status, body, outcome) => {
  expect(reply(status, body)).toMatchObject(outcome);
});

test.each([
  [400, { code: 130429 }, { kind: 'throttled', scope: 'number' }],
  [429, { code: 131056 }, { kind: 'throttled', scope: 'recipient' }],
  [401, { code: 0 }, { kind: 'held', scope: 'token', cause: 'token_expired' }],
  [500, { code: 3 }, { kind: 'held', scope: 'account' }],
  [403, { code: 250 }, { kind: 'held', scope: 'account' }],
  [400, { code: 131048 }, { kind: 'held', scope: 'outreach' }],
  [400, { code: 132015 }, { kind: 'held', scope: 'template' }],
  [400, { code: 100, error_subcode: 33 }, { kind: 'held', scope: 'number' }],
  [400, { code: 100 }, { kind: 'rejected', blame: 'content' }],
  [404, { code: 132001 }, { kind: 'rejected', blame: 'template' }],
  [400, { code: 131050 }, { kind: 'rejected', reason: 'opted_out', optsOut: true }],
  [400, { code: 131053, error_data: 'Unsupported type' }, { kind: 'rejected', reason: 'media_unusable' }],
  [400, { code: 131053, error_data: { details: 'Downloading failed' } }, { kind: 'deferred', limit: { attempts: 2 } }],
  [503, { code: 2 }, { kind: 'deferred', serverFault: true }],
  [500, { code: 999999 }, { kind: 'deferred', serverFault: true }],
  [400, { code: 999999, is_transient: true }, { kind: 'deferred', serverFault: false }],
  [400, { code: 999999 }, { kind: 'rejected', error: { code: 999999 } }],
])('reads HTTP %i with %j', (status, error, outcome) => {
  expect(reply(status, { error })).toMatchObject(outcome);
});

test('keeps an error short and free of tokens', () => {
  expect(outcomeOfError({ code: 1, message: 'x'.repeat(999) }).error.message).toHaveLength(300);
  expect(outcomeOfError({ code: 190, message: 'Malformed access token abc123' }).error.message).toBe(
    'Malformed access token …',
  );
});

test('a campaign retries only what may change', () => {
  const reasons = ['opted_out', 'marketing_limit', 'not_on_whatsapp', 'cancelled', 'attempts_spent', 'media_unusable'];
  expect(reasons.filter(mayRetryLater)).toEqual(['attempts_spent', 'media_unusable']);
});

test('each code has one row, and the manual gives its reason', () => {
  const manual = readFileSync(new URL('../../docs/reference/provider-errors.md', import.meta.url), 'utf8').split('\n');
  const codes = ERROR_TABLE.flatMap(([some]) => some);
  expect(new Set(codes).size).toBe(codes.length);
  for (const [some, { reason, cause }] of ERROR_TABLE) {
    for (const code of some) {
      const row = manual.find((line) => line.split('|')[1]?.trim().split(', ').includes(String(code)));
      expect(row, `code ${code}`).toContain(reason ?? cause ?? '|');
    }
  }
});
