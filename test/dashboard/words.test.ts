import { expect, test } from 'vitest';
import { invalid } from '../../src/core/refusal.js';
import { SKIP_REASONS } from '../../src/core/words.js';
import { plain, sentencesOf } from '../../src/dashboard/words/plain.js';
import { isReason } from '../../src/dashboard/words/reasons.js';
import { ERROR_TABLE } from '../../src/whatsapp/errors.js';

test('every reason for a failure, a hold or a skip has words', () => {
  const reasons = ERROR_TABLE.flatMap(([, { reason, cause, limit }]) => reason ?? cause ?? limit?.reason ?? []);
  expect([...reasons, ...SKIP_REASONS].filter((reason) => !isReason(reason))).toEqual([]);
});

test('codes and fields become words, and a template that is named like a code keeps its name', () => {
  expect(plain('Sending is held on template payment_problem:en: template_paused.')).toBe(
    'Sending is held on template payment_problem:en: “Meta has paused the template”.',
  );
  const refusal = invalid([
    { path: 'to', message: 'is too short.' },
    { path: 'phoneColumn', message: 'names no column.' },
  ]);
  expect(sentencesOf(refusal)).toEqual(['The recipient is too short.', '“Phone column” names no column.']);
});
