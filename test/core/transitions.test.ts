import fc from 'fast-check';
import { expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.js';
import { messageOf } from '../../src/core/draft.js';
import { begin, retry, settle } from '../../src/core/transitions.js';

const at = { lane: resolveConfig({}).lanes.bulk, nowMs: 1000, jitter: 0.5 };
const error = { code: 1, message: 'No.' };
const queued = messageOf({ contact: '447700900123', content: '{}', cost: 1 }, [1, 'bulk', 'template', 0, 60_000], 1);
const attempt = (message) => begin(message, { why: 'uncontended', waitedFor: 'turn' }, at.nowMs);

/** What can be said of one attempt that the provider took. */
const WORDS = {
  accepted: { kind: 'accepted', providerId: 'wamid.1' },
  unknown: { kind: 'unknown', error },
  sent: { kind: 'sent' },
  delivered: { kind: 'delivered' },
  read: { kind: 'read' },
  failed: { kind: 'rejected', reason: 'window_closed', blame: 'recipient', error },
};
const STRONGEST_FIRST = ['read', 'delivered', 'failed', 'sent', 'accepted', 'unknown'];

test('what is said of an attempt gives the same state in any order, however often it is repeated', () => {
  const property = fc.property(
    fc.array(fc.constantFrom(...STRONGEST_FIRST), { minLength: 1, maxLength: 10 }),
    (words) => {
      const end = words.reduce((message, word) => settle(message, 1, WORDS[word], undefined, at), attempt(queued));
      expect(end.state).toBe(STRONGEST_FIRST.find((word) => words.includes(word)));
    },
  );
  fc.assert(property, { seed: 2030, numRuns: 500 });
});

test('once the provider is known to have taken one attempt, no other puts the message back', () => {
  const endings = [
    { kind: 'throttled', scope: 'number', error },
    { kind: 'deferred', error },
    { kind: 'unsent', error },
    WORDS.failed,
    WORDS.unknown,
  ];
  const property = fc.property(
    fc.integer({ min: 1, max: 3 }),
    fc.nat(),
    fc.constantFrom(...endings),
    fc.constantFrom('sent', 'delivered', 'read'),
    fc.boolean(),
    (inDoubt, pick, ending, receipt, receiptIsFirst) => {
      let message = queued;
      for (let number = 1; number <= inDoubt; number++)
        message = retry(settle(attempt(message), number, WORDS.unknown, undefined, at), null, at.nowMs);
      const words = [
        [1 + (pick % inDoubt), WORDS[receipt]],
        [inDoubt + 1, ending],
      ];
      const end = (receiptIsFirst ? words : words.toReversed()).reduce(
        (each, [number, word]) => settle(each, number, word, undefined, at),
        attempt(message),
      );
      expect(end.state).toBe(receipt);
    },
  );
  fc.assert(property, { seed: 2030, numRuns: 500 });
});

test('throttles and holds use no attempts, and do not grow the history without end', () => {
  const setbacks = [
    { kind: 'throttled', scope: 'number', error },
    { kind: 'held', scope: 'account', cause: 'x', error },
    { kind: 'unsent', error },
  ];
  let message = queued;
  for (let number = 1; number <= 300; number++)
    message = settle(attempt(message), number, setbacks[number % 3], undefined, at);
  expect(message).toMatchObject({
    state: 'queued',
    history: expect.not.objectContaining({ spent: expect.anything() }),
  });
  expect(message.history.attempts).toHaveLength(40);
  expect(message.history.attempts.at(-1).number).toBe(300);
});

test('a receipt for an attempt in doubt calls off its resend', () => {
  const resending = settle(attempt(queued), 1, WORDS.unknown, undefined, {
    ...at,
    lane: { ...at.lane, onUnknown: 'resend' },
  });
  expect(resending).toMatchObject({ state: 'queued', reason: 'backoff' });
  expect(settle(resending, 1, WORDS.sent, 'wamid.1', at)).toMatchObject({ state: 'sent', reason: null });
});
