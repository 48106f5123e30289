import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { ACME_KEY, APP_SECRET, BANK_KEY, DESK_ID, person, range, SHOP_ID, startRig, template } from '../support/rig.js';
import { scratchFolder } from '../support/store.js';
import { graphSend, MESSAGES, messageOf, metaMessage, rawCall, TOKEN } from './graph.js';

/** Holds the account, so that whatever comes next stays queued. */
async function holdSending(rig) {
  rig.mock.intercept(() => ({ error: 190 }));
  await rig.until(await rig.send({ to: person(99) }), { attempts: [{ outcome: 'held' }] });
}

const sentTo = (rig, index) => rig.mock.requests.filter(({ to }) => to === person(index));

describe('a message on the Graph route', () => {
  test('is classified like any other, and its caller gets the provider’s own reply', async () => {
    const rig = await startRig({}, { waIdOf: () => '447700999999' });
    rig.mock.intercept(() => ({ messageStatus: 'held_for_quality_assessment' }));
    await rig.sender.recordInbound({ number: 'shop', from: person(1) });
    const answer = await graphSend(rig, { to: person(1).slice(1), context: null, access_token: TOKEN });

    const [{ wamid, body }] = rig.mock.accepted;
    expect(answer.status).toBe(200);
    expect(answer.body).toMatchObject({
      contacts: [{ wa_id: '447700999999' }],
      messages: [{ id: wamid, message_status: 'held_for_quality_assessment' }],
    });
    expect(body).not.toHaveProperty('access_token');
    expect(await messageOf(rig, answer)).toMatchObject({ tenant: 'acme', lane: 'interactive', providerId: wamid });
  });

  test('leaves no copy of that reply in the store', async () => {
    const rig = await startRig({ store: join(scratchFolder(), 'fairlane.db') });
    rig.mock.intercept(() => ({ messageStatus: 'held_for_quality_assessment' }));
    const { body } = await graphSend(rig);
    await rig.sender.stop();
    const stored = readFileSync(rig.config.store, 'latin1');
    expect(stored).toContain(body.messages[0].id);
    expect(stored).not.toContain('held_for_quality_assessment');
  });

  test('goes to the marketing endpoint, or to a user id, if it says so', async () => {
    const rig = await startRig();
    await rig.http(
      'POST',
      `/v13.0/${SHOP_ID}/marketing_messages`,
      metaMessage({ text: undefined, ...template() }),
      TOKEN,
    );
    await graphSend(rig, { to: undefined, recipient: 'GB.5550001112223334' });
    expect(rig.mock.accepted).toMatchObject([
      { endpoint: 'marketing_messages' },
      { endpoint: 'messages', body: { recipient: 'GB.5550001112223334' } },
    ]);
  });

  test('gets its own id among many, also when a status webhook overtakes the reply', async () => {
    const rig = await startRig({}, { statuses: ['sent'], webhook: { beforeReply: true } });
    const answers = await Promise.all(range(40).map((index) => graphSend(rig, { to: person(index) })));
    expect(answers.map(({ body }) => body.messages[0].id)).toEqual(range(40).map((each) => sentTo(rig, each)[0].wamid));
  });

  test.each([131026, 131000, 190])('gets the provider’s error %i, and is not sent again', async (code) => {
    const rig = await startRig();
    rig.mock.intercept(() => ({ error: code, status: 418 }));
    const answer = await graphSend(rig);
    expect(answer).toMatchObject({ status: 418, body: { error: { code } } });
    expect(await messageOf(rig, answer)).toMatchObject({ state: 'failed', attempts: [{ error: { code } }] });
  });

  test('waits out a throttle, but is not sent again after its answer', async () => {
    const rig = await startRig();
    const script = [{ error: 130429 }];
    rig.mock.intercept(() => script.shift());
    const answer = await graphSend(rig);
    expect(answer.status).toBe(200);
    await rig.mock.postStatus(rig.mock.accepted[0], 'failed', { code: 130429 });
    await rig.until(await messageOf(rig, answer), { state: 'failed', reason: 'throttled' });
    expect(rig.mock.requests).toHaveLength(2);
  });

  test.each(['cut', 'html502'])(
    'whose outcome is unknown (%s) gets an answer that invites no retry',
    async (action) => {
      const rig = await startRig({ lanes: { bulk: { onUnknown: 'resend' } } });
      const script = [{ error: 130429 }, action];
      rig.mock.intercept(() => script.shift());
      const answer = await graphSend(rig);
      expect(answer).toMatchObject({ status: 400, body: { error: { code: 135000, is_transient: false } } });
      expect(answer.body.error.message).toContain('may have been delivered');
      expect(await messageOf(rig, answer)).toMatchObject({ state: 'unknown' });
    },
  );
});

describe('a caller', () => {
  test('whose message does not leave within graphWait gets 130429, and it is skipped', async () => {
    const rig = await startRig({ graphWait: '200ms' });
    await holdSending(rig);
    const answer = await graphSend(rig);
    expect(answer).toMatchObject({ status: 429, body: { error: { code: 130429 } } });
    expect(await messageOf(rig, answer)).toMatchObject({ state: 'skipped', reason: 'caller_timeout', attempts: [] });

    // Its caller repeats it, so a retry by filter would be a second copy.
    const retried = async (filter) => (await rig.sender.retryMessages({ ...filter, dryRun: true })).count;
    expect(await retried({ tenant: 'acme' })).toBe(0);
    expect(await retried({ state: 'skipped' })).toBe(0);
    expect(await retried({ reason: 'caller_timeout' })).toBe(1);
  });

  test('whose request is in flight at graphWait gets the real outcome', async () => {
    const rig = await startRig({ graphWait: '1500ms' }, { latencyMs: 2200 });
    expect((await graphSend(rig)).body).toMatchObject({ messages: [{ id: rig.mock.accepted[0].wamid }] });
  });

  test('who hangs up has the queued message skipped', async () => {
    const rig = await startRig({ graphWait: '10m' });
    await holdSending(rig);
    const call = rawCall(rig, 'POST', MESSAGES, JSON.stringify(metaMessage()));
    await expect.poll(() => rig.all({ to: person(1) })).toHaveLength(1);
    call.hangUp();
    await expect.poll(() => rig.all({ to: person(1) })).toMatchObject([{ state: 'skipped', reason: 'caller_timeout' }]);
  });

  test('who hangs up in mid-flight gets no second attempt after a throttle', async () => {
    const rig = await startRig({ graphWait: '10m' }, { latencyMs: 1500 });
    const call = rawCall(rig, 'POST', MESSAGES, JSON.stringify(metaMessage()));
    rig.mock.intercept(() => {
      call.hangUp();
      return { error: 130429 };
    });
    await expect.poll(() => rig.all()).toMatchObject([{ state: 'skipped', reason: 'caller_timeout' }]);
    expect(rig.mock.requests).toHaveLength(1);
  });

  test('whose fairlane is killed does not have the message sent after the restart', async () => {
    const rig = await startRig({ graphWait: '10m' });
    await rig.sender.stop();
    const daemon = await startDaemon(rig.config);
    rig.mock.intercept(() => 'hang');
    const calls = range(2).map(() => graphSend(daemon).catch(() => 'cut off'));
    await expect.poll(async () => (await daemon.http('GET', '/v1/messages')).body.data).toHaveLength(2);
    await expect.poll(() => rig.mock.requests).toHaveLength(1);
    await daemon.signal('SIGKILL');
    expect(await Promise.all(calls)).toEqual(['cut off', 'cut off']);

    await rig.start();
    await expect.poll(() => rig.all()).toMatchObject([{ reason: 'caller_timeout' }, { state: 'unknown' }]);
    expect(rig.mock.requests).toHaveLength(1);
  });

  test('is answered when fairlane stops: 130429 if queued, and the real reply if in flight', async () => {
    const rig = await startRig({ graphWait: '10m' }, { latencyMs: 1500 });
    const inFlight = graphSend(rig);
    await expect.poll(() => rig.mock.requests).toHaveLength(1);
    const init = { method: 'POST', headers: { authorization: `Bearer ${TOKEN}` }, body: JSON.stringify(metaMessage()) };
    const behindIt = [graphSend(rig), rig.sender.graphFetch(`https://graph.invalid${MESSAGES}`, init)];
    await expect.poll(() => rig.all()).toHaveLength(3);
    await rig.restart();
    expect((await Promise.all([inFlight, ...behindIt])).map(({ status }) => status)).toEqual([200, 429, 429]);
    expect((await rig.all()).map(({ state }) => state)).toEqual(['skipped', 'skipped', 'accepted']);
  });
});

describe('access', () => {
  test('is for a key of the number’s tenants, or for the number’s own token', async () => {
    const rig = await startRig({ numbers: { desk: { token: 'token-desk' } } });
    const outcome = async (id, key, query = '') => {
      const answer = await rig.http('POST', `/v25.0/${id}/messages${query}`, metaMessage(), key);
      return answer.body.error?.code ?? (await messageOf(rig, answer)).tenant;
    };
    expect(await outcome(SHOP_ID, BANK_KEY)).toBe('bank');
    expect(await outcome(SHOP_ID, null, `?access_token=${TOKEN}`)).toBe('acme');
    expect(await outcome(DESK_ID, 'token-desk')).toBe('bank');
    expect(await outcome(DESK_ID, ACME_KEY)).toBe(10);
    expect(await outcome('999', ACME_KEY)).toBe(10);
    for (const key of [null, 'wrong', TOKEN, 'token-other']) expect(await outcome(DESK_ID, key)).toBe(190);
    expect(await outcome(SHOP_ID, TOKEN, '?access_token=another')).toBe(190);
    expect(rig.mock.requests.map(({ token }) => token)).toEqual([TOKEN, TOKEN, 'token-desk']);
  });

  test('by token needs the proof too, where the account does', async () => {
    const rig = await startRig({ accounts: { main: { appSecretProof: true } } });
    const proof = createHmac('sha256', APP_SECRET).update(TOKEN).digest('hex');
    expect((await graphSend(rig)).status).toBe(401);
    expect((await rig.http('POST', `${MESSAGES}?appsecret_proof=${proof}`, metaMessage(), TOKEN)).status).toBe(200);
    expect((await graphSend(rig, {}, ACME_KEY)).status).toBe(200);
  });
});

test('refusals have Meta’s shape and Meta’s field names, and store nothing', async () => {
  const rig = await startRig();
  const cases = [
    [metaMessage({ messaging_product: undefined }), 400, 'messaging_product must be'],
    [metaMessage({ to: undefined }), 400, 'to is needed'],
    [metaMessage({ to: '12' }), 400, 'to is too short'],
    [metaMessage({ recipient_type: 'group' }), 400, 'recipient_type must be'],
    [metaMessage({ text: {} }), 400, '(#100) text.body is missing'],
    [metaMessage({ biz_opaque_callback_data: 'x'.repeat(513) }), 400, 'at most 512'],
    ['{"to":', 400, 'is not JSON'],
    [`{"text":${'['.repeat(100)}${']'.repeat(100)}}`, 400, 'levels deep'],
    [metaMessage({ extra: 'x'.repeat(200_000) }), 413, 'is longer than'],
  ];
  for (const [body, status, words] of cases) {
    const error = { code: 100, type: 'OAuthException', message: expect.stringContaining(words) };
    expect(await rig.http('POST', MESSAGES, body, TOKEN)).toMatchObject({ status, body: { error } });
  }
  expect(await rig.all()).toEqual([]);
  expect((await rig.http('GET', '/v1/nothing')).body.error.code).toBe('not_found');

  await rig.reload({ tenants: { acme: { maxQueued: 1 } } });
  await rig.send({ sendAt: '2099-01-01T00:00:00Z' });
  expect(await graphSend(rig)).toMatchObject({ status: 429, body: { error: { code: 130429 } } });
});
