import { expect, test } from 'vitest';
import { ACME_KEY, BANK_KEY, person, range, startRig, template } from '../support/rig.js';

const LATER = { sendAt: '2999-01-01T00:00:00Z' };

test('calls that share a commit each get their own answer or refusal', async () => {
  const rig = await startRig();
  const messages = await rig.sendMany(30, LATER);
  const callsFor = async ({ id, to }, index) => {
    const key = index % 3 === 0 ? BANK_KEY : ACME_KEY;
    const answers = await Promise.all([
      rig.http('GET', `/v1/messages/${id}`, undefined, key),
      rig.http('GET', `/v1/messages/${id}/explain`, undefined, key),
      rig.http('POST', `/v1/messages/${id}/cancel`, {}, key),
      rig.http('POST', `/v1/messages/${id}/cancel`, {}, key),
      rig.http('GET', `/v1/conversations?from=shop&to=${encodeURIComponent(to)}`, undefined, key),
    ]);
    const [read, , cancelled, again, conversation] = answers.map(({ body }) => body);
    if (key === BANK_KEY) {
      expect(answers.map(({ status }) => status)).toEqual([404, 404, 404, 404, 200]);
      expect(conversation.data).toEqual([]);
    } else {
      expect([read, ...conversation.data]).toMatchObject([{ id }, { id }]);
      expect([cancelled, again]).toMatchObject(Array(2).fill({ id, reason: 'cancelled' }));
    }
  };
  await Promise.all(messages.map(callsFor));
  expect(await rig.all({ state: 'queued' })).toHaveLength(10);
  expect(await rig.all({ state: 'skipped' })).toHaveLength(20);
});

test('an opt-out that several calls add at once is announced once', async () => {
  const rig = await startRig({ tenants: { acme: { events: {} } } });
  await Promise.all(range(10).map(() => rig.sender.addOptOuts({ from: 'shop', contacts: ['+447700900123'] })));
  expect((await rig.sender.listEvents({ tenant: 'acme' })).data).toMatchObject([{ type: 'opt_out' }]);
});

test('attachments that arrive at once stay within the quota', async () => {
  const rig = await startRig({ tenants: { acme: { maxMediaBytes: 1000 } } });
  const store = (tenant) => rig.sender.uploadMedia({ tenant, contentType: 'text/plain', body: 'x'.repeat(300) });
  const results = await Promise.allSettled(range(12).map((index) => store(index % 2 ? 'acme' : 'bank')));
  expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(Array(3).fill('too_large'));
});

test('sends and a takeover keep their order, whatever they are merged with and however the number is spelt', async () => {
  const rig = await startRig();
  const takeOver = (tenant, to) => rig.sender.takeover({ tenant, from: 'shop', to });
  const [, before, taken, after] = await Promise.all([
    takeOver('bank', person(9)),
    rig.send({ to: '+5215512345678', ...LATER }),
    takeOver('acme', '+525512345678'),
    rig.send({ to: '+5215512345678', ...LATER }),
  ]);
  expect(taken).toEqual({ skipped: 1 });
  expect([await rig.get(before), await rig.get(after)]).toMatchObject([{ state: 'skipped' }, { state: 'queued' }]);
});

test('the admin’s opt-outs are added and removed in the order of the calls', async () => {
  const { sender } = await startRig();
  const of = (index) => ({ from: 'shop', contacts: [person(index)] });
  await sender.addOptOuts(of(1));
  await Promise.all([sender.addOptOuts(of(2)), sender.removeOptOuts(of(1)), sender.addOptOuts(of(1))]);
  const { data } = await sender.listOptOuts({ from: 'shop' });
  expect(data.map(({ contact }) => contact).sort()).toEqual([person(1), person(2)]);
});

test('maxQueued holds for sends that other calls keep apart in one commit', async () => {
  const rig = await startRig({ tenants: { acme: { maxQueued: 5 } } });
  const to = person(1);
  await Promise.allSettled(
    range(20).flatMap(() => [
      rig.sender.takeover({ tenant: 'acme', from: 'shop', to }),
      rig.send({ to, content: template(), ...LATER }),
    ]),
  );
  expect(await rig.all({ state: 'queued' })).toHaveLength(5);
});
