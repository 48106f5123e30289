import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Message } from 'fairlane';
import { type Api, type HttpApi, httpApi } from '../harness/api.js';
import { workbook } from '../harness/recipient-files.js';
import { expose } from '../harness/remote.js';
import { Scope } from '../harness/scope.js';
import { inParallel } from '../harness/time.js';
import { numberName, phoneNumberId, recipient, sendBatches, tenantName } from '../harness/traffic.js';
import { inboundWebhook, signed, statusWebhook } from '../harness/webhooks.js';

// A tenant that does what could stall the others. It has a process of its own, so that it does not stall their client.

interface Neighbour {
  api: HttpApi;
  /** The size of a case, given its size in the first run. */
  sized(count: number): number;
}

/** Prepares its input, and returns the part during which the other tenant is timed. */
type Case = (neighbour: Neighbour) => () => Promise<unknown>;

const OWN = { tenant: tenantName(1), from: numberName(1) };
const text = (body: string) => ({ type: 'text' as const, text: { body } });
const image = (id: string) => ({ type: 'image' as const, image: { id } });
const hello = { ...OWN, name: 'Hello', content: text('Hello {{name}}') };

/** A server that refuses a large body may close the connection while the body is still being written. */
const REFUSAL = /answered (4\d\d|503)|EPIPE|ECONNRESET|other side closed/;
const refused = (call: Promise<unknown>): Promise<void> => assert.rejects(call, REFUSAL);

function queueTemplates(api: Api, count: number): Promise<void> {
  return sendBatches({ count, numbers: 1 }, (batch) => api.sendBatch(batch.map((each) => ({ ...each, ...OWN }))));
}

function postStatus(api: Api, to: string, wamid: string, status: string, details?: string): Promise<void> {
  return api.receiveWebhook(signed(statusWebhook({ phoneNumberId: phoneNumberId(1), to, wamid }, status, details)));
}

const CASES = {
  'bad-campaign':
    ({ api, sized }) =>
    () =>
      inParallel(4, sized(100), () => refused(api.createCampaign({ ...hello, content: image('{{img}}\u0000') }))),

  'many-campaigns':
    ({ api, sized }) =>
    async () => {
      const sendAt = new Date(Date.now() + 3_600_000).toISOString();
      await inParallel(16, sized(1000), async (index) => {
        const { id } = await api.createCampaign({ ...hello, sendAt });
        await api.addRecipients(id, `phone,name\n${recipient(index)},Customer\n`);
        await api.startCampaign(id, { allowRepeat: true });
      });
      await inParallel(1, 10, () => api.listCampaigns({}));
    },

  'nested-batches'({ api, sized }) {
    const body = Buffer.from('['.repeat(8e6) + ']'.repeat(8e6));
    return () => inParallel(sized(4), sized(4), () => refused(api.post('/v1/messages/batch', body)));
  },

  'large-batches'({ api, sized }) {
    const [content, metadata] = [text('語'.repeat(4000)), { note: 'a'.repeat(3800) }];
    const messages = Array.from({ length: 1000 }, (_, index) => ({ ...OWN, to: recipient(index), content, metadata }));
    const body = Buffer.from(JSON.stringify({ messages }));
    return () => inParallel(sized(1), sized(1), () => api.post('/v1/messages/batch', body));
  },

  'one-person':
    ({ api, sized }) =>
    async () => {
      const to = recipient(0);
      const batch = Array.from({ length: 1000 }, () => ({ ...OWN, to, content: text('Hello') }));
      await inParallel(1, sized(100), () => api.sendBatch(batch));
      for (let index = 0; index < 3; index++) {
        await api.receiveWebhook(signed(inboundWebhook(phoneNumberId(1), to, index)));
        await api.takeover({ ...OWN, to });
      }
    },

  attachments({ api, sized }) {
    const upload = { tenant: OWN.tenant, contentType: 'video/mp4', body: randomBytes(15e6) };
    const fill = async (): Promise<never> => {
      for (;;) await api.uploadMedia(upload);
    };
    return () => inParallel(sized(1), sized(1), () => refused(fill()));
  },

  'empty-workbooks'({ api, sized }) {
    // Each run of tags ends at random, so that the file of about 1.5 MB is not refused for how well it is packed.
    const run = (): string => `${'<a/>'.repeat(100)}<b${randomBytes(1).toString('hex')}/>`;
    const file = workbook(Array.from({ length: 300_000 }, run).join(''), '');
    const upload = async (): Promise<void> => refused(api.addRecipients((await api.createCampaign(hello)).id, file));
    return () => inParallel(sized(2), sized(2), upload);
  },

  'foreign-statuses':
    ({ api, sized }) =>
    async () => {
      await queueTemplates(api, sized(10_000));
      await inParallel(256, sized(256), (index) => postStatus(api, recipient(index), `wamid.other${index}`, 'sent'));
    },

  unpaid:
    ({ api, sized }) =>
    async () => {
      const errors = ',"errors":[{"code":131042,"title":"Business eligibility payment issue"}]';
      await queueTemplates(api, sized(10_000));
      await sleep(1000);
      const { data } = await api.listMessages({ state: 'accepted', limit: sized(50) });
      assert(data.length > 0, 'Nothing was sent that could fail.');
      const fail = ({ to, providerId }: Message) => postStatus(api, to, providerId as string, 'failed', errors);
      await Promise.all(data.map(fail));
      assert(
        (await api.listMessages({ state: 'accepted', to: data[0]?.to })).data.length === 0,
        'No status took effect.',
      );
    },
} satisfies Record<string, Case>;

export type CaseName = keyof typeof CASES;
let act: ReturnType<Case>;

const program = expose({
  cases: () => Object.keys(CASES) as CaseName[],
  prepare(name: CaseName, times: number, url: string, key: string): void {
    act = CASES[name]({ api: httpApi(new Scope(), url, key), sized: (count) => Math.ceil(count * times) });
  },
  act: async () => void (await act()),
});
export type NeighbourProgram = typeof program;
