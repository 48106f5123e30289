import { expect, test } from 'vitest';
import { APP_SECRET, SHOP_ID, template, WABA_ID } from '../support/rig.js';
import { startCluster } from './nodes.js';
import { stall, untilWaiting } from './stall.js';

test('what one node hears from the provider reaches the other', async () => {
  const cluster = await startCluster({}, { templates: [{ name: 'code', language: 'en_GB', category: 'UTILITY' }] });
  const [owner, other] = await cluster.addPair();
  cluster.mock.configure({ webhook: { url: `${other.url}/webhooks/main`, appSecret: APP_SECRET, statuses: [] } });
  await expect.poll(async () => (await other.http('GET', '/v1/templates?from=shop')).status).toBe(200);
  await cluster.mock.numberEvent({ phoneNumberId: SHOP_ID, messagingLimit: 'TIER_250' });
  await cluster.mock.templateEvent({ wabaId: WABA_ID, name: 'code', language: 'en_GB', category: 'AUTHENTICATION' });

  const shop = async () => (await owner.http('GET', '/v1/status')).body.numbers.find(({ name }) => name === 'shop');
  await expect.poll(shop).toMatchObject({ provider: { messagingLimit: 250 } });
  let sent = 0;
  await expect
    .poll(async () => (await owner.send(sent++, { content: template('code') })).body.lane, { interval: 200 })
    .toBe('critical');
});

test('two webhooks about one template, on two nodes at once, both count', async () => {
  const offer = { name: 'offer', language: 'en_GB' };
  const cluster = await startCluster({}, { templates: [{ ...offer, category: 'UTILITY' }] });
  const nodes = await cluster.addPair();
  for (const node of nodes)
    await expect.poll(async () => (await node.http('GET', '/v1/templates?from=shop')).status).toBe(200);
  const post = ({ url }, change) => {
    cluster.mock.configure({ webhook: { url: `${url}/webhooks/main`, appSecret: APP_SECRET, statuses: [] } });
    return cluster.mock.templateEvent({ wabaId: WABA_ID, ...offer, ...change });
  };

  const write = await stall(cluster, 'templates', { when: "NEW.quality = 'yellow'" });
  const rating = post(nodes[0], { quality: 'YELLOW' });
  await write.reached();
  const move = post(nodes[1], { category: 'MARKETING' });
  await untilWaiting(cluster, 'advisory');
  await Promise.all([write.release(), rating, move]);
  const stored = await cluster.sql('SELECT category, quality FROM templates');
  expect(stored).toEqual([{ category: 'marketing', quality: 'yellow' }]);
});
