import { copyFileSync, existsSync } from 'node:fs';
import { vi } from 'vitest';
import { parseId } from '../../src/core/ids.js';
import { Chance } from '../../src/mock/chance.js';
import { person, range, template, text } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const STEPS = 30;
const QUICK_RETRY = { retry: { attempts: 3, first: '200ms', max: '2s' } };

/** How the provider can behave for a while. `chance` is the story's own source of chance. */
const MOODS = {
  calm: () => undefined,
  throttling: (chance) => (chance.of(0.5) ? { error: chance.pick([130429, 130429, 131056, 80007]) } : undefined),
  flaky: (chance) =>
    chance.of(0.4)
      ? chance.pick(['cut', 'hang', 'html502', { error: 131000, status: 500 }, { error: 131026 }])
      : undefined,
  cutting: () => 'cut',
  down: () => 'refuse',
  unauthorized: () => ({ error: 190, status: 401 }),
  broken: () => ({ error: 131016, status: 500 }),
};

function chanceFrom(seed) {
  const source = new Chance(seed);
  const next = () => source.next();
  const between = (low, high) => low + Math.floor(next() * (high - low + 1));
  return { next, between, of: (odds) => next() < odds, pick: (items) => items[between(0, items.length - 1)] };
}

/** Each message carries a mark of its own, by which the provider's side knows it. */
export const markOf = ({ body }) => body.text?.body ?? body.template.components[0].parameters[0].text;
const marked = (name, mark) => ({
  ...template(name),
  template: { ...template(name).template, components: [{ type: 'body', parameters: [{ type: 'text', text: mark }] }] },
});

/**
 * A random stretch in the life of a real fairlane, the same for the same seed.
 * `afterStep` is called after every step. At the end the faults stop, and the clock runs until nothing is left to do.
 */
export async function playStory(seed, { afterStep, bulk = {}, firstMood = 'calm', wrapDatabase = (db) => db }) {
  const chance = chanceFrom(seed);
  vi.spyOn(Math, 'random').mockImplementation(chanceFrom(-seed).next);
  const world = await startWorld(
    {
      slots: chance.pick([1, 4, 64]),
      policy: chance.pick(['weighted', 'strict']),
      sendTimeout: '2s',
      deliveredWait: '2s',
      lanes: { critical: QUICK_RETRY, interactive: QUICK_RETRY, bulk: { ...QUICK_RETRY, ...bulk } },
      accounts: { main: { rate: chance.pick([undefined, undefined, 12]) } },
      numbers: {
        shop: { rate: chance.pick([3, 10, 40]), pair: { burst: 4, every: '500ms' } },
        desk: { rate: chance.pick([2, 20]) },
      },
      tenants: { acme: { weight: chance.between(1, 3) } },
    },
    { latencyMs: chance.pick([5, 80, 400]), wrapDatabase },
  );
  const story = {
    world,
    /** By mark: the messages that were acknowledged. */
    messages: new Map(),
    campaigns: [],
    /** The rate of the number shop, and from when. */
    rates: [{ fromMs: -Infinity, rate: world.config.numbers.shop.rate }],
    /** Requests that the provider took and then failed by webhook, which makes another send lawful. */
    revoked: new Set(),
    /** The marks of messages that were retried on request, or that a restore may have made fairlane send again. */
    mayRepeat: new Set(),
    /** By mark: from which request on a message must not go, and why. */
    barred: new Map(),
    /** The ids of messages whose rows were damaged while they were queued. */
    poisoned: new Set(),
    /** Also those that a restore has mended. */
    everPoisoned: new Set(),
  };
  let mood = firstMood;
  let marks = 0;
  const givenIds = new Set();
  const statuses = [];
  world.answer = (request) => {
    const action = MOODS[mood](chance);
    if (action !== undefined && action !== 'cut') return action;
    const code = mood !== 'calm' && chance.of(0.15) ? chance.pick([130429, 131000, 131049]) : undefined;
    for (const status of code ? ['failed'] : ['sent', 'delivered', 'read'])
      if (chance.of(0.5)) statuses.push([request, status, code]);
    return action;
  };

  const sender = () =>
    chance.pick([
      { tenant: 'acme', from: 'shop' },
      { tenant: 'bank', from: 'shop' },
      { tenant: 'bank', from: 'desk' },
    ]);
  const draft = () => {
    const mark = `m${marks++}`;
    const content = chance.pick([text(mark), text(mark), marked('offer', mark), marked('login_code', mark)]);
    const extra = chance.pick([{}, {}, {}, {}, { ttl: '1s' }, { after: 'delivered' }]);
    return { ...sender(), to: person(chance.between(0, 3)), content, metadata: mark, ...extra };
  };
  const note = (messages) => {
    for (const message of messages) {
      if (givenIds.has(message.id)) throw new Error('an id was given out twice');
      givenIds.add(message.id);
      story.messages.set(message.metadata, message);
    }
  };
  const bar = (mark, because) => story.barred.set(mark, { fromRequest: world.requests.length, because });
  const sendsIn = async (state) =>
    (await world.all({ state })).filter(({ campaign, metadata }) => !campaign && metadata);
  const backup = { file: `${world.config.store}.backup`, story: undefined };
  const ignoreRefusal = (error) => {
    if (error.code !== 'conflict') throw error;
  };

  const steps = {
    send: async () => note(await Promise.all(range(chance.between(1, 4)).map(() => world.sender.send(draft())))),
    batch: async () => note(await world.sender.sendBatch(range(chance.between(2, 10)).map(draft))),
    inbound: () =>
      world.sender.recordInbound({ number: chance.pick(['shop', 'desk']), from: person(chance.between(0, 3)) }),
    async cancel() {
      const message = chance.pick([...story.messages.values()]);
      if (message) await world.sender.cancelMessage(message.id).catch(ignoreRefusal);
    },
    async retry() {
      const message = chance.pick(await sendsIn('unknown'));
      if (!message) return;
      story.mayRepeat.add(message.metadata);
      story.barred.delete(message.metadata);
      await world.sender.retryMessage(message.id);
    },
    async takeover() {
      const message = chance.pick(await sendsIn(chance.pick(['sending', 'queued'])));
      if (!message) return;
      const { tenant, from, to } = message;
      await world.sender.takeover({ tenant, from, to });
      await world.advance(0);
      for (const each of story.messages.values()) {
        const isFreeForm = ['reply', 'reply_budget_spent', 'no_recent_inbound'].includes(each.laneReason);
        if (isFreeForm && each.tenant === tenant && each.from === from && each.to === to)
          bar(each.metadata, 'it was taken over');
      }
    },
    async poison() {
      await world.advance(0);
      const message = chance.pick((await sendsIn('queued')).filter(({ attempts }) => attempts.length === 0));
      if (!message) return;
      const id = parseId('msg', message.id);
      await world.sql(`UPDATE messages SET details = substr(details, 2) WHERE id = ${id} RETURNING id`);
      story.everPoisoned.add(message.id);
      await world.advance(0);
      if ((await world.get(message)).attempts.length > 0) return void story.mayRepeat.add(message.metadata);
      story.poisoned.add(message.id);
      bar(message.metadata, 'its row was damaged');
    },
    /** The first time makes the backup, and the next restores it. */
    async backUpOrRestore() {
      await world.stop();
      const { messages, campaigns, barred, poisoned } = story;
      if (existsSync(backup.file)) {
        copyFileSync(backup.file, world.config.store);
        Object.assign(story, structuredClone(backup.story));
        for (const mark of range(marks)) story.mayRepeat.add(`m${mark}`).add(`c${mark}`);
        // Restoring takes longer than a second's rate, and than any step of the clock.
        await world.advance('30s');
      } else {
        copyFileSync(world.config.store, backup.file);
        backup.story = structuredClone({ messages, campaigns, barred, poisoned });
      }
      await world.start();
    },
    async campaign() {
      const { id } = await world.sender.createCampaign({
        ...sender(),
        name: 'sale',
        content: marked('offer', '{{mark}}'),
      });
      const rows = range(chance.between(3, 15)).map((row) => [
        row,
        person(100 + row).slice(1),
        JSON.stringify([`c${marks++}`]),
        '',
      ]);
      // Past the file reader, whose thread would take longer than the whole story.
      const [{ campaigns }, ref] = [world.service.store, { id: parseId('cmp', id) }];
      const { importing } = await campaigns.openUpload({ ...ref, dryRun: false, keep: [] });
      const upload = { ...ref, afterId: importing.afterId, keep: [], templates: [] };
      await campaigns.addRows({ ...upload, rows: JSON.stringify(rows), cost: 1 });
      await campaigns.completeUpload({ ...upload, added: rows.length, rejected: 0, duplicates: 0 });
      await world.sender.startCampaign(id);
      story.campaigns.push({ id, total: rows.length });
    },
    async steer() {
      const campaign = chance.pick(story.campaigns);
      const verb = chance.pick(['pauseCampaign', 'pauseCampaign', 'resumeCampaign', 'cancelCampaign']);
      if (campaign) await world.sender[verb](campaign.id).catch(ignoreRefusal);
    },
    mood() {
      mood = chance.of(0.3) ? 'calm' : chance.pick(Object.keys(MOODS));
    },
    async webhooks() {
      for (const _ of range(Math.min(8, statuses.length))) {
        // In any order, and some again later.
        const index = chance.between(0, statuses.length - 1);
        const [request, status, code] = chance.of(0.2) ? statuses[index] : statuses.splice(index, 1)[0];
        if (code) story.revoked.add(request);
        await world.postStatus(request, status, code);
      }
    },
    async reload() {
      const rate = chance.pick([3, 10, 40]);
      await world.reload({ numbers: { shop: { rate } }, slots: chance.pick([1, 4, 64]) });
      story.rates.push({ fromMs: performance.now(), rate });
    },
    clockStep: () => vi.setSystemTime(Date.now() + chance.pick([-5000, -300, 300, 5000])),
    async restart() {
      await (chance.of(0.6) ? world.crash() : world.stop());
      await world.start();
    },
  };
  const names = [...Object.keys(steps), 'send', 'send', 'batch', 'webhooks', 'mood'];

  for (const _ of range(STEPS)) {
    await steps[chance.pick(names)]();
    await world.advance(chance.pick([0, 10, 150, 700]));
    await afterStep(story);
  }

  mood = 'calm';
  for (const { id } of story.campaigns) await world.sender.resumeCampaign(id).catch(ignoreRefusal);
  const isBusy = async () =>
    (await world.sql(`SELECT 1 FROM counts WHERE state IN ('queued', 'sending') AND n > 0`)).length > 0;
  for (let waitedMs = 0; waitedMs < 900_000 && (await isBusy()); waitedMs += 2000) await world.advance(2000);
  // A status can settle a message whose request is still in flight.
  await world.advance(2000);
  await afterStep(story);
  return story;
}
