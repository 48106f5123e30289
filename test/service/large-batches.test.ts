import { expect, test } from 'vitest';
import { person, range, startRig, text } from '../support/rig.js';
import { sql, tablesHolding } from '../support/tables.js';

const LATER = '2099-01-01T00:00:00Z';
const bodyOf = (index) => `Letter ${index}. ${'語'.repeat(4000)}`;
const letters = (fields = () => ({})) =>
  range(250).map((index) => ({
    tenant: 'acme',
    from: 'shop',
    to: person(index),
    content: text(bodyOf(index)),
    ...fields(index),
  }));
const staged = async (rig) => (await sql(rig.config.store, 'SELECT id FROM staged_contents')).length;

test('a batch of megabytes is stored in slices, sent whole and in order, and goes with retention', async () => {
  const rig = await startRig({ numbers: { shop: { rate: 10_000 } } });
  const messages = await rig.sender.sendBatch(letters((index) => ({ to: person(index % 125) })));
  expect(await staged(rig)).toBe(250);
  await expect.poll(() => rig.mock.accepted).toHaveLength(250);
  for (const index of range(125)) {
    const bodies = rig.mock.accepted.filter(({ to }) => to === person(index)).map(({ body }) => body.text.body);
    expect(bodies).toEqual([bodyOf(index), bodyOf(index + 125)]);
  }
  await rig.until(messages[132], 'accepted');

  await rig.sender.eraseContact({ contact: person(7) });
  expect(await tablesHolding(rig.config.store, ['Letter 7.', 'Letter 132.'])).toEqual([]);
  await rig.reload({ retention: '1s' });
  await expect.poll(() => staged(rig)).toBe(0);
});

test('a repeat of one adds nothing, and one that is refused leaves nothing', async () => {
  const rig = await startRig();
  const keyed = letters((index) => ({ idempotencyKey: `letter ${index}`, sendAt: LATER }));
  const first = await rig.sender.sendBatch([...keyed, keyed[0]]);
  expect(first.at(-1).id).toBe(first[0].id);
  expect((await rig.sender.sendBatch(keyed)).map(({ id }) => id)).toEqual(first.slice(0, -1).map(({ id }) => id));

  const reworded = keyed.with(249, { ...keyed[249], content: text('Other words') });
  await expect(rig.sender.sendBatch(reworded)).rejects.toMatchObject({ code: 'idempotency_conflict' });
  expect(await rig.all()).toHaveLength(250);
  expect(await staged(rig)).toBe(250);
});

test('what a crash left of one goes after an hour, and a message whose content is gone fails alone', async () => {
  const rig = await startRig();
  await rig.sender.pause({ tenant: 'acme' });
  const [damaged, whole] = await rig.sender.sendBatch(letters());
  await rig.sender.stop();
  await sql(rig.config.store, `DELETE FROM staged_contents WHERE content LIKE '%Letter 0.%'`);
  await sql(rig.config.store, 'UPDATE staged_contents SET at = 0');
  await sql(
    rig.config.store,
    `INSERT INTO staged_contents VALUES (1, 0, '"abandoned"'), (2, ${Date.now()}, '"under way"')`,
  );
  await rig.start();
  await expect.poll(() => tablesHolding(rig.config.store, ['abandoned'])).toEqual([]);
  expect(await staged(rig)).toBe(250);

  await rig.sender.resume((await rig.sender.listPauses()).data[0].id);
  await rig.until(damaged, { state: 'failed', reason: 'invalid_message' });
  await rig.until(whole, 'accepted');
});
